#include "wavemma/layouts/sparsity.h"

#include <fmt/core.h>

#include <array>
#include <bit>

#include "wavemma/isa/formats/number.h"
#include "wavemma/support/error.h"

namespace wavemma {

SparseMatrix compress_2_4(const MatrixView& dense) {
  const Index groups = (dense.cols + 3) / 4;
  SparseMatrix sparse{Matrix(*dense.format, dense.rows, 2 * groups), Matrix(kU2, dense.rows, 2 * groups)};
  if (groups == 0) return sparse;
  for (Index row = 0; row < dense.rows; ++row) {
    for (Index group = 0; group < groups; ++group) {
      std::array<Code, 4> codes{};
      unsigned kept = 0;
      for (int p = 0; p < 4 && 4 * group + p < dense.cols; ++p) {
        codes[p] = dense.at(row, 4 * group + p);
        if (!decode(*dense.format, codes[p]).is_zero()) kept |= 1U << p;
      }
      if (std::popcount(kept) > 2) {
        throw Error(fmt::format(
            "row {}, group {} (k = {} to {}) has {} non-zeros; 2:4 sparsity allows two in each group of four", row,
            group, 4 * group, 4 * group + 3, std::popcount(kept)));
      }
      while (std::popcount(kept) < 2) kept |= kept + 1;
      for (Index stored = 2 * group; kept != 0; ++stored, kept &= kept - 1) {
        sparse.values.set(row, stored, codes[std::countr_zero(kept)]);
        sparse.index.set(row, stored, std::countr_zero(kept));
      }
    }
  }
  return sparse;
}

Matrix expand_2_4(const MatrixView& values, const MatrixView& index) {
  check_index(values, index);
  Matrix dense(*values.format, values.rows, 2 * values.cols);
  for (Index row = 0; row < values.rows; ++row) {
    for (Index stored = 0; stored < values.cols; ++stored) {
      const Index k = expanded_k(stored, index.at(row, stored));
      if (decode(*values.format, dense.at(row, k)).is_zero()) {
        dense.set(row, k, values.at(row, stored));
      } else if (!decode(*values.format, values.at(row, stored)).is_zero()) {
        throw Error(fmt::format("row {}, group {} puts both of its values at k = {}", row, stored / 2, k));
      }
    }
  }
  return dense;
}

void check_index(const MatrixView& values, const MatrixView& index) {
  if (index.rows != values.rows || index.cols != values.cols || values.cols % 2 != 0) {
    throw Error(
        fmt::format("the index is {}x{} and the stored values are {}x{}; both must have two columns for every four k",
                    index.rows, index.cols, values.rows, values.cols));
  }
  for (Index row = 0; row < index.rows; ++row) {
    for (Index stored = 0; stored < index.cols; ++stored) {
      if (index.at(row, stored) <= 3) continue;
      throw Error(
          fmt::format("index [{}][{}] is {}; a position within a group is 0 to 3", row, stored, index.at(row, stored)));
    }
  }
}

bool positions_ascend(const MatrixView& index) {
  if (index.cols == 0) return true;
  return with_storage_type(*index.format, [index]<class T>(T) {
    bool ascend = true;
    for (Index row = 0; ascend && row < index.rows; ++row) {
      for (Index stored = 0; stored + 1 < index.cols; stored += 2) {
        const Index at = row * index.row_stride + stored * index.col_stride;
        ascend &= load_entry<T>(index.data, at) < load_entry<T>(index.data, at + index.col_stride);
      }
    }
    return ascend;
  });
}

void grade_unordered_index(const Instruction& instruction, Evidence& evidence) {
  if (instruction.takes_any_index_order) return;
  evidence.assume_all(
      "a group's sparse indices do not ascend; what silicon does then is unknown, and each index is applied as it is");
}

}  // namespace wavemma
