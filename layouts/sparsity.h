// 2:4 sparsity: of every four consecutive k, a row of A stores two values and their positions.
#pragma once

#include "wavemma/isa/instruction.h"
#include "wavemma/layouts/matrix.h"

namespace wavemma {

struct SparseMatrix {
  Matrix values;  ///< Values 2g and 2g + 1 of a row belong to k = 4g to 4g + 3.
  Matrix index;   ///< Each value's position in its group, 0 to 3, as kU2.
};

/// How many values a row of `k` stores. A short last group has two as well.
[[nodiscard]] constexpr Index stored_count(Index k) { return (k + 3) / 4 * 2; }

/// The k that stored value number `stored` meets.
[[nodiscard]] constexpr Index expanded_k(Index stored, Code index) {
  return 4 * (stored / 2) + static_cast<Index>(index);
}

/// A group with fewer than two non-zeros also stores its lowest zeros, so positions always ascend. A short last group
/// is padded with +0. Throws Error, naming the row and the group, for more than two non-zeros.
[[nodiscard]] SparseMatrix compress_2_4(const MatrixView& dense);

/// The dense matrix, with +0 where nothing is stored. Throws Error if a group puts two non-zeros in one place.
[[nodiscard]] Matrix expand_2_4(const MatrixView& values, const MatrixView& index);

/// Throws Error unless there is an index from 0 to 3 for each value, in whole groups.
void check_index(const MatrixView& values, const MatrixView& index);

/// Whether each group's first position is below its second, as the ISA guides demand.
[[nodiscard]] bool positions_ascend(const MatrixView& index);

/// Lowers the grades of a result from positions that do not, unless captures show what the instruction does then.
void grade_unordered_index(const Instruction& instruction, Evidence& evidence);

}  // namespace wavemma
