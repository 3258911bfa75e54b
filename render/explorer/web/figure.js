// Draws one operand in one view. The view says where a cell's boxes are (`boxesOf`) and what a run may be called
// (`labelsOf`). A box lists the slots that it stands for, and takes its colours from them.
"use strict";

const rectangle = ({ x, y, width, height }, attributes) => svg("rect", { x, y, width, height, ...attributes });

/** The boxes that reach from the first cell's to the last one's. */
function boxesOfSpan(figure, cells) {
  const lasts = figure.boxesOf(cells.at(-1));
  return figure.boxesOf(cells[0]).map((box, i) => ({
    ...box,
    width: lasts[i].x + lasts[i].width - box.x,
    height: lasts[i].y + lasts[i].height - box.y,
  }));
}

/** Each run's boxes. Of runs that a broadcast puts in one place, only the first is drawn. */
function placedRuns(figure) {
  const placed = new Map();
  for (const run of figure.operand.runs) {
    for (const box of boxesOfSpan(figure, run)) {
      if (!placed.has(`${box.x} ${box.y}`)) placed.set(`${box.x} ${box.y}`, { run, box });
    }
  }
  return [...placed.values()];
}

/** Sixteen lanes share a hue, which deepens from the first to the last. Registers take the hues in turn. */
function paintOf({ lane, reg }, colour) {
  const [index, depth] = colour === "lane" ? [lane >> 4, (lane % 16) / 15] : [reg, 0.75 - (reg >> 3) / 4];
  return { fill: hue(index), "fill-opacity": (0.4 + 0.55 * depth).toFixed(2) };
}

/** A box that stands for several copies has a stripe for each. */
function stripesOf(box, colour) {
  const [position, side] = box.width >= box.height ? ["y", "height"] : ["x", "width"];
  const slots = colour === "lane" ? box.slots : box.slots.slice(0, 1);
  const size = box[side] / slots.length;
  return slots.map((slot, i) =>
    rectangle({ ...box, [position]: box[position] + i * size, [side]: size }, paintOf(slot, colour)),
  );
}

function drawFills(figure, placed, colour) {
  const sameColour = (before, cell) => colour === "lane" || before.slots[0]?.reg === cell.slots[0]?.reg;
  const spans = [...new Set(placed.map(({ run }) => run))].flatMap((run) => stretches(run, sameColour));
  return svg(
    "g",
    { class: "fills" },
    spans.flatMap((span) => boxesOfSpan(figure, span)).map((box) => stripesOf(box, colour)),
  );
}

/** A line around each run, and a faint one between its cells where there is room. */
function drawEdges(figure, placed) {
  const outline = ({ box }) => `M${box.x} ${box.y}h${box.width}v${box.height}h${-box.width}z`;
  const dividers = ({ run, box: { x, y, width, height } }) => {
    const upright = height > figure.boxesOf(run[0])[0].height + 0.5;
    const step = (upright ? height : width) / run.length;
    const line = (i) => (upright ? `M${x} ${y + i * step}h${width}` : `M${x + i * step} ${y}v${height}`);
    return step < 6 ? "" : range(run.length).slice(1).map(line).join("");
  };
  return [
    svg("path", { class: "dividers", d: placed.map(dividers).join("") }),
    svg("path", { class: "edges", d: placed.map(outline).join("") }),
  ];
}

/** Also settles the figure's `style` of labels, which is one for all its runs. */
function drawFigure(figure, colour) {
  const placed = placedRuns(figure);
  const labels = placed.map(({ run, box }) => ({ wordings: figure.labelsOf(run), box }));
  figure.style = labelStyle(labels);
  return [
    drawFills(figure, placed, colour),
    drawEdges(figure, placed),
    labels.map((label) => drawLabel(label, figure.style)),
  ];
}
