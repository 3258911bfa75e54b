// What every quantizer with scales does: it finds a block's largest magnitude, makes a scale of that, and divides.
#pragma once

#include "wavemma/sim/mx.h"

namespace wavemma {

struct BlockRule {
  const Format* element = nullptr;
  const Format* scale = nullptr;  ///< With kF32 the quotients are rounded to f32 first. Otherwise they count as exact.
  Index rows = 1;                 ///< Of a block. The last ones may be smaller.
  Index cols = 1;
  double largest = 0;  ///< What a block's largest magnitude is scaled to, unless the scale is E8M0.
  ScaleRounding scale_rounding = ScaleRounding::kFloor;
  Rounding rounding = Rounding::kNearestEven;
  int threads = 0;
};

/// mx.h and float_scaled.h have the rules.
[[nodiscard]] ScaledMatrix quantize_blocks(const MatrixView& source, BlockRule rule, const Progress& progress);

}  // namespace wavemma
