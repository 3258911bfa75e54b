// A kernel's arguments as bytes, for the model and for a GPU alike.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "wavemma/sim/launch/kernel_argument.h"
#include "wavemma/sim/launch/object/code_object.h"

namespace wavemma {

/// Whether the runtime fills it in.
[[nodiscard]] inline bool is_hidden(const KernelParameter& parameter) { return parameter.kind.starts_with("hidden_"); }

struct NamedBuffer {
  const KernelArgument* argument;
  std::string name;    ///< Such as `argument 3 (d.npy)`.
  std::size_t number;  ///< Among the buffers.
};

/// Those within structs too.
[[nodiscard]] std::vector<NamedBuffer> buffers_in(std::span<const KernelArgument> arguments);

/// The kernarg segment up to its hidden part. `declared_bytes` is the descriptor's size for it, which counts where
/// there is no metadata. Throws Error for the wrong number of arguments, or one that does not fit its parameter.
[[nodiscard]] std::vector<std::byte> explicit_arguments(
    const KernelInfo& kernel, std::int64_t declared_bytes, std::span<const KernelArgument> arguments,
    const std::function<std::uint64_t(const KernelArgument&)>& address_of);

}  // namespace wavemma
