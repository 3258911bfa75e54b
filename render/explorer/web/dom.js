// Making elements, and other small things that every script needs.
"use strict";

/** Strings among the children become text, never markup. An attribute named `onEVENT` is a listener. */
function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false) element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);

const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const svgText = (x, y, text, kind) => svg("text", { x, y, class: kind }, String(text));

const range = (count) => Array.from({ length: count }, (_, i) => i);

const clamp = (value, least, most) => Math.max(least, Math.min(most, value));

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

/** The first item with the highest score. */
function best(items, score) {
  const scores = items.map(score);
  return items[scores.indexOf(Math.max(...scores))];
}

/** Cuts a list into stretches in which each item continues the one before it. */
function stretches(items, continues) {
  const all = [];
  items.forEach((item, i) => (i > 0 && continues(items[i - 1], item) ? all.at(-1).push(item) : all.push([item])));
  return all;
}

/** Colour number `index` of the palette, which repeats. */
const hue = (index) => DATA.palette[index % DATA.palette.length];

const chip = (index, text) => html("span", { class: "chip", style: `--hue: ${hue(index)}` }, String(text));
