// The search for models that reproduce some outputs.
//
// Every combination of step length, grouping and alignment widths is tried, since a wrong one usually fails on its
// first output. That leaves three details of the aligned algorithm, which would multiply the count by thousands; a
// descent on the distance from the outputs finds them.
#pragma once

#include <span>
#include <vector>

#include "wavemma/validation/fit/observation.h"

namespace wavemma {

struct Candidates {
  /// Models that reproduce every output: the simplest first, and then enough others to show each value that a
  /// parameter was found to take. Empty if none does.
  std::vector<Arithmetic> fitting;
  Arithmetic nearest;  ///< The first of those, or else the model that came closest.
  /// False if no rule gives the bits of the recorded NaNs, so that they are reproduced only as NaNs.
  bool nan_bits_match = true;
};

/// The observations must be of one kind of instruction, and there must be some.
[[nodiscard]] Candidates search_models(std::span<const Observation> observations);

}  // namespace wavemma
