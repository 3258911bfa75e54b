// Where a step algorithm loses bits, besides its last rounding.
#pragma once

#include <optional>

#include "wavemma/sim/datapath.h"

namespace wavemma {

struct StepLosses {
  /// Products are cut on a grid that lies this many bits below the largest in their group.
  std::optional<int> product_bits;
  int groups = 1;  ///< In a step.
  /// Group sums and the accumulator are cut this many bits below the step's largest product.
  std::optional<int> merge_bits;
  /// Terms are cut on a grid that lies this many bits below the running sum's leading one.
  std::optional<int> running_bits;
  std::optional<int> flushed_exponent;  ///< Subnormal inputs of this exponent or less are read as zero.
  bool complements = false;             ///< Even a sum that the accumulator could hold comes out inexact.
  bool truncates_bf16 = false;
};

[[nodiscard]] StepLosses losses_of(const Arithmetic& model);

/// Whether the datapath reads the subnormal inputs of this format as zero.
[[nodiscard]] bool flushes_subnormals(const Datapath& datapath, const Format& input);

}  // namespace wavemma
