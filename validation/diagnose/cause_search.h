// The whole search for causes: on all of the output, and then part by part.
#pragma once

#include <string>
#include <vector>

#include "wavemma/validation/diagnose/rounds.h"

namespace wavemma::diagnosis {

/// What a search has found, and confirmed on the output.
struct SearchResult : Confirmed {
  std::vector<Cause> parts;  ///< Without a hypothesis: causes that explain all the wrong elements between them.
  /// Empty only if the search met no wrong element, or has a hypothesis.
  std::vector<std::string> observations;

  [[nodiscard]] bool met_errors() const { return !hypothesis && !(parts.empty() && observations.empty()); }
};

[[nodiscard]] SearchResult search_causes(GemmTest& test);

}  // namespace wavemma::diagnosis
