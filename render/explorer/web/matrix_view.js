// Arranges the operands as a product is drawn on paper: A left of D and B above it, so that a row of A and a column
// of B point at their output. The corner that this leaves free is the readout's.
//
// A view is a size, `guides` (titles and rulers) and a *figure* for each operand, which figure.js draws.
"use strict";

const MATRIX_MARGIN = { left: 24, top: 32, strip: 20, blockAcross: 8, blockDown: 14 };

/** The size of a scale's cell along k. */
const scaleWidth = (scales) => Math.min(17, 68 / scales.cols);
const scaleHeight = (scales) => Math.min(13, 52 / scales.rows);

/** An operand's blocks as a grid of matrices with cells of this size. Its `x` and `y` are set later. */
function matrixFrame(operand, cellWidth, cellHeight) {
  const across = Math.ceil(Math.sqrt(operand.blocks));
  const pitchX = operand.cols * cellWidth + MATRIX_MARGIN.blockAcross;
  const pitchY = operand.rows * cellHeight + MATRIX_MARGIN.blockDown;
  return {
    operand,
    cellWidth,
    cellHeight,
    width: across * pitchX - MATRIX_MARGIN.blockAcross,
    height: (operand.blocks / across) * pitchY - MATRIX_MARGIN.blockDown,
    boxOf({ block, row, col }) {
      const x = this.x + (block % across) * pitchX + col * cellWidth;
      const y = this.y + Math.floor(block / across) * pitchY + row * cellHeight;
      return { x, y, width: cellWidth, height: cellHeight };
    },
  };
}

/** The size of D's cells, and the length of a step along k in A and in B. A long K gets thin cells. */
function matrixScales({ a, b, c, d, index, scale_a, scale_b }, width, height) {
  const { left, top, strip, blockAcross, blockDown } = MATRIX_MARGIN;
  const across = Math.ceil(Math.sqrt(d.blocks));
  const down = d.blocks / across;

  const scaleRows = scale_b ? top + scale_b.rows * scaleHeight(scale_b) : 0;
  const freeHeight = height - 2 * top - strip - 2 * (down - 1) * blockDown - scaleRows;
  const rowsOfB = clamp(down * b.rows, 11, scale_b ? 14 : 16);
  const cellHeight = clamp(Math.floor(freeHeight / (down * d.rows + rowsOfB)), SMALLEST_CELL, 24);
  const heightOfB = Math.max(freeHeight - down * d.rows * cellHeight, 112, 1.25 * b.rows);
  const kHeight = Math.min(heightOfB / (down * b.rows), Math.max(cellHeight, 14));

  const outputs = c ? 2 : 1;
  const gaps = left + (across - 1) * blockAcross;
  const freeWidth = width - strip - (1 + outputs) * gaps;
  const cellWidth = clamp(
    Math.floor((freeWidth - (index || scale_a ? 320 : 290)) / (outputs * across * d.cols)),
    8,
    22,
  );
  const scaleCols = scale_a ? left + scale_a.cols * scaleWidth(scale_a) : 0;
  const inputWidth = freeWidth - outputs * across * d.cols * cellWidth - scaleCols - (index ? left : 0);
  const kWidth = clamp(inputWidth / (across * a.cols * (index ? 2 : 1)), 1.25, d.blocks > 1 ? 26 : 22);
  return { cellWidth, cellHeight, kWidth, kHeight };
}

/** Numbers along the top and the left of the first block, as close as they fit; or else the blocks' numbers. */
function matrixRulers(frame) {
  const { operand, cellWidth, cellHeight } = frame;
  const ticks = (count, size, room) => range(count).filter((i) => i % strideFor(size, room) === 0);
  const rows = ticks(operand.rows, cellHeight, 14).map((row) =>
    svgText(frame.x - 4, frame.y + row * cellHeight + Math.max(cellHeight / 2, 4), row, "tick end"),
  );
  if (operand.blocks === 1) {
    const cols = ticks(operand.cols, cellWidth, operand.cols > 100 ? 24 : 18);
    return [rows, cols.map((col) => svgText(frame.x + (col + 0.5) * cellWidth, frame.y - 7, col, "tick middle"))];
  }
  const word = operand.cols * cellWidth >= 46 ? "block " : "b";
  const corners = range(operand.blocks).map((block) => frame.boxOf({ block, row: 0, col: 0 }));
  return [rows, corners.map(({ x, y }, block) => svgText(x, y - 6, word + block, "tick"))];
}

function matrixTitle({ operand, x, y, width }) {
  const note = width >= 90 && svg("tspan", { class: "note" }, ` ${axesText(operand)} ${operand.format}`);
  return svg("text", { x, y: y - 20, class: "title" }, titleOf(operand), note);
}

/** A band along k that shows which step each k belongs to. `boxOf` places the part from one k to another. */
function stepBand(steps, field, boxOf) {
  return steps.map(({ number, products }) => {
    const ks = [...new Set(products.flatMap((product) => product[field]))].sort((p, q) => p - q);
    return stretches(ks, (before, k) => k === before + 1).map((span) => {
      const box = boxOf(span[0], span.length);
      const label = Math.min(box.width, box.height) >= 9 && svgText(...centreOf(box), number + 1, "step middle");
      return [svg("rect", { ...box, class: "band", style: `--hue: ${hue(number)}` }), label];
    });
  });
}

function stepBands(steps, a, b) {
  if (a.operand.blocks > 1) return [];
  const [belowA, besideB] = [a.y + a.height + 4, b.x + b.width + 4];
  return [
    svgText(a.x - 3, belowA + 6, "step", "tick end"),
    stepBand(steps, "aCol", (k, count) => ({
      x: a.x + k * a.cellWidth,
      y: belowA,
      width: count * a.cellWidth,
      height: 12,
    })),
    stepBand(steps, "bRows", (k, count) => ({
      x: besideB,
      y: b.y + k * b.cellHeight,
      width: 12,
      height: count * b.cellHeight,
    })),
  ];
}

/** From the fullest to the shortest. Each says where a run is. */
function matrixLabels(run) {
  const [first, last] = [run[0].slots, run.at(-1).slots];
  if (first.length === 0) return ["in no register", "nowhere", "–"];
  const lanes = first.map((slot) => slot.lane).join(", ");
  const place = `${lanes} · v${spanText(first[0].reg, (last[0].end - 1) >> 5)}`;
  return [`lane${first.length > 1 ? "s" : ""} ${place}`, place, lanes];
}

function matrixView({ operands, steps }, width, height) {
  const { left, top, strip } = MATRIX_MARGIN;
  const { a, b, c, d, index, scale_a, scale_b } = operands;
  const { cellWidth, cellHeight, kWidth, kHeight } = matrixScales(operands, width, height);
  const above = [
    scale_b && matrixFrame(scale_b, cellWidth, scaleHeight(scale_b)),
    matrixFrame(b, cellWidth, kHeight),
  ].filter(Boolean);
  const before = [
    scale_a && matrixFrame(scale_a, scaleWidth(scale_a), cellHeight),
    index && matrixFrame(index, kWidth, cellHeight),
    matrixFrame(a, kWidth, cellHeight),
  ].filter(Boolean);
  const outputs = [d, c].filter(Boolean).map((operand) => matrixFrame(operand, cellWidth, cellHeight));

  const extent = (frames, side, margin) => sum(frames.map((frame) => margin + frame[side]));
  const corner = {
    width: Math.max(extent(before, "width", left), width - strip - extent(outputs, "width", left), 260),
    height: Math.max(extent(above, "height", top), Math.min(height - strip - top - outputs[0].height, 230), 150),
  };
  let x = corner.width - extent(before, "width", left);
  for (const frame of [...before, ...outputs]) {
    Object.assign(frame, { x: Math.round(x + left), y: Math.round(corner.height + top) });
    x += left + frame.width;
  }
  let y = corner.height - extent(above, "height", top);
  for (const frame of above) {
    Object.assign(frame, { x: outputs[0].x, y: Math.round(y + top) });
    y += top + frame.height;
  }

  const frames = [...before, ...above, ...outputs];
  return {
    width: x + strip,
    height: corner.height + top + outputs[0].height + strip,
    corner,
    guides: [
      frames.map((frame) => [matrixTitle(frame), matrixRulers(frame)]),
      stepBands(steps, before.at(-1), above.at(-1)),
    ],
    figures: frames.map((frame) => ({
      operand: frame.operand,
      description: "as a matrix",
      boxesOf: (cell) => [{ ...frame.boxOf(cell), slots: cell.slots }],
      labelsOf: matrixLabels,
    })),
  };
}
