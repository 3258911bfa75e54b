// Checking a hypothesis against every element of the output, with one GEMM.
#pragma once

#include "wavemma/validation/diagnose/search.h"

namespace wavemma::diagnosis {

/// The side of the part of a large output that is looked at before all of it.
inline constexpr Index kCorner = 512;

struct Confirmation {
  Matrix predicted;     ///< As Replay::run gives it, so in D's order if the dataflow moves no output.
  ElementMask unequal;  ///< In their bits.
  ElementMask wrong;    ///< Further off than rounding can explain.
};

[[nodiscard]] Confirmation confirm(const GemmTest& test, const Hypothesis& hypothesis, const Grid& grid);
/// On the test's scope.
[[nodiscard]] Confirmation confirm(const GemmTest& test, const Hypothesis& hypothesis);

/// The user's GEMM as it was given.
[[nodiscard]] Hypothesis plain_hypothesis(const GemmTest& test);

}  // namespace wavemma::diagnosis
