// Matrices with f32 scales, which a kernel applies outside the instruction. See docs/quantize.md.
#pragma once

#include <optional>

#include "wavemma/sim/convert.h"

namespace wavemma {

/// The part of a matrix that shares a scale. An absent side is the matrix's: `{}` is all of it, and `{.rows = 1}` a
/// row. The last blocks may be smaller.
struct QuantizerBlock {
  std::optional<Index> rows;
  std::optional<Index> cols;
};

/// Reads `tensor`, `row`, `column`, or a shape such as `1x128`. Throws Error for anything else.
[[nodiscard]] QuantizerBlock parse_quantizer_block(std::string_view text);

struct FloatScaleOptions {
  QuantizerBlock per;
  /// What a block's largest magnitude is scaled to. Default: the largest element.
  std::optional<double> largest;
  int threads = 0;  ///< 0 for one per CPU.
};

/// As aiter's `pertoken_quant` computes it, in f32: a scale is the block's largest magnitude over `largest`, or 1 if
/// that is zero. An element is its value over the scale, rounded to nearest even and saturated. A block with an
/// infinity or NaN gets a NaN scale and zero elements. Throws Error unless `element` is a signed format of at most 8
/// bits that reaches `largest`.
[[nodiscard]] ScaledMatrix quantize_scaled(const MatrixView& source, const Format& element,
                                           const FloatScaleOptions& options = {}, const Progress& progress = {});

}  // namespace wavemma
