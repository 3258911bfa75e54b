// Overflow, infinities and NaNs in the general kernels: the vector twin of arithmetic/special_values.cpp.
//
// A kernel computes each step as if everything were finite and in range. Where that may not hold, this pass follows.
#pragma once

#include "wavemma/sim/vector/kernels.h"

namespace wavemma {

struct Extremes {
  PanelForm form = PanelForm::kWide;
  const Format* rounded = &kF32;   ///< The format that steps round to.
  bool products_overflow = false;  ///< As in AlignedStep.
};

/// Whether the pass is needed whatever the accumulators hold.
[[nodiscard]] bool has_extremes(const TileJob& job, const Extremes& extremes);

/// Mends the results of the step that starts at product `first`. Both arrays are laid out as the accumulators.
void settle_extremes(const TileJob& job, const Extremes& extremes, int first, const double* before, double* after);

}  // namespace wavemma
