// Which split of K the output's bits point to, going by parts that are summed in f64.
#pragma once

#include <span>
#include <vector>

#include "wavemma/validation/diagnose/variants/part_sum.h"

namespace wavemma::diagnosis {

/// The lengths of chunks: those of parts that are each one run of whole blocks, and then those of a block each. No part
/// is empty.
[[nodiscard]] std::vector<Index> turns_for(const GemmTest& test, int parts);

/// Where a kernel may add C: one place, if there is none.
[[nodiscard]] std::vector<CPlace> places_of_c(const GemmTest& test);

/// The split into 16-bit parts under which these elements are likeliest. If it is atomic, those that few elements
/// tell from it follow. Empty if none is likely.
[[nodiscard]] std::vector<KSplit> likeliest_splits(const GemmTest& test, const OpenChoices& open,
                                                   std::span<const Cell> cells);

}  // namespace wavemma::diagnosis
