// From what the search found to what is reported. Nothing is called right, and no cause is named, without evidence.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "wavemma/validation/diagnose/confirmation.h"

namespace wavemma::diagnosis {

/// What a search has found, and confirmed on the output.
struct SearchResult {
  std::optional<Hypothesis> hypothesis;  ///< The best. Nothing if none fits.
  std::vector<Hypothesis> others;        ///< Those that fit the sample.
  std::vector<std::string> pattern;      ///< Without a hypothesis: the errors that the search met, if it met any.
};

/// For an output that has the bits of a legal summation of the user's GEMM. To name that takes a search for its rivals.
[[nodiscard]] Diagnosis legal_diagnosis(const GemmTest& test, const Summation& summation, bool name_it);

/// For an output that is within rounding, and differs from the model's in `differing` elements: a mistake that is
/// smaller than the tolerance, but gives every bit.
[[nodiscard]] std::optional<Diagnosis> hidden_mistake(GemmTest& test, Index differing);

/// Nothing if the output is wrong, and the search was satisfied only because its values look narrower than its type.
[[nodiscard]] std::optional<Diagnosis> judge(GemmTest& test, const SearchResult& searched);

}  // namespace wavemma::diagnosis
