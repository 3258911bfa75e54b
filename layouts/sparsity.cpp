#include "wavemma/layouts/sparsity.h"

#include <fmt/core.h>

#include <array>
#include <bit>

#include "wavemma/isa/formats/number.h"
#include "wavemma/support/error.h"

namespace wavemma {

namespace {

/// The bits of which any one keeps a code from being zero.
Code non_zero_bits(const Format& format) {
  Code bits = 0;
  for (int bit = 0; bit < format.width(); ++bit) bits |= decode(format, Code{1} << bit).is_zero() ? 0 : Code{1} << bit;
  return bits;
}

/// For each set of non-zero positions in a group, the two that are stored. Both are 0 if there are too many.
constexpr auto kStoredPositions = [] {
  std::array<std::array<std::uint8_t, 2>, 16> table{};
  for (unsigned non_zeros = 0; non_zeros < table.size(); ++non_zeros) {
    unsigned kept = non_zeros;
    while (std::popcount(kept) < 2) kept |= kept + 1;
    if (std::popcount(kept) > 2) continue;
    table[non_zeros] = {static_cast<std::uint8_t>(std::countr_zero(kept)),
                        static_cast<std::uint8_t>(std::bit_width(kept) - 1)};
  }
  return table;
}();

template <class T>
void compress_rows(const MatrixView dense, std::byte* values, std::byte* index) {
  const Code bits = non_zero_bits(*dense.format);
  Index stored = 0;
  for (Index row = 0; row < dense.rows; ++row) {
    for (Index k = 0; k < dense.cols; k += 4) {
      std::array<T, 4> codes{};
      unsigned non_zeros = 0;
#pragma GCC unroll 4
      for (int p = 0; p < 4; ++p) {
        if (k + p < dense.cols)
          codes[p] = load_entry<T>(dense.data, row * dense.row_stride + (k + p) * dense.col_stride);
        non_zeros |= static_cast<unsigned>((codes[p] & bits) != 0) << p;
      }
      if (kStoredPositions[non_zeros][1] == 0) {
        throw Error(fmt::format(
            "row {}, group {} (k = {} to {}) has {} non-zeros; 2:4 sparsity allows two in each group of four", row,
            k / 4, k, k + 3, std::popcount(non_zeros)));
      }
      for (const std::uint8_t position : kStoredPositions[non_zeros]) {
        store_entry(values, stored, codes[position]);
        store_entry(index, stored++, position);
      }
    }
  }
}

}  // namespace

SparseMatrix compress_2_4(const MatrixView& dense) {
  const Index count = stored_count(dense.cols);
  SparseMatrix sparse{Matrix::uninitialized(*dense.format, dense.rows, count),
                      Matrix::uninitialized(kU2, dense.rows, count)};
  if (count == 0) return sparse;
  if (!decode(*dense.format, 0).is_zero())
    throw Error(fmt::format("{} has no zero, so it cannot be sparse", dense.format->name));
  with_storage_type(*dense.format, [&]<class T>(T) {
    compress_rows<T>(dense, sparse.values.bytes().data(), sparse.index.bytes().data());
  });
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
