// A GEMM of kernels/ as a piece of work to time.
#pragma once

#include <functional>

#include "wavemma/validation/gemm_kernels.h"

namespace wavemma::bench {

/// Compiles the kernel now. The work launches it on one thread with the race check off, and throws Error unless the
/// result is that of `gemm`.
[[nodiscard]] std::function<void()> launch_work(const GemmKernel& kernel, const Target& target,
                                                const GemmOperands& operands);

}  // namespace wavemma::bench
