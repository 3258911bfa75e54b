// Block-scaled (MX) matrices: each block of consecutive k shares one scale. See docs/quantize.md.
#pragma once

#include "wavemma/sim/convert.h"

namespace wavemma {

enum class BlockAxis {
  kAlongRows,     ///< For A: M x K values have M x ceil(K / block) scales.
  kAlongColumns,  ///< For B: K x N values have ceil(K / block) x N scales.
};

/// How an E8M0 scale follows from m, the block's largest magnitude. The element format's largest exponent is e.
enum class ScaleRounding {
  kFloor,  ///< 2^(floor(log2 m) - e), as the OCP MX specification has it.
  kEven,   ///< The same, once m is rounded to the element's precision: AMD Quark's rule.
  kUp,     ///< The least scale with which m does not exceed the largest element: Triton's rule.
};
inline constexpr std::string_view kScaleRoundingNames = "floor|even|up";

struct MxOptions {
  const Format* scale = &kE8m0;  ///< Or kE4m3Fn or kE5m3.
  int block = 32;                ///< Or 16. The last block may be shorter.
  BlockAxis axis = BlockAxis::kAlongRows;
  Rounding rounding = Rounding::kNearestEven;  ///< Of the elements.
  int threads = 0;                             ///< 0 for one per CPU.
  ScaleRounding scale_rounding = ScaleRounding::kFloor;
};

using MxMatrix = ScaledMatrix;

/// An E8M0 scale follows `scale_rounding`; another is the block's largest magnitude over the largest element, rounded
/// to nearest even. Either is kept within its format's positive range. An element is its value over the scale, rounded
/// once and saturated. A block with an infinity or NaN gets a NaN scale and zero elements. Throws Error unless
/// `element` is a signed floating-point format of at most 8 bits, and for options not listed above.
[[nodiscard]] MxMatrix quantize_mx(const MatrixView& source, const Format& element, const MxOptions& options = {},
                                   const Progress& progress = {});

}  // namespace wavemma
