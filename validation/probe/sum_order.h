// Measures the order of summation.
//
// An output has three products: H, -H, and one that is 2^28 times smaller. The small one is lost if it is added to
// either of the others before these cancel, and survives otherwise. With H at a fixed k, that tells which of two other
// k joins its sum first, so all k can be sorted. Those that tie are one step, or a sum of their own.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "wavemma/validation/probe/subject.h"

namespace wavemma::probing {

/// Up to `step_length` products that tie are taken for one step; more only if they show no order among themselves.
/// Nothing if neither the values nor their scales have the range.
[[nodiscard]] std::optional<SumTree> measure_order(Subject& subject, int step_length);

/// Steps that follow each other in one accumulator, each with its k in ascending order.
using StepChain = std::vector<std::vector<Index>>;

/// A tree as the parts of a split K.
struct SumParts {
  std::vector<StepChain> chains;  ///< By their lowest k.
  /// The order in which they are added, if that is one at a time.
  std::optional<std::vector<Index>> reduction;
};
[[nodiscard]] SumParts parts_of(const SumTree& tree);

/// A chain's k, in ascending order.
[[nodiscard]] std::vector<Index> ks_of(const StepChain& chain);

[[nodiscard]] std::vector<std::string> describe_order(const SumParts& parts);

}  // namespace wavemma::probing
