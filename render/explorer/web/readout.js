// The text beside the matrices: where the element under the pointer is, and what feeds it.
"use strict";

const paragraph = (...children) => html("p", {}, children);

function helpReadout({ instruction, operands }) {
  const shared = Object.values(operands).some((operand) => operand.readers > 1);
  const remarks = [
    "A box is a run of elements that lie side by side in one lane, and has that lane’s number. Registers count from the operand’s first.",
    instruction.kind === "sparse" && "A stores two values, s, of every four k. Each one’s index picks its row of B.",
    operands.a.layout.copy.length > 0 && "A striped run has a copy in each of its lanes.",
    shared && "×N marks bits that N elements share.",
    "Keys: Tab to an operand, arrows to move, Esc to let go.",
  ];
  return [
    paragraph(
      html("b", {}, "Point at an element of D"),
      " to see what feeds it in each rounding step. A click keeps it.",
    ),
    remarks.filter(Boolean).map((remark) => paragraph(remark)),
    pooled(instruction.choices).map(({ name, meaning }) =>
      html("p", { class: "note" }, html("b", {}, name), `: ${meaning}`),
    ),
  ];
}

/** A cell of the table. Its lines break at spaces only, and never within a range such as `v0–3`. */
function linesCell(lines) {
  const words = (line) => line.split(" ").map((word, i) => [i > 0 && " ", html("span", { class: "word" }, word)]);
  return html(
    "td",
    {},
    lines.map((line) => html("div", {}, words(line))),
  );
}

/** A line for the factors, and one more for their indices or scales. */
function stepRows({ number, bRows, inputs }) {
  const [aCols, ks] = [numbersText(inputs.a.map((cell) => cell.col)), numbersText(bRows)];
  const mismatched = inputs.index.length === 0 && aCols !== ks;
  const row = (kind, step, what, ofA, ofB) =>
    html("tr", { class: kind }, html("td", {}, step), [what, placeTexts(ofA), placeTexts(ofB)].map(linesCell));
  return [
    row("factors", chip(number, number + 1), mismatched ? [`A: ${aCols}`, `B: ${ks}`] : [ks], inputs.a, inputs.b),
    inputs.index.length > 0 && row("note", "", ["index"], inputs.index, []),
    inputs.scale_a.length > 0 && row("note", "", ["scales"], inputs.scale_a, inputs.scale_b),
  ];
}

function stepTable(steps) {
  const heading = html(
    "tr",
    {},
    ["step", "k", "A", "B"].map((text) => html("th", {}, text)),
  );
  const second = steps.find((step) => step.chain > 0);
  return [
    html("table", {}, heading, steps.map(stepRows)),
    second && paragraph(`Step ${second.number + 1} starts a second sum from zero. The two are added at the end.`),
  ];
}

function inputReadout({ cell, steps }) {
  const reach = reachOf(cell);
  const outputs = "row" in reach ? `row ${reach.row}` : `column ${reach.col}`;
  const samePlace = (other) => other.slots.some((p) => cell.slots.some((q) => p.lane === q.lane && p.item === q.item));
  const sharers = cell.operand.cells.filter((other) => other !== cell && samePlace(other));
  const ks = numbersText(steps.flatMap((step) => step.bRows));
  const chips = steps.map(({ number }) => [chip(number, number + 1), " "]);
  return [
    paragraph(`It feeds ${outputs} of D in step `, chips, cell.operand.name !== "b" && `with B’s k = ${ks}`),
    sharers.length > 0 && paragraph(`The same bits are read as ${sharers.map(cellText).join(", ")}.`),
  ];
}

function readoutOf(operation, feeds) {
  if (!feeds) return helpReadout(operation);
  const { cell, steps } = feeds;
  return [
    html("p", { class: "place" }, html("b", {}, cellText(cell)), ` is in ${placeTexts([cell]).join("; ")}`),
    isAccumulator(cell.operand) ? stepTable(steps) : inputReadout(feeds),
  ];
}
