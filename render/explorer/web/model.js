// Reads what render/explorer/data.cpp wrote. No layout rule is here: layouts come as basis vectors, and are evaluated.
//
// Values that repeat are stored once, in `pool`, and named by their position. A *variant* is an instruction with one
// legal choice of modifiers, a *cell* is an element of an operand, and a *slot* is a place that holds it.
"use strict";

const DATA = JSON.parse(document.getElementById("data").textContent);

const pooled = (position) => DATA.pool[position];

const findTarget = (name) => DATA.targets.find((t) => [t.target, ...t.aliases].includes(name.toLowerCase()));

const instructionsOf = (target) => target.instructions.map(pooled);

/** For each variant, the value of each of the instruction's `choices`. The first has no modifiers. */
const settingsOf = (instruction) => pooled(instruction.variants).map(([values]) => pooled(values));

/** The bits of an element of A, without modifiers. */
function inputWidthOf(instruction) {
  const [[, operands]] = pooled(instruction.variants);
  return pooled(pooled(pooled(operands)[0]).layout).width;
}

/**
 * The target's instruction whose pictures are most like those of `model`. Earlier likenesses outweigh all later ones.
 * There always is one, unlike with the library's counterpart_of, which must compute with the same values.
 */
function counterpartOf(model, target, wave) {
  const likenesses = (i) => [
    i.wave === wave,
    i.wave === target.default_wave,
    i.name === model.name,
    i.kind === model.kind,
    i.inputs === model.inputs,
    i.output === model.output,
    inputWidthOf(i) === inputWidthOf(model),
    i.m === model.m && i.blocks === model.blocks,
    i.k === model.k,
  ];
  return best(instructionsOf(target), (i) => likenesses(i).reduce((score, alike) => 2 * score + alike, 0));
}

/** A slot for each copy: the XOR of the bases that the bits of the indices select. */
function slotsOf(layout, indices) {
  const slots = range(1 << layout.copy.length).map((copy) => {
    let [lane, item] = layout.offset;
    for (const [axis, index] of Object.entries({ ...indices, copy })) {
      layout[axis].forEach((basis, bit) => {
        if ((index >> bit) & 1) [lane, item] = [lane ^ basis[0], item ^ basis[1]];
      });
    }
    const start = item * layout.width;
    return { lane, item, start, end: start + layout.width, reg: start >> 5 };
  });
  return slots.filter((slot) => (slot.item & layout.required) === layout.required);
}

/** Neighbours in the matrix that are also neighbours in a lane. Both views draw such a *run* as one box. */
function runsOf(operand) {
  const [along, across] = String(operand.layout.row[0]) === "0,1" ? ["row", "col"] : ["col", "row"];
  const ordered = operand.cells.toSorted((p, q) => p.block - q.block || p[across] - q[across] || p[along] - q[along]);
  const runs = stretches(ordered, ({ slots: [before] }, { slots: [slot], [along]: index }) => {
    if (index === 0) return false;
    return before && slot ? before.lane === slot.lane && before.item + 1 === slot.item : before === slot;
  });
  for (const run of runs) for (const cell of run) cell.run = run;
  return runs;
}

function operandOf(stored) {
  const layout = pooled(stored.layout);
  const [blocks, rows, cols] = [layout.block, layout.row, layout.col].map((bases) => 1 << bases.length);
  const operand = { ...stored, layout, formulas: pooled(stored.formulas), blocks, rows, cols };
  operand.cells = range(blocks * rows * cols).map((i) => {
    const indices = { block: Math.floor(i / cols / rows), row: Math.floor(i / cols) % rows, col: i % cols };
    return { operand, ...indices, slots: slotsOf(layout, indices) };
  });
  operand.runs = runsOf(operand);
  const places = operand.cells.flatMap((cell) => cell.slots.map(({ lane, item }) => `${lane} ${item}`));
  // Under a broadcast, this many elements read each place.
  operand.readers = places.length / new Set(places).size;
  return operand;
}

/** Undefined outside the operand. */
function cellAt(operand, block, row, col) {
  return row < operand.rows && col < operand.cols
    ? operand.cells[(block * operand.rows + row) * operand.cols + col]
    : undefined;
}

/** Everything that one side of the page shows. A C that lies where D does is left to D. */
function operationOf({ target, instruction, variant }) {
  const [, stored, facts, call, assembly] = pooled(instruction.variants)[variant];
  const operands = Object.fromEntries(
    pooled(stored)
      .map(pooled)
      .map((each) => [each.name, operandOf(each)]),
  );
  if (operands.c.layout === operands.d.layout) {
    operands.d.isAlsoC = true;
    delete operands.c;
  }
  const steps = pooled(pooled(facts).steps).map(({ chain, products }, number) => ({
    number,
    chain,
    products: products.map(([aCol, bRow, choices, kBlock]) => ({
      aCol,
      bRows: range(choices).map((choice) => bRow + choice),
      kBlock,
    })),
  }));
  const code = (pieces) => pieces.map(pooled).join("");
  return { target, instruction, operands, steps, facts: pooled(facts), call: code(call), assembly: code(assembly) };
}
