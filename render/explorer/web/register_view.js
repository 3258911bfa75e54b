// Arranges the wave's registers: a line for each lane, and in it the operands one after the other. A wave with more
// lanes than fit is cut into panels that stand side by side.
"use strict";

const REGISTER_MARGIN = { left: 24, top: 32, betweenOperands: 6, betweenPanels: 6 };
const NARROWEST_LETTER = 4.3;

/** From the fullest to the shortest. Each says which elements a run holds. */
function registerLabels(run) {
  const [first, last] = [run[0], run.at(-1)];
  const block = first.operand.blocks > 1 ? `b${first.block} ` : "";
  const [rows, cols] = [spanText(first.row, last.row), spanText(first.col, last.col)];
  const shared = first.operand.readers > 1 ? ` ×${first.operand.readers}` : "";
  return [`${block}[${rows}][${cols}]${shared}`, `${block}${rows},${cols}${shared}`, `${rows},${cols}`];
}

/**
 * The bits of a lane that are drawn for an operand; of a single register, only the part in use. The `weight` is about
 * the number of letters in a line's labels.
 */
function registerColumn(operand) {
  const slots = operand.cells.flatMap((cell) => cell.slots);
  const cropped = operand.layout.registers === 1;
  const start = cropped ? Math.min(...slots.map((slot) => slot.start)) : 0;
  const end = cropped ? Math.max(...slots.map((slot) => slot.end)) : 32 * operand.layout.registers;
  const runsInLane = (end - start) / (operand.runs[0].length * operand.layout.width);
  const letters = Math.max(...operand.runs.map((run) => registerLabels(run)[1].length));
  return { operand, start, end, weight: Math.max(runsInLane * (letters + 1), 7) };
}

/** The operand's name and its registers' numbers, above the column. */
function registerHeading({ operand, start, end, width }, x) {
  const { registers } = operand.layout;
  const y = REGISTER_MARGIN.top;
  const name = width < 56 ? titleOf(operand).replace("scale ", "s") : titleOf(operand);
  const note = width >= 96 && svg("tspan", { class: "note" }, ` ${axesText(operand)}`);
  const each = width / registers;
  const group = Math.min(registers, strideFor(each, each < 17 ? 34 : 17));
  const ticks = range(Math.ceil(registers / group)).map((i) => {
    const [from, to] = [Math.max(start, 32 * group * i), Math.min(end, 32 * group * (i + 1))];
    const text = 9 * widthOf(bitsText(from, to)) < width + 4 ? bitsText(from, to) : `v${from >> 5}`;
    return svgText(x + (((from + to) / 2 - start) / (end - start)) * width, y - 7, text, "tick middle");
  });
  return [svg("text", { x, y: y - 20, class: "title" }, name, note), ticks];
}

/** `lanesInPanel` gives way to a single panel where the labels would not fit. */
function registerView(operation, lanesInPanel, width, height) {
  const { instruction, operands } = operation;
  const { left, top, betweenOperands, betweenPanels } = REGISTER_MARGIN;
  const panels = instruction.wave / lanesInPanel;
  const pitch = (width + betweenPanels - 2) / panels;
  const lineHeight = clamp(Math.floor((2 * (height - top - 4)) / lanesInPanel) / 2, 9.5, 24);

  const order = ["a", "index", "scale_a", "b", "scale_b", "c", "d"];
  const columns = order.filter((name) => operands[name]).map((name) => registerColumn(operands[name]));
  const freeWidth = pitch - betweenPanels - left - (columns.length - 1) * betweenOperands;
  const totalWeight = sum(columns.map((column) => column.weight));
  if (panels > 1 && freeWidth < NARROWEST_LETTER * totalWeight)
    return registerView(operation, instruction.wave, width, height);
  let x = left;
  for (const column of columns) {
    Object.assign(column, { x, width: (freeWidth * column.weight) / totalWeight });
    x += column.width + betweenOperands;
  }

  const lineOf = (lane) => ({
    x: Math.floor(lane / lanesInPanel) * pitch,
    y: top + (lane % lanesInPanel) * lineHeight,
  });
  const boxOf = (column, slot) => {
    const line = lineOf(slot.lane);
    const bit = column.width / (column.end - column.start);
    const start = line.x + column.x + (slot.start - column.start) * bit;
    return { x: start, y: line.y, width: (slot.end - slot.start) * bit, height: lineHeight, slots: [slot] };
  };
  const panelGuides = (panel) => [
    svgText(panel * pitch + left - 3, top - 7, "lane", "tick end"),
    columns.map((column) => {
      const area = { x: panel * pitch + column.x, y: top, width: column.width, height: lanesInPanel * lineHeight };
      return [registerHeading(column, area.x), svg("rect", { ...area, class: "unused" })];
    }),
  ];
  const laneNumber = (lane) => svgText(lineOf(lane).x + left - 4, lineOf(lane).y + lineHeight / 2, lane, "tick end");
  return {
    width,
    height: top + lanesInPanel * lineHeight + 4,
    guides: [range(panels).map(panelGuides), range(instruction.wave).map(laneNumber)],
    figures: columns.map((column) => ({
      operand: column.operand,
      description: "by lane and register",
      boxesOf: (cell) => cell.slots.map((slot) => boxOf(column, slot)),
      labelsOf: registerLabels,
    })),
  };
}
