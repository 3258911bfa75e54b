// What an element has to do with: the products that it takes part in, step by step, and their outputs.
"use strict";

const isAccumulator = (operand) => operand.name === "c" || operand.name === "d";

/** The row and the column of D that the cell bears on (absent: all of them), and through which products. */
function reachOf({ operand, row, col }) {
  switch (operand.name) {
    case "a":
    case "index":
      return { row, through: (product) => product.aCol === col };
    case "b":
      return { col, through: (product) => product.bRows.includes(row) };
    case "scale_a":
      return { row, through: (product) => product.kBlock === col };
    case "scale_b":
      return { col, through: (product) => product.kBlock === row };
    default:
      return { row, col, through: () => true };
  }
}

/** `steps` has, for each step that involves the cell, its cells by operand. `outputs` are the cells of C and D. */
function feedsOf({ operands, steps }, cell) {
  const reach = reachOf(cell);
  const rows = "row" in reach ? [reach.row] : range(operands.d.rows);
  const cols = "col" in reach ? [reach.col] : range(operands.d.cols);
  const cells = (operand, someRows, someCols) =>
    operand ? someRows.flatMap((row) => someCols.map((col) => cellAt(operand, cell.block, row, col))) : [];

  const involved = steps.flatMap((step) => {
    const products = step.products.filter(reach.through);
    if (products.length === 0) return [];
    const used = (field) => [...new Set(products.flatMap((product) => product[field]))];
    const inputs = {
      a: cells(operands.a, rows, used("aCol")),
      index: cells(operands.index, rows, used("aCol")),
      scale_a: cells(operands.scale_a, rows, used("kBlock")),
      b: cells(operands.b, used("bRows"), cols),
      scale_b: cells(operands.scale_b, used("kBlock"), cols),
    };
    return [{ number: step.number, chain: step.chain, bRows: used("bRows"), inputs }];
  });
  return { cell, steps: involved, outputs: [...cells(operands.c, rows, cols), ...cells(operands.d, rows, cols)] };
}
