// Many products of one shape.
#pragma once

#include <span>

#include "wavemma/sim/gemm/gemm.h"

namespace wavemma {

/// gemm for each entry, with their D stacked by rows. Threads are shared out over the batch. Throws Error for an empty
/// batch, or if the entries' operands differ in shape or format.
[[nodiscard]] GemmResult gemm_batch(const Datapath& datapath, std::span<const GemmOperands> batch,
                                    const GemmOptions& options = {});

}  // namespace wavemma
