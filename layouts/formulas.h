// A layout as short formulas. For D of v_mfma_f32_16x16x16_f16 they are
//
//     lane = n + 16 * (m / 4)        m = item + 4 * (lane / 16)
//     item = m % 4                   n = lane % 16
//
// Each is a C expression over ints that are in range. `^`, XOR, appears only under modifiers.
#pragma once

#include <string>
#include <vector>

#include "wavemma/layouts/layout.h"

namespace wavemma {

/// What formulas call an element's row and column. Its block is `block`.
struct IndexNames {
  std::string row = "row";
  std::string col = "col";
};

/// `m`, `n` and `k`; `s` for the number of a stored value in a sparse A or its index, and `kb` for a scale's block of
/// K.
[[nodiscard]] IndexNames index_names(const Instruction& instruction, Operand operand);

struct Formula {
  std::string name;
  std::string expression;
};

/// One direction of a layout.
struct Formulas {
  struct Input {
    std::string name;
    int count = 0;  ///< It runs from 0 to one less.
  };
  std::vector<Input> inputs;
  std::vector<Formula> outputs;
  /// The outputs mean something only where this is true. Empty if they always do.
  std::string condition;
};

/// `lane`, `item`, and the `reg` and `bit` where the item starts. The inputs are `block` if there are several, the row,
/// the column, and `copy` if several lanes hold each element.
[[nodiscard]] Formulas position_formulas(const Layout& layout, const IndexNames& names = {});

/// `block` if there are several, the row and the column. The inputs are `lane`, `item`, and `reader` if several
/// elements read one place.
[[nodiscard]] Formulas element_formulas(const Layout& layout, const IndexNames& names = {});

/// A line for each output, as in `item = m % 4`, and then any condition, as in `only if lane < 32`.
[[nodiscard]] std::vector<std::string> to_lines(const Formulas& formulas);

}  // namespace wavemma
