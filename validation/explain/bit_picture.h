// Values in binary, one under another, with a bar where each is cut.
//
//              2^0    2^-11
//              v          v
//     k 0    + 1011011.....|
//     k 1    - ........1101|011     floor  -0.25
#pragma once

#include <optional>
#include <span>
#include <string>

#include "wavemma/validation/explain/exact_value.h"

namespace wavemma {

struct BitRow {
  std::string label;
  ExactValue value;
  std::optional<int> grid;    ///< The bar stands to the right of this power of two.
  std::optional<int> lowest;  ///< Zeros are written out down to this one.
  std::string action;
  std::string change;
};

/// A ruler and the rows, within 100 columns; `~` stands for columns that are left out to fit.
[[nodiscard]] std::string bit_picture(std::span<const BitRow> rows, std::string_view change_heading, bool colour);

}  // namespace wavemma
