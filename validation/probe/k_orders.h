// From the measured steps of a chain to the order in which an instruction is fed.
#pragma once

#include "wavemma/validation/probe/sum_order.h"

namespace wavemma::probing {

/// Whether a chain that repeats this permutation adds the same k in each step.
[[nodiscard]] bool gives_steps(std::span<const Index> permutation, const StepChain& chain);

/// The shortest permutation of whole instructions that does, with each step's k in ascending order.
[[nodiscard]] std::vector<Index> permutation_for(const StepChain& chain, Index instruction_k);

/// Some steps first add their products in groups, which the order of the steps does not show. This runs each step of
/// the permutation alone on random data, and swaps its k until the model agrees. Nothing if it never does.
[[nodiscard]] std::optional<std::vector<Index>> regrouped(Subject& subject, const Datapath& datapath,
                                                          const StepChain& chain);

}  // namespace wavemma::probing
