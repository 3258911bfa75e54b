#pragma once

#include <memory>

#include "wavemma/sim/gemm/gemm.h"
#include "wavemma/sim/gemm/gpu/queue.h"

namespace wavemma::gpu {

/// Loads the device's module. Throws MissingPart without that, or without a GPU.
[[nodiscard]] std::unique_ptr<Queue> open_queue(GemmDevice device, void* stream);

}  // namespace wavemma::gpu
