// Overflow, infinities and NaNs in the general kernels: the vector twin of arithmetic/special_values.cpp.
//
// A kernel computes each step as if everything were finite and in range. Where that may not hold, this pass follows.
#pragma once

#include "wavemma/sim/vector/kernels.h"

namespace wavemma {

struct Extremes {
  PanelForm form = PanelForm::kWide;
  const Format* rounded = &kF32;   ///< What steps round to. If that is not D's format, they then truncate to bf16.
  bool products_overflow = false;  ///< As in AlignedStep.
};

[[nodiscard]] inline bool products_may_overflow(const TileJob& job, const Extremes& extremes) {
  return extremes.products_overflow && job.a.bounds.top + job.b.bounds.top > 128;
}

/// Whether a product may be an infinity or a NaN.
[[nodiscard]] inline bool has_special_products(const TileJob& job, const Extremes& extremes) {
  return !job.a.bounds.finite || !job.b.bounds.finite || products_may_overflow(job, extremes);
}

/// Mends the results of the step that starts at product `first`. Both arrays are laid out as the accumulators.
void settle_extremes(const TileJob& job, const Extremes& extremes, int first, const double* before, double* after);

}  // namespace wavemma
