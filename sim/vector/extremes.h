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

/// Whether a product may be an infinity or a NaN.
[[nodiscard]] inline bool has_special_products(const TileJob& job, const Extremes& extremes) {
  const Bounds& a = job.a.bounds;
  const Bounds& b = job.b.bounds;
  return !a.finite || !b.finite || (extremes.products_overflow && a.top + b.top > 128);
}

/// Mends the results of the step that starts at product `first`. Both arrays are laid out as the accumulators.
void settle_extremes(const TileJob& job, const Extremes& extremes, int first, const double* before, double* after);

}  // namespace wavemma
