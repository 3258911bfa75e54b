#include "wavemma/layouts/preshuffle.h"

#include <fmt/core.h>

#include <algorithm>

#include "wavemma/isa/formats/number.h"
#include "wavemma/support/error.h"

namespace wavemma {
namespace {

/// The tiles of a matrix are stored one after another, in row-major order.
struct ShuffledTile {
  Index rows;
  Index cols;
  Index run;                             ///< How many columns stay adjacent.
  Index (*place)(Index row, Index col);  ///< In runs.
};

bool is_for_weights(Preshuffle order) { return order == Preshuffle::kWeights16 || order == Preshuffle::kWeights32; }

ShuffledTile tile_of(const Format& format, Preshuffle order) {
  if (is_for_weights(order)) {
    constexpr int kLoadBits = 128;
    if (kLoadBits % format.width() != 0) throw Error(fmt::format("16 bytes hold no whole number of {}", format.name));
    const Index run = kLoadBits / format.width();
    return {order == Preshuffle::kWeights16 ? 16 : 32, run, run, [](Index row, Index /*col*/) { return row; }};
  }
  if (format != kE8m0 && format != kU8) {
    throw Error(fmt::format("the scales are {}; they must be e8m0, or its codes in u8", format.name));
  }
  // A lane's four bytes are the scales of its row, or rows, for four instructions.
  if (order == Preshuffle::kScales32) {
    return {32, 8, 1, [](Index row, Index col) { return 4 * (32 * (col % 2) + row) + col / 2; }};
  }
  return {32, 8, 1, [](Index row, Index col) { return 4 * (16 * (col % 4) + row % 16) + 2 * (col / 4) + row / 16; }};
}

Matrix rearranged(const Matrix& given, Preshuffle order, bool inverse) {
  const ShuffledTile tile = tile_of(given.format(), order);
  if (given.rows() % tile.rows != 0 || given.cols() % tile.cols != 0) {
    throw Error(fmt::format("a {}x{} matrix of {} is not made of whole {}x{} tiles", given.rows(), given.cols(),
                            given.format().name, tile.rows, tile.cols));
  }
  Matrix result = Matrix::uninitialized(given.format(), given.rows(), given.cols());
  const Index size = given.format().storage_bytes();
  for (Index row = 0; row < given.rows() && given.cols() != 0; ++row) {
    const Index row_in_tile = row % tile.rows;
    for (Index left = 0; left < given.cols(); left += tile.cols) {
      const Index first = (row - row_in_tile) * given.cols() + left * tile.rows;
      for (Index col = 0; col < tile.cols; col += tile.run) {
        const Index plain = size * (row * given.cols() + left + col);
        const Index shuffled = size * (first + tile.run * tile.place(row_in_tile, col));
        std::copy_n(&given.bytes()[inverse ? shuffled : plain], size * tile.run,
                    &result.bytes()[inverse ? plain : shuffled]);
      }
    }
  }
  return result;
}

Matrix padded_scales(const MatrixView& scales, Preshuffle order) {
  const ShuffledTile tile = tile_of(*scales.format, order);
  const auto round_up = [](Index size, Index unit) { return (size + unit - 1) / unit * unit; };
  Matrix padded =
      Matrix::uninitialized(*scales.format, round_up(scales.rows, order == Preshuffle::kAiterScales ? 256 : tile.rows),
                            round_up(scales.cols, tile.cols));
  std::ranges::fill(padded.bytes(), static_cast<std::byte>(encode(kE8m0, 1.0)));
  for (Index row = 0; row < scales.rows && scales.cols != 0; ++row) {
    copy_codes(scales.block(row, 0, 1, scales.cols), &padded.bytes()[row * padded.cols()]);
  }
  return padded;
}

}  // namespace

Matrix preshuffle(const MatrixView& matrix, Preshuffle order) {
  return rearranged(is_for_weights(order) ? Matrix(matrix) : padded_scales(matrix, order), order, /*inverse=*/false);
}

Matrix unshuffle(const MatrixView& shuffled, Preshuffle order) {
  return rearranged(Matrix(shuffled), order, /*inverse=*/true);
}

}  // namespace wavemma
