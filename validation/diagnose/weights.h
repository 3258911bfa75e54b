// Quantized weights as a kernel loads them, before they become B.
#pragma once

#include <functional>
#include <optional>

#include "wavemma/validation/diagnose/gemm_test.h"

namespace wavemma::diagnosis {

/// A number for each block of the weights.
struct BlockLoader {
  Loader numbers;
  Coord block;

  [[nodiscard]] double at(Coord weight) const { return numbers.value({weight.x / block.x, weight.q / block.q}); }
};

struct WeightLoaders {
  Loader codes;
  BlockLoader scales;
  BlockLoader zeros;

  /// Absent scales are 1, and absent zero points 0.
  explicit WeightLoaders(const QuantizedWeights& weights);

  /// `formula(code, zero, scale)`, rounded to f32 and then to this format.
  [[nodiscard]] Loader dequantized(const Format& format,
                                   const std::function<double(double, double, double)>& formula = {}) const;
};

/// The weights as whole numbers, with their scales applied to the sums. Nothing if there are no such scales, or A's
/// have other blocks.
[[nodiscard]] std::optional<Dataflow> with_scales_on_sums(const GemmTest& test);

}  // namespace wavemma::diagnosis
