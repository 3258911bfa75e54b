// A right kernel of variants/ may lose more than the search allows, and that would hide any mistake in it. So a search
// that has failed is repeated with a wider tolerance.
#pragma once

#include <optional>
#include <string>

#include "wavemma/validation/diagnose/cause_search.h"

namespace wavemma::diagnosis {

struct CoarseRounding {
  double error = 0;  ///< Relative to the sums.
  std::string text;
};

/// Nothing if no variant applies, or a second search is not worth its time.
[[nodiscard]] std::optional<CoarseRounding> coarse_rounding_of(const GemmTest& test);

/// A mistake in all of the output.
[[nodiscard]] std::optional<SearchResult> mistake_beneath(GemmTest& test, const CoarseRounding& rounding);

/// For a result without causes: those of the parts, or else a remark if the errors are no more than such rounding.
void add_parts_beneath(GemmTest& test, const CoarseRounding& rounding, SearchResult& result);

}  // namespace wavemma::diagnosis
