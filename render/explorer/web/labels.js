// Fits text into boxes. A label is a `box` and its `wordings`, from the fullest to the shortest.
"use strict";

/** The least height, in pixels, of a box with a legible label. */
const SMALLEST_CELL = 10;

const centreOf = ({ x, y, width, height }) => [x + width / 2, y + height / 2];

const ruler = document.createElement("canvas").getContext("2d");
ruler.font = `100px ${getComputedStyle(document.body).fontFamily}`;

/** The width of a text at a font size of one pixel. */
const widthOf = (text) => ruler.measureText(text).width / 100;

/** The least power of two of things of this size that take up `room`. */
const strideFor = (size, room) => 2 ** Math.ceil(Math.log2(Math.max(1, room / size)));

/** The least font size and whether the text is turned upright, in the order that they are tried. */
const LABEL_ATTEMPTS = [
  [9, false],
  [9, true],
  [7.5, false],
  [7.5, true],
];

/** One wording, direction and font size that fits all the labels, as a last resort on two lines; or else null. */
function labelStyle(labels, mayTurn = true) {
  const longest = labels[0].wordings.map((_, i) => best(labels, ({ wordings }) => wordings[i].length).wordings[i]);
  const [width, height] = ["width", "height"].map((side) => Math.min(...labels.map(({ box }) => box[side])));
  for (const [least, turned] of LABEL_ATTEMPTS.filter(([, turned]) => mayTurn || !turned)) {
    const [length, thickness] = turned ? [height, width] : [width, height];
    // Only the shortest wording may be cramped.
    const fullerRoom = least < 9 || (turned && thickness < 14) ? 0 : length * 0.86;
    const room = (i) => (i === longest.length - 1 ? length - 1.5 : fullerRoom);
    const sizes = longest.map((text, i) => Math.min(11, thickness - 0.5, room(i) / widthOf(text)));
    const wording = sizes.findIndex((size) => size >= least);
    if (wording >= 0) return { wording, turned, size: sizes[wording] };
  }
  const lines = labels.flatMap(({ wordings }) => wordings.at(-1).split(","));
  const size = Math.min(height / 2 - 0.5, (width - 1) / widthOf(best(lines, (line) => line.length)));
  return size >= 7 ? { wording: longest.length - 1, broken: true, size } : null;
}

function drawLabel({ wordings, box }, style) {
  if (!style) return null;
  const [x, y] = centreOf(box);
  const text = wordings[style.wording];
  const lines = style.broken ? text.split(",") : [text];
  const transform = Boolean(style.turned) && `rotate(-90 ${x} ${y})`;
  const lineY = (i) => y + (i - (lines.length - 1) / 2) * style.size;
  return lines.map((line, i) =>
    svg("text", { x, y: lineY(i), transform, class: "label", "font-size": style.size }, line),
  );
}
