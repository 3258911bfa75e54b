// Integer weights, which a kernel turns into floats before its matrix instruction reads them.
//
//     const Matrix b = dequantize({.values = codes, .scales = scales, .zeros = zero_points}, kF16);
#pragma once

#include "wavemma/sim/gemm/block_scales.h"

namespace wavemma {

/// The scales and the zero points each have a number for every block of the values, as fit_blocks finds them.
struct QuantizedWeights {
  MatrixView values;
  MatrixView scales;  ///< 1 if absent.
  MatrixView zeros;   ///< 0 if absent, which unsigned values do not allow.
  /// The block of the scales, where their shape leaves it open.
  Index block_rows = 0;
  Index block_cols = 0;
};

/// (value - zero) * scale in f32, then rounded to nearest even in `format`. For 16-bit scales and integer zero points
/// the product is exact, so arithmetic in `format` gives the same. Throws Error for a weight beyond its range.
[[nodiscard]] Matrix dequantize(const QuantizedWeights& weights, const Format& format, int threads = 0,
                                Evidence* notes = nullptr);

}  // namespace wavemma
