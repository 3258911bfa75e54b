// Holds the state, and redraws the page when that changes.
"use strict";

const main = document.querySelector("main");

let state = readFragment(location.hash);
/** For each side on the screen, its operation and a function that lights a cell's feeds. */
let shown = [];
/** The cell that is lit, so that a moving pointer redraws only when it reaches another. */
let lit = null;

const elementOf = (cell) =>
  cell ? { name: cell.operand.name, block: cell.block, row: cell.row, col: cell.col } : null;

function cellOf({ operands }, element) {
  const name = element?.name === "c" && !operands.c ? "d" : element?.name;
  return Object.hasOwn(operands, name) ? cellAt(operands[name], element.block, element.row, element.col) : undefined;
}

/** Both sides show the same element, if they have it. */
function light(element) {
  const text = element ? elementText(element) : "";
  if (text === lit) return;
  lit = text;
  for (const { operation, show } of shown) {
    const cell = cellOf(operation, element);
    show(cell && feedsOf(operation, cell));
  }
}

function choose(cell) {
  state.element = elementOf(cell);
  history.replaceState(null, "", fragmentOf(state));
  light(state.element);
}

function change(changes) {
  state = { ...state, ...changes, problems: [] };
  draw();
  history.replaceState(null, "", fragmentOf(state));
}

/** Both views fit the window together: beside each other, or one above the other where the side is narrow. */
function viewsOf(operation, section) {
  const area = section.querySelector(".views");
  const width = area.clientWidth;
  const height = innerHeight - (section.querySelector(".picture").getBoundingClientRect().top + scrollY) - 6;
  const { wave } = operation.instruction;
  const stacked = width < 1100;
  area.classList.toggle("stacked", stacked);
  if (stacked) {
    const matrices = matrixView(operation, width, Math.max(height * 0.62, 380));
    return [matrices, registerView(operation, wave / 2, width, Math.max(height - matrices.height - 24, 36 + 6 * wave))];
  }
  const share = operation.operands.c || operation.instruction.n > 16 ? 0.57 : 0.53;
  const matrices = matrixView(operation, Math.round(width * share), Math.max(height, 480));
  return [matrices, registerView(operation, 32, width - matrices.width - 16, matrices.height)];
}

function drawSide(section, side, number) {
  const operation = operationOf(side);
  const fill = (selector, ...children) => filled(section.querySelector(selector), {}, children);
  fill(
    ".controls",
    controlsOf(side, (next) => change({ sides: state.sides.with(number, next) })),
  );
  fill(".summary", summaryOf(operation));
  fill(".difference", number > 0 && differenceText(operation, shown[0].operation));
  fill(".legend", legendOf(operation, state.colour));
  fill(".reference", referenceOf(operation));
  return { section, operation };
}

/** Returns the function that lights feeds in them. */
function drawPictures({ section, operation }) {
  const actions = {
    point: (cell) => light(elementOf(cell) ?? state.element),
    choose,
    chosen: () => cellOf(operation, state.element),
  };
  const views = viewsOf(operation, section);
  const holders = section.querySelectorAll(".picture");
  const pictures = views.map((view, i) => showPicture(holders[i], view, state.colour, actions));
  const readout = section.querySelector(".readout");
  Object.assign(readout.style, { width: `${views[0].corner.width}px`, height: `${views[0].corner.height}px` });
  return (feeds) => {
    for (const show of pictures) show(feeds);
    readout.replaceChildren(html("div", {}, readoutOf(operation, feeds)));
  };
}

/** Replaces the sides with empty ones, lets `fill` work on those, and puts the focus and the scrolling back. */
function replaceSides(fill) {
  const [focused, scrolled] = [document.activeElement, scrollY];
  const number = [...main.children].indexOf(focused.closest(".side"));
  const template = document.getElementById("side").content.firstElementChild;
  main.replaceChildren(...state.sides.map(() => template.cloneNode(true)));
  fill(main.children);
  main.children[number]?.querySelector(`[name="${focused.name}"]`)?.focus();
  scrollTo(0, scrolled);
}

function draw() {
  document.documentElement.dataset.theme = state.theme;
  document.title = `${state.sides.map((side) => `${side.instruction.name} on ${side.target.target}`).join(" and ")} · wavemma`;
  for (const key of Object.keys(LOOKS)) document.getElementById(key).value = state[key];
  document.getElementById("versus").checked = state.sides.length > 1;
  document.getElementById("problems").textContent = state.problems.join(" ");

  replaceSides((sections) => {
    shown = [];
    state.sides.forEach((side, number) => shown.push(drawSide(sections[number], side, number)));
    for (const each of shown) each.show = drawPictures(each);
  });
  if (!shown.some(({ operation }) => cellOf(operation, state.element))) state.element = null;
  lit = null;
  light(state.element);
}

function drawFromFragment() {
  const asked = state.element;
  draw();
  if (asked && !state.element)
    document.getElementById("problems").append(` There is no element ${elementText(asked)}.`);
}

/** The same on the next instruction set, or for the last on the one before it. */
function neighbouringSide(side) {
  const generations = DATA.targets.filter((t) => t.target === t.instructions_of);
  const own = generations.findIndex((t) => t.target === side.target.instructions_of);
  return moved(side, generations[own + 1] ?? generations[own - 1], chosenWave(side));
}

for (const [key, values] of Object.entries(LOOKS)) {
  const options = values.map((value) => option(value, value, false));
  filled(document.getElementById(key), { onchange: (event) => change({ [key]: event.target.value }) }, options);
}
document.getElementById("versus").addEventListener("change", (event) => {
  const [first] = state.sides;
  change({ sides: event.target.checked ? [first, neighbouringSide(first)] : [first] });
});
addEventListener("keydown", (event) => event.key === "Escape" && choose(undefined));
addEventListener("resize", draw);
addEventListener("hashchange", () => {
  state = readFragment(location.hash);
  drawFromFragment();
});
drawFromFragment();
