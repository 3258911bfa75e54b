// What a side says besides its pictures: the summary and the legend, and below them formulas, code and evidence.
"use strict";

const grade = (subject, level) => html("span", { class: `grade ${level}` }, `${subject} ${level}`);

/** Equal layouts are one value in the pool. */
function differenceText({ operands }, other) {
  const unlike = Object.values(operands).filter(({ name, layout }) => layout !== other.operands[name]?.layout);
  return unlike.length === 0 ? "Same layouts as on the left" : `Unlike the left: ${unlike.map(titleOf).join(", ")}`;
}

function summaryOf({ instruction: { m, n, k, blocks }, operands: { a, b, d }, steps, facts }) {
  const shape = `${blocks > 1 ? `${blocks} blocks of ` : ""}${m}×${n}×${k}`;
  const cycles = facts.cycles === null ? "" : ` · ${facts.cycles} cycles`;
  return [
    html("span", {}, `${shape} · ${a.format} × ${b.format} → ${d.format} · ${plural(steps.length, "step")}${cycles}`),
    grade("layout", facts.layout),
    grade("arithmetic", facts.arithmetic),
    facts.notes.map((note) => html("span", { class: "caution" }, `Note: ${note}.`)),
  ];
}

function legendOf({ instruction, operands }, colour) {
  if (colour === "lane")
    return ["lanes ", range(instruction.wave / 16).map((i) => chip(i, spanText(16 * i, 16 * i + 15)))];
  const registers = Math.max(...Object.values(operands).map((operand) => operand.layout.registers));
  const hues = DATA.palette.length;
  return [
    "numbers are lanes; colours are ",
    range(Math.min(registers, hues)).map((reg) => chip(reg, `v${reg}`)),
    registers > hues && " …",
  ];
}

const card = (name, title, ...children) => html("section", { class: `card ${name}` }, html("h2", {}, title), children);

function formulaCard({ operands }) {
  const rows = Object.values(operands).map((operand) => {
    const size = `${operand.format}, ${plural(operand.layout.registers, "register")}`;
    const name = html("th", {}, `${titleOf(operand)} ${axesText(operand)}`, html("div", { class: "note" }, size));
    return html(
      "tr",
      { "data-operand": operand.name },
      name,
      operand.formulas.map((lines) => html("td", {}, html("pre", {}, lines.join("\n")))),
    );
  });
  const heading = html(
    "tr",
    {},
    ["", "Where is an element?", "What is in a place?"].map((text) => html("th", {}, text)),
  );
  const key =
    "C expressions. An item is an element’s number within its lane. Where they appear, s counts a sparse A’s stored " +
    "values, kb the blocks of k, copy the lanes that hold one element, and reader the elements that share one place.";
  return card("formulas", "Formulas", html("table", {}, heading, rows), html("p", { class: "note" }, key));
}

function evidenceCard({ instruction, facts }) {
  const [layoutSource, arithmeticSource] = pooled(instruction.sources);
  const { name, summary } = pooled(facts.model);
  const key =
    "Measured: reproduces outputs captured on that silicon. Published: follows AMD’s documents, or a model that its " +
    "authors checked on silicon. Assumed: carried over, and not claimed to be bit-accurate. " +
    "The steps are only as certain as the arithmetic.";
  return card(
    "evidence",
    "Evidence",
    paragraph(grade("layout", facts.layout), ` ${layoutSource}`),
    paragraph(grade("arithmetic", facts.arithmetic), ` ${arithmeticSource}`),
    paragraph(`Model ${name}: ${summary}.`),
    html("p", { class: "note" }, key),
  );
}

function referenceOf(operation) {
  const code = card(
    "code",
    "Builtin call and assembly",
    html("pre", {}, operation.call),
    html("pre", {}, operation.assembly),
  );
  return [formulaCard(operation), html("div", {}, code, evidenceCard(operation))];
}
