// A simulated GPU whose memory outlives a launch.
//
//     Device device;
//     const std::span<std::byte> sums = device.allocate(4096);
//     device.map(std::as_writable_bytes(std::span(values)));
//     device.launch(kernel, {.grid = {4}, .block = {256}}, {pointer_argument(values.data()),
//     pointer_argument(sums.data())});
#pragma once

#include "wavemma/sim/launch/launch.h"

namespace wavemma {

/// Kernels see all its memory at the host's addresses, so pointers may be stored in it, and point anywhere within it.
/// For one thread at a time.
class Device {
 public:
  Device();
  Device(Device&&) noexcept;
  Device& operator=(Device&&) noexcept;
  ~Device();

  /// Zeros, aligned to a page, with a gap after them in which an overrun is noticed. `name` is for findings. Throws
  /// std::bad_alloc.
  [[nodiscard]] std::span<std::byte> allocate(std::size_t bytes, std::string name = {});
  /// Lets kernels use the caller's memory until it is released. Throws Error if it overlaps what the device has.
  void map(std::span<std::byte> memory, std::string name = {}, bool read_only = false);
  /// Frees an allocation, or ends a mapping. Returns false if none starts there. The latest freed addresses are not
  /// given out again, so that a stale pointer is a finding.
  bool release(const void* start);
  /// The allocation, mapping or module's segment that holds this byte; empty if there is none.
  [[nodiscard]] std::span<std::byte> memory_at(const void* address) const;
  /// Whether this byte is in one of the latest allocations to be freed.
  [[nodiscard]] bool was_freed(const void* address) const;

  /// A variable of a module, by its mangled or demangled name; empty if there is none. The device loads a module when
  /// it first needs it.
  [[nodiscard]] std::span<std::byte> variable(const KernelModule& module, std::string_view name);
  void unload(const KernelModule& module);

  /// As Kernel::launch. A buffer argument that the device does not have is added for this launch.
  [[nodiscard]] LaunchReport launch(const Kernel& kernel, const LaunchOptions& options,
                                    const std::vector<KernelArgument>& arguments);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace wavemma
