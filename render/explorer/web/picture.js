// A view on the screen: its drawing, a layer of highlights above that, and the pointer and the keys.
"use strict";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** Every box of the figure, with its cell. */
const targetsOf = (figure) =>
  figure.operand.cells.flatMap((cell) => figure.boxesOf(cell).map((box) => ({ cell, box })));

/** The nearest target straight ahead; `from` itself at the figure's edge. */
function neighbourOf(targets, from, [right, down]) {
  const [x, y] = centreOf(from.box);
  const nearness = ({ box }) => {
    const [dx, dy] = [centreOf(box)[0] - x, centreOf(box)[1] - y];
    const [ahead, aside] = [dx * right + dy * down, Math.abs(dx * down + dy * right)];
    return ahead > 0.1 && aside < 0.1 ? -ahead : -Infinity;
  };
  const nearest = best(targets, nearness);
  return nearness(nearest) > -Infinity ? nearest : from;
}

/** Arrows walk through the figure, from the chosen cell if that is in it, or else from the first. */
function keyListener(targets, actions) {
  let last = null;
  return (event) => {
    if (!(event.key in ARROWS || event.key === "Enter") || event.altKey || event.metaKey) return;
    event.preventDefault();
    const chosen = actions.chosen();
    const from = last?.cell === chosen ? last : targets.find(({ cell }) => cell === chosen);
    last = from && event.key in ARROWS ? neighbourOf(targets, from, ARROWS[event.key]) : (from ?? targets[0]);
    actions.choose(last.cell);
  };
}

/**
 * Draws the view into `holder`, and returns a function that shows feeds in it, or none.
 * `actions` has `point(cell)` for the pointer's passing, `choose(cell)` for a click or a key, and `chosen()`.
 */
function showPicture(holder, view, colour, actions) {
  const size = { width: view.width, height: view.height };
  const targets = view.figures.map(targetsOf);
  const groups = view.figures.map((figure, i) => {
    const label = `${titleOf(figure.operand)} ${figure.description}; the arrow keys choose an element`;
    const attributes = { tabindex: 0, role: "application", "aria-label": label, "data-operand": figure.operand.name };
    return svg(
      "g",
      { class: "figure", ...attributes, onkeydown: keyListener(targets[i], actions) },
      drawFigure(figure, colour),
    );
  });

  const everyTarget = targets.flat();
  const cellUnder = (event) => {
    const origin = event.currentTarget.getBoundingClientRect();
    const [x, y] = [event.clientX - origin.left, event.clientY - origin.top];
    return everyTarget.find(({ box }) => x >= box.x && x < box.x + box.width && y >= box.y && y < box.y + box.height)
      ?.cell;
  };
  const listeners = {
    onpointermove: (event) => actions.point(cellUnder(event)),
    onpointerleave: () => actions.point(undefined),
    onclick: (event) => actions.choose(cellUnder(event) === actions.chosen() ? undefined : cellUnder(event)),
  };
  const highlights = svg("svg", { ...size, class: "highlights", "aria-hidden": true });
  holder.append(
    svg("svg", { ...size, class: "drawing", ...listeners }, svg("g", { "aria-hidden": true }, view.guides), groups),
    highlights,
  );

  return (feeds) => {
    holder.classList.toggle("dimmed", Boolean(feeds));
    highlights.replaceChildren(...(feeds ? view.figures.map((figure) => drawFeeds(figure, feeds)) : []));
  };
}
