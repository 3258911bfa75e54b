#include "tools/hip/runtime/allocations.h"

#include <fmt/core.h>

namespace wavemma::hip {

void* allocate(Runtime& runtime, std::size_t bytes, Allocation kind, std::string_view origin) {
  if (bytes == 0) return nullptr;
  const bool is_on_device = kind.type == hipMemoryTypeDevice;
  std::size_t& used = runtime.device().used_bytes;
  if (is_on_device) require(bytes <= memory_bytes(runtime.card()) - used, hipErrorOutOfMemory);
  kind.device = this_thread().device;
  kind.number = kind.is_variable ? 0 : ++runtime.last_number;
  kind.bytes = runtime.memory.allocate(
      bytes, kind.is_variable ? std::string(origin) : fmt::format("allocation {} ({})", kind.number, origin));
  if (is_on_device) used += bytes;
  runtime.allocations[kind.bytes.data()] = kind;
  return kind.bytes.data();
}

void release(Runtime& runtime, const void* start) {
  const auto entry = runtime.allocations.extract(start);
  require(!entry.empty());
  const Allocation& allocation = entry.mapped();
  if (allocation.type == hipMemoryTypeDevice) runtime.device(allocation.device).used_bytes -= allocation.bytes.size();
  if (allocation.pool != nullptr)
    runtime.pools[allocation.pool].attributes[hipMemPoolAttrUsedMemCurrent] -= allocation.bytes.size();
  runtime.memory.release(start);
}

std::optional<Allocation> allocation_at(Runtime& runtime, const void* pointer) {
  const std::span<std::byte> bytes = runtime.memory.memory_at(pointer);
  if (bytes.empty()) return std::nullopt;
  const auto found = runtime.allocations.find(bytes.data());
  return found != runtime.allocations.end() ? found->second
                                            : Allocation{.bytes = bytes, .device = this_thread().device};
}

}  // namespace wavemma::hip
