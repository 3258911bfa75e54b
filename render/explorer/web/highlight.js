// Draws what is lit in a figure, on a layer above it.
"use strict";

/** The larger part of `whole` that lies before or after `part`. */
function roomBeside(part, whole) {
  const [position, side] = part.width < whole.width - 0.5 ? ["x", "width"] : ["y", "height"];
  const before = part[position] - whole[position];
  const after = whole[side] - before - part[side];
  return before > after
    ? { ...whole, [side]: before }
    : { ...whole, [position]: part[position] + part[side], [side]: after };
}

/** Each lit part of a run gets its own label, a single one perhaps beside it. If they do not fit, the run keeps its. */
function drawLitLabels(figure, whole, parts) {
  const partial = parts[0].cells.length < whole.cells.length;
  const beside = parts.length === 1 && [{ ...parts[0], box: roomBeside(parts[0].box, whole.box) }];
  for (const labels of partial ? [parts, beside].filter(Boolean) : []) {
    const style = labelStyle(labels, Boolean(figure.style?.turned));
    if (style) return labels.map((label) => drawLabel(label, style));
  }
  return drawLabel(whole, figure.style);
}

/** One copy of a run in which some cells are lit. `paints` has the attributes of each of those. */
function drawLitRun(figure, run, copy, paints, pointed) {
  const partOf = (cells) => ({ cells, wordings: figure.labelsOf(cells), box: boxesOfSpan(figure, cells)[copy] });
  const spans = stretches(run, (before, cell) => paints.get(before) === paints.get(cell));
  const [whole, parts] = [partOf(run), spans.filter(([cell]) => paints.has(cell)).map(partOf)];
  return [
    rectangle(whole.box, { class: "backdrop" }),
    parts.map(({ cells, box }) => rectangle(box, paints.get(cells[0]))),
    rectangle(whole.box, { class: "outline" }),
    pointed.run === run && rectangle(figure.boxesOf(pointed)[copy], { class: "pointed" }),
    drawLitLabels(figure, whole, parts),
  ];
}

/** What `feeds` lights in the figure: inputs in their step's colour, and outputs in one of their own. */
function drawFeeds(figure, { cell, steps, outputs }) {
  const { operand } = figure;
  const paints = new Map();
  const paint = (cells, attributes) =>
    cells.forEach((each) => each.operand === operand && paints.set(each, attributes));
  paint(outputs, { class: "lit output" });
  for (const { number, inputs } of steps) {
    paint(inputs[operand.name] ?? [], { class: "lit", style: `--hue: ${hue(number)}`, "data-step": number + 1 });
  }
  const runs = [...new Set([...paints.keys()].map((each) => each.run))];
  const copies = (run) => figure.boxesOf(run[0]).map((_, copy) => drawLitRun(figure, run, copy, paints, cell));
  return svg("g", { "data-operand": operand.name }, runs.map(copies));
}
