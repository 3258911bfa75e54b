// Memory of every kind, which kernels see at the host's addresses.
#pragma once

#include "tools/hip/runtime/runtime.h"

namespace wavemma::hip {

/// `kind` gives the type, the flags and the pool. `origin` names the call, for findings. Null for no bytes.
[[nodiscard]] void* allocate(Runtime& runtime, std::size_t bytes, Allocation kind, std::string_view origin);
/// Frees the allocation, or ends the registration, that starts here.
void release(Runtime& runtime, const void* start);

/// The one that holds this byte. A module's variables count as device memory.
[[nodiscard]] std::optional<Allocation> allocation_at(Runtime& runtime, const void* pointer);

[[nodiscard]] inline std::size_t memory_bytes(const Card& card) { return std::size_t{1} * card.memory_gib << 30; }

}  // namespace wavemma::hip
