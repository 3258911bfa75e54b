// Checking a hypothesis against every element of the output, with one GEMM.
#pragma once

#include <limits>

#include "wavemma/validation/diagnose/search.h"

namespace wavemma::diagnosis {

/// The side of the part of a large output that is looked at before all of it.
inline constexpr Index kCorner = 512;

struct Confirmation {
  Matrix predicted;     ///< As Replay::run gives it, so in D's order if the dataflow moves no output.
  ElementMask unequal;  ///< In their bits.
  ElementMask wrong;    ///< Further off than rounding can explain.
};

/// On all of D, or on as many of its first rows and columns as `most_lines`.
[[nodiscard]] Confirmation confirm(const GemmTest& test, const Hypothesis& hypothesis,
                                   Index most_lines = std::numeric_limits<Index>::max());

}  // namespace wavemma::diagnosis
