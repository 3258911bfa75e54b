#include "wavemma/validation/reference/step_losses.h"

#include <algorithm>
#include <limits>
#include <variant>

namespace wavemma {
namespace {

// One overload for each algorithm, so that a new one does not compile until it is described here.

StepLosses step_losses(const ExactStep& /*step*/) { return {}; }
StepLosses step_losses(const IntegerStep& /*step*/) { return {}; }
StepLosses step_losses(const FlushedTreeStep& /*step*/) {
  return {.flushed_exponent = std::numeric_limits<int>::max()};
}
StepLosses step_losses(const AlignedStep& step) {
  return {.product_bits = step.product_bits,
          .groups = step.groups,
          .merge_bits = std::min(step.merge_bits, step.accumulator_cutoff.value_or(step.merge_bits)),
          .running_bits = step.sum_bits};
}
StepLosses step_losses(const FlooredStep& step) {
  return {.product_bits = step.product_bits,
          .groups = step.groups,
          .merge_bits = step.product_bits,
          .running_bits = step.accumulator_bits,
          .truncates_bf16 = true};
}
StepLosses step_losses(const OnesComplementStep& step) {
  return {.product_bits = step.product_bits,
          .merge_bits = step.product_bits,
          .running_bits = step.accumulator_bits,
          .flushed_exponent = kF32.min_exponent(),
          .complements = true,
          .truncates_bf16 = true};
}

}  // namespace

StepLosses losses_of(const Arithmetic& model) {
  return std::visit([](const auto& step) { return step_losses(step); }, model.algorithm);
}

bool flushes_subnormals(const Datapath& datapath, const Format& input) {
  if (datapath.operation.flush_denormals) return true;
  const std::optional<int> exponent = losses_of(datapath.arithmetic).flushed_exponent;
  return !input.is_integer() && exponent && input.min_exponent() <= *exponent;
}

}  // namespace wavemma
