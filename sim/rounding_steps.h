// Which elements of A and B meet in which rounding step of one output, whatever their values.
#pragma once

#include <vector>

#include "wavemma/sim/datapath.h"

namespace wavemma {

/// Where the factors of one product come from.
struct ProductSource {
  int a_col = 0;  ///< Also the column of a sparse A's index.
  int b_row = 0;
  int b_choices = 1;  ///< For a sparse A, the index chooses among this many rows, from `b_row` on.
  int k_block = 0;    ///< Whose scales apply, if the instruction has any.
};

struct RoundingStep {
  int chain = 0;  ///< A VDMFMA runs two chains of steps, and adds their results.
  std::vector<ProductSource> products;
};

/// Chain after chain, each in the order that it runs.
[[nodiscard]] std::vector<RoundingStep> rounding_steps(const Datapath& datapath);

}  // namespace wavemma
