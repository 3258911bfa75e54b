// Finds the options with which `gemm` gives a kernel's bits. The measured order proposes them, and random data decides.
#pragma once

#include "wavemma/validation/probe/sum_order.h"

namespace wavemma::probing {

/// The instruction that the request names, or else all of its target's that read the subject's operands, the likeliest
/// first.
[[nodiscard]] std::vector<Datapath> possible_datapaths(const BlackBox& kernel, const GemmRequest& request);

/// Whether two runs on the same data give the same bits.
[[nodiscard]] bool is_repeatable(Subject& subject);

/// `base` has the scale block and the threads. What is left open, or fits only in part, goes to `observations`.
[[nodiscard]] std::optional<Reproduction> find_reproduction(Subject& subject, std::span<const Datapath> datapaths,
                                                            const std::optional<SumParts>& parts,
                                                            const GemmOptions& base,
                                                            std::vector<std::string>& observations);

}  // namespace wavemma::probing
