// Numbers, elements and places as short text.
"use strict";

const OPERAND_TITLES = { a: "A", b: "B", c: "C", d: "D", index: "index", scale_a: "scale A", scale_b: "scale B" };

const titleOf = (operand) => (operand.isAlsoC ? "C, D" : OPERAND_TITLES[operand.name]);

const axesText = (operand) => `[${operand.axes.join("][")}]`;

const plural = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

const spanText = (first, last) => (first === last ? `${first}` : `${first}–${last}`);

/** `0–3, 8–11`. */
function numbersText(numbers) {
  const ascending = [...new Set(numbers)].sort((p, q) => p - q);
  const spans = stretches(ascending, (before, number) => number === before + 1);
  return spans.map((span) => spanText(span[0], span.at(-1))).join(", ");
}

/** `A[3][70]`, with the block if there are several. */
function cellText({ operand, block, row, col }) {
  return `${OPERAND_TITLES[operand.name]}[${row}][${col}]${operand.blocks > 1 ? ` of block ${block}` : ""}`;
}

/** Bits `start` to `end - 1` of a lane: `v2–3` if they fill registers, else as in `v0[31:30] v1[3:0]`. */
function bitsText(start, end) {
  const [first, last] = [start >> 5, (end - 1) >> 5];
  if (start % 32 === 0 && end % 32 === 0) return `v${spanText(first, last)}`;
  if (first === last) return `v${first}[${(end - 1) % 32}:${start % 32}]`;
  const cut = 32 * (start % 32 === 0 ? last : first + 1);
  return `${bitsText(start, cut)} ${bitsText(cut, end)}`;
}

/** Where some cells are, as in `lanes 3, 19 v0–1`: one text for each set of lanes that use the same bits. */
function placeTexts(cells) {
  const slots = cells.flatMap((cell) => cell.slots).sort((p, q) => p.lane - q.lane || p.start - q.start);
  const lanesByBits = new Map();
  for (const inLane of stretches(slots, (before, slot) => before.lane === slot.lane)) {
    const spans = stretches(inLane, (before, slot) => before.end === slot.start);
    const bits = spans.map((span) => bitsText(span[0].start, span.at(-1).end)).join(" ");
    lanesByBits.set(bits, [...(lanesByBits.get(bits) ?? []), inLane[0].lane]);
  }
  const texts = [...lanesByBits].map(
    ([bits, lanes]) => `lane${lanes.length > 1 ? "s" : ""} ${numbersText(lanes)} ${bits}`,
  );
  return cells.some((cell) => cell.slots.length === 0) ? [...texts, "no register: reads as 0"] : texts;
}
