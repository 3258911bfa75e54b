// How much of a kernel the card would hold at once.
#pragma once

#include "wavemma/isa/targets/card.h"
#include "wavemma/sim/launch/launch.h"

namespace wavemma::hip {

inline constexpr int kLargestBlock = 1024;

[[nodiscard]] int largest_block(const Kernel& kernel);
[[nodiscard]] std::size_t most_dynamic_lds(const Kernel& kernel);

/// Workgroups of `block` work-items on one multiprocessor, as its waves, VGPRs and LDS allow.
[[nodiscard]] int resident_workgroups(const Kernel& kernel, int block, std::size_t lds);

}  // namespace wavemma::hip
