// Block-scaled (MX) matrices: each block of consecutive k shares one scale. See docs/quantize.md.
#pragma once

#include "wavemma/sim/convert.h"

namespace wavemma {

enum class BlockAxis {
  kAlongRows,     ///< For A: M x K values have M x ceil(K / block) scales.
  kAlongColumns,  ///< For B: K x N values have ceil(K / block) x N scales.
};

struct MxOptions {
  const Format* scale = &kE8m0;  ///< Or kE4m3Fn or kE5m3.
  int block = 32;                ///< Or 16. The last block may be shorter.
  BlockAxis axis = BlockAxis::kAlongRows;
  Rounding rounding = Rounding::kNearestEven;  ///< Of the elements.
  int threads = 0;                             ///< 0 for one per CPU.
};

struct MxMatrix {
  Matrix values;
  Matrix scales;
  Losses losses;  ///< Of element times scale, against the source.
};

/// With m the block's largest magnitude, an E8M0 scale is 2^(floor(log2 m) - the element's largest exponent), as the
/// OCP MX specification has it; another scale is m over the largest element, rounded to nearest even. Either is kept
/// within its format's positive range. An element is its value over the scale, rounded once and saturated. A block with
/// an infinity or NaN gets a NaN scale and zero elements.
/// Throws Error unless `element` is a signed floating-point format of at most 8 bits, and for options not listed above.
[[nodiscard]] MxMatrix quantize_mx(const MatrixView& source, const Format& element, const MxOptions& options = {},
                                   const Progress& progress = {});

}  // namespace wavemma
