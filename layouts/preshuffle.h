// The orders in which kernels want weights and MX scales stored, so that a lane loads adjacent bytes. Each takes a
// matrix whose rows run along k: N x K for weights, and M or N x K/32 for scales. See docs/quantize.md.
#pragma once

#include <string_view>

#include "wavemma/layouts/matrix.h"

namespace wavemma {

enum class Preshuffle {
  kWeights16,    ///< Tiles of 16 rows by 16 bytes, one after another: aiter's `shuffle_weight`, layout (16, 16).
  kWeights32,    ///< The same with 32 rows: layout (32, 16).
  kScales16,     ///< Tiles of 32 rows by 8 scales, in the order that four 16x16x128 instructions read. Triton's.
  kScales32,     ///< The same for four 32x32x64 instructions.
  kAiterScales,  ///< kScales16 with the rows padded to a multiple of 256: aiter's `e8m0_shuffle`.
};

/// In that order.
inline constexpr std::string_view kPreshuffleNames = "weights-16|weights-32|scales-16|scales-32|aiter-scales";

/// The same codes in that order, read as a row-major matrix again. Scales are first padded to whole tiles with
/// E8M0's 1. A 4-bit code counts as half a byte. Throws Error for weights that are not whole tiles, and for scales that
/// are not bytes.
[[nodiscard]] Matrix preshuffle(const MatrixView& matrix, Preshuffle order);

/// The inverse. Any padding stays.
[[nodiscard]] Matrix unshuffle(const MatrixView& shuffled, Preshuffle order);

}  // namespace wavemma
