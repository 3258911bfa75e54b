// Maps of rows, columns, k and their bits, and how they read in a sentence.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "wavemma/validation/diagnose/dataflow.h"

namespace wavemma::diagnosis {

[[nodiscard]] constexpr Index round_up(Index size, Index unit) { return (size + unit - 1) / unit * unit; }

/// `source` of 0, 1, ... below `count`, as a list that is cut off if it is long. A negative one shows as `-`.
[[nodiscard]] std::string map_text(const std::function<Index(Index)>& source, Index count);

/// The same for a list.
[[nodiscard]] std::string list_text(std::span<const Index> numbers);

/// The shortest period with which these of `count` lines recur; `count` if there is none. They must ascend.
[[nodiscard]] Index period_of(std::span<const Index> lines, Index count);
/// `rows 3, 8-11`, `rows 0-7 of every 16`, or `every row`.
[[nodiscard]] std::string lines_text(std::span<const Index> lines, Index count, std::string_view noun);

/// The two numbers of a place as one string of bits, the second lowest, with bit `i` moved to bit `targets[i]`.
struct BitMap {
  int low_bits = 0;  ///< Of `targets`, how many belong to the second number.
  std::vector<int> targets;

  [[nodiscard]] Coord operator()(Coord at) const;
  /// `row bit 0 comes from column bit 2, ...`
  [[nodiscard]] std::string text(std::string_view high_name, std::string_view low_name) const;
};

/// Of every `map.size()` rows or columns of the output, number i holds the product's number `map[i]`; if that is
/// negative, it is unwritten.
[[nodiscard]] OutputMap repeating_lines(int side, std::vector<Index> map);

}  // namespace wavemma::diagnosis
