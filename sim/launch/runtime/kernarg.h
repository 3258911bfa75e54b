// What the HIP runtime hands a kernel: its arguments, the implicit ones after them, and the dispatch packet.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "wavemma/sim/launch/launch.h"
#include "wavemma/sim/launch/runtime/program.h"

namespace wavemma {

/// Gives a buffer, which messages call `name`, its address.
using BufferPlacer = std::function<std::uint64_t(const KernelArgument& buffer, const std::string& name)>;

/// Throws Error for the wrong number of arguments, or one that does not fit its parameter.
[[nodiscard]] std::vector<std::byte> kernarg_segment(const Program& program, const LaunchOptions& options,
                                                     std::span<const KernelArgument> arguments,
                                                     const BufferPlacer& place);

[[nodiscard]] std::int64_t implicit_arguments_offset(const Program& program);

[[nodiscard]] std::vector<std::byte> dispatch_packet(const Program& program, const LaunchOptions& options);

/// How many axes the launch uses.
[[nodiscard]] int dimensions_of(const LaunchOptions& options);

}  // namespace wavemma
