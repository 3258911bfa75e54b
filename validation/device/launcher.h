// One code object's kernels, wherever they run.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "wavemma/sim/launch/kernel_argument.h"
#include "wavemma/sim/launch/report.h"

namespace wavemma {

/// Runs a kernel to its end, and leaves its results in the arguments' buffers. Throws Error if it cannot.
using Launcher = std::function<void(const std::string& kernel, const Dim3& grid, const Dim3& block,
                                    const std::vector<KernelArgument>& arguments)>;

/// What outputs start as. It makes no NaN in any format, so an output that a kernel skips cannot pass for one.
inline constexpr std::byte kUnwrittenByte{0x5a};

}  // namespace wavemma
