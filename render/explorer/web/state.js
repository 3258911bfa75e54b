// The page's state, and its form as a URL's fragment:
//
//     #target=gfx942&instruction=v_mfma_f32_4x4x4_16b_f16&wave=64&modifiers=cbsz:1+abid:1&element=d,0,3,2
//
// A second side's keys end in 2. A *side* is a target, one of its instructions and the number of a variant.
"use strict";

const DEFAULT_TARGET = findTarget(DATA.usual_target);
const DEFAULT_INSTRUCTION = instructionsOf(DEFAULT_TARGET).find(
  (i) => i.kind === "dense" && i.inputs === "f16 f16" && i.m === 16 && i.blocks === 1,
);

/** The first value of each is its default. */
const LOOKS = { colour: ["lane", "register"], theme: ["system", "light", "dark"] };

function modifiersText({ instruction, variant }) {
  const values = settingsOf(instruction)[variant];
  const texts = pooled(instruction.choices).map(({ options }, i) => options.find((o) => o.value === values[i]).text);
  return texts.filter((_, i) => values[i] !== 0).join(" ");
}

/** The variant with these modifiers, in the assembler's syntax; -1 if there is none. */
function findVariant(instruction, modifiers) {
  const unread = new Set(modifiers.toLowerCase().split(" ").filter(Boolean));
  const values = pooled(instruction.choices).map(({ name, options }) => {
    const given = options.find(
      ({ value, text }) => unread.delete(text.toLowerCase()) || unread.delete(`${name}:${value}`),
    );
    return given?.value ?? 0;
  });
  return unread.size > 0 ? -1 : settingsOf(instruction).map(String).indexOf(String(values));
}

/** The side that is most like `side` on another target or in another wave size, with its modifiers if they fit. */
function moved(side, target, wave) {
  const instruction = counterpartOf(side.instruction, target, wave);
  const variant = instruction.name === side.instruction.name ? findVariant(instruction, modifiersText(side)) : 0;
  return { target, instruction, variant: Math.max(variant, 0) };
}

/** A wave size that is only the target's default does not follow to another target. */
const chosenWave = ({ target, instruction }) => (instruction.wave === target.default_wave ? null : instruction.wave);

/** What the fragment leaves out, or gets wrong, is as close to `like` as can be. */
function readSide(read, like, problems) {
  const target = findTarget(read("target") ?? like.target.target) ?? like.target;
  if (read("target") !== null && !findTarget(read("target"))) problems.push(`There is no target “${read("target")}”.`);

  const name = read("instruction")?.toLowerCase();
  const named = instructionsOf(target).find((i) => [name, `v_${name}`].includes(i.name.toLowerCase()));
  if (name !== undefined && !named) problems.push(`${target.target} has no instruction “${read("instruction")}”.`);

  const wave = read("wave") === null ? chosenWave(like) : Number(read("wave"));
  const side = moved(named ? { instruction: named, variant: 0 } : like, target, wave);
  if (read("wave") !== null && side.instruction.wave !== wave) {
    problems.push(`${target.target} has no wave size “${read("wave")}”.`);
  }

  const variant = read("modifiers") === null ? side.variant : findVariant(side.instruction, read("modifiers"));
  if (variant < 0) problems.push(`The page has no modifiers “${read("modifiers")}” for ${side.instruction.name}.`);
  return { ...side, variant: Math.max(variant, 0) };
}

function readElement(text, problems) {
  const match = /^(\w+),(\d+),(\d+),(\d+)$/.exec(text ?? "");
  if (text !== null && !match) problems.push(`An element is written OPERAND,BLOCK,ROW,COLUMN, not “${text}”.`);
  return match && { name: match[1], block: Number(match[2]), row: Number(match[3]), col: Number(match[4]) };
}

const elementText = ({ name, block, row, col }) => `${name},${block},${row},${col}`;

/** `problems` says what could not be followed. A fragment that names no side has those that `explore` was given. */
function readFragment(fragment) {
  const given = new URLSearchParams(fragment.replace(/^#/, ""));
  const sideKeys = (suffix) => ["target", "instruction", "wave", "modifiers"].map((key) => key + suffix);
  const has = (keys) => keys.some((key) => given.has(key));
  if (!has(sideKeys(""))) {
    for (const [key, value] of Object.entries(DATA.opening)) if (!given.has(key)) given.set(key, value);
  }
  const known = [...sideKeys(""), ...sideKeys("2"), ...Object.keys(LOOKS), "element"];
  const problems = [...given.keys()].filter((key) => !known.includes(key)).map((key) => `“${key}” means nothing here.`);

  const familiar = { target: DEFAULT_TARGET, instruction: DEFAULT_INSTRUCTION, variant: 0 };
  const sides = [readSide((key) => given.get(key), familiar, problems)];
  if (has(sideKeys("2"))) sides.push(readSide((key) => given.get(`${key}2`), sides[0], problems));
  const state = { sides, element: readElement(given.get("element"), problems), problems };
  for (const [key, values] of Object.entries(LOOKS)) {
    state[key] = values.includes(given.get(key)) ? given.get(key) : values[0];
    if (given.has(key) && given.get(key) !== state[key]) problems.push(`The ${key} is one of ${values.join(", ")}.`);
  }
  return state;
}

function fragmentOf(state) {
  const pairs = state.sides.flatMap((side, i) => {
    const values = {
      target: side.target.target,
      instruction: side.instruction.name,
      wave: side.instruction.wave,
      modifiers: modifiersText(side).replaceAll(" ", "+"),
    };
    return Object.entries(values).map(([key, value]) => [i === 0 ? key : `${key}2`, value]);
  });
  pairs.push(["element", state.element ? elementText(state.element) : ""]);
  for (const [key, [usual]] of Object.entries(LOOKS)) pairs.push([key, state[key] === usual ? "" : state[key]]);
  return `#${pairs
    .filter(([, value]) => value !== "")
    .map((pair) => pair.join("="))
    .join("&")}`;
}
