// Checking an account against every element of the output, with one GEMM.
#pragma once

#include <limits>

#include "wavemma/validation/diagnose/search.h"

namespace wavemma::diagnosis {

/// The side of the part of a large output that is looked at before all of it.
inline constexpr Index kCorner = 512;

struct Confirmation {
  Matrix predicted;  ///< As Replay::run gives it, so in D's order if the story moves no output.
  Marks unequal;     ///< In their bits.
  Marks wrong;       ///< Further off than rounding can explain.
};

/// On all of D, or on as many of its first rows and columns as `most_lines`.
[[nodiscard]] Confirmation confirm(const Scene& scene, const Account& account,
                                   Index most_lines = std::numeric_limits<Index>::max());

}  // namespace wavemma::diagnosis
