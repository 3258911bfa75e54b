// From what the search found to what is reported. Nothing is called right, and no cause is named, without evidence.
#pragma once

#include <optional>

#include "wavemma/validation/diagnose/cause_search.h"

namespace wavemma::diagnosis {

/// The options with which `gemm` follows the summation; none if it cannot.
[[nodiscard]] std::vector<Setting> gemm_options_for(const GemmTest& test, const Summation& summation);

/// For an output that has the bits of a legal summation of the user's GEMM. To name that takes a search for its rivals.
[[nodiscard]] Diagnosis legal_diagnosis(const GemmTest& test, const Summation& summation, bool name_it);

/// For an output that is within rounding, and differs from the model's in `differing` elements: a mistake that is
/// smaller than the tolerance, but gives every bit.
[[nodiscard]] std::optional<Diagnosis> hidden_mistake(GemmTest& test, Index differing);

/// Nothing if the output is wrong, and the search was satisfied only because its values look narrower than its type.
[[nodiscard]] std::optional<Diagnosis> judge(GemmTest& test, const SearchResult& searched);

}  // namespace wavemma::diagnosis
