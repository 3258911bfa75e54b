// How far a result can lie from the exact one. docs/compare.md derives it; the names are those used there.
#pragma once

#include "wavemma/sim/gemm/gemm.h"

namespace wavemma {

/// What the bound needs to know about one output.
struct OutputSums {
  double exact = 0;
  /// S: the sum of the terms' magnitudes, with each subnormal factor raised to the smallest normal number.
  double magnitudes = 0;
  /// F: the sum of the magnitudes of the terms that the model may flush.
  double flushable = 0;
};

class ErrorBound {
 public:
  /// For a GEMM with this K.
  ErrorBound(const Datapath& datapath, Index k, const GemmOptions& options);

  /// Whether the model reads this input as zero although it is not.
  [[nodiscard]] bool flushes(const Number& input) const;
  [[nodiscard]] bool flushes_anything() const { return flushed_exponent_.has_value(); }

  /// Infinite if the sums are not finite or may overflow.
  [[nodiscard]] double operator()(const OutputSums& sums) const;

 private:
  std::optional<int> flushed_exponent_;  ///< Subnormals of this nominal exponent or less are flushed.
  double relative_ = 0;
  double absolute_ = 0;
  double largest_magnitudes_ = 0;  ///< The S at which the accumulator may overflow.
  double output_relative_ = 0;
  double output_absolute_ = 0;
  const Format* output_;
};

}  // namespace wavemma
