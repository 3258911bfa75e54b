// The menus that choose a side's target, instruction, wave size and modifiers.
"use strict";

const option = (value, text, selected) => html("option", { value, selected }, text);

/** Its `name` lets the focus find it again after the page is redrawn. */
function menu(name, label, options, onChoice, title = false) {
  const select = html("select", { name, onchange: (event) => onChoice(event.target.value) }, options);
  return html("label", { title }, label, select);
}

function targetMenu(side, change) {
  const options = DATA.targets.map((t) => option(t.target, `${t.target} · ${t.architecture}`, t === side.target));
  const choose = (name) => change(moved(side, findTarget(name), chosenWave(side)));
  return menu("target", "Target", options, choose, side.target.products.join(", "));
}

function instructionMenu({ target, instruction }, change) {
  const offered = instructionsOf(target).filter((i) => i.wave === instruction.wave);
  const groups = [...new Set(offered.map((i) => i.kind))].map((kind) => {
    const options = offered.filter((i) => i.kind === kind).map((i) => option(i.name, i.name, i === instruction));
    return html("optgroup", { label: kind }, options);
  });
  const choose = (name) => change({ target, instruction: offered.find((i) => i.name === name), variant: 0 });
  return menu("instruction", "Instruction", groups, choose);
}

function waveMenu(side, change) {
  const waves = [...new Set(instructionsOf(side.target).map((i) => i.wave))];
  const options = waves.map((wave) => option(wave, String(wave), wave === side.instruction.wave));
  return menu("wave", "Wave", options, (wave) => change(moved(side, side.target, Number(wave))));
}

/** A value that is illegal beside the others changes as few of those as it can. */
function modifierMenus(side, change) {
  const settings = settingsOf(side.instruction);
  const current = settings[side.variant];
  return pooled(side.instruction.choices).map(({ name, meaning, options }, i) => {
    const choose = (value) => {
      const candidates = settings.filter((values) => values[i] === Number(value));
      const closest = best(candidates, (values) => values.filter((each, j) => each === current[j]).length);
      change({ ...side, variant: settings.indexOf(closest) });
    };
    const legal = options.filter(({ value }) => settings.some((values) => values[i] === value));
    return menu(
      name,
      name,
      legal.map(({ value, label }) => option(value, label, value === current[i])),
      choose,
      meaning,
    );
  });
}

/** `change` is called with the side that the user asks for. */
const controlsOf = (side, change) =>
  [targetMenu, instructionMenu, waveMenu, modifierMenus].flatMap((make) => make(side, change));
