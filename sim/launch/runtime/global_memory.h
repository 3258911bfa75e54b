// What all workgroups can address: the arguments, their buffers, and the kernel's variables.
#pragma once

#include <cstddef>
#include <deque>
#include <span>
#include <string>
#include <vector>

#include "wavemma/sim/launch/launch.h"
#include "wavemma/sim/launch/runtime/program.h"

namespace wavemma {

/// What one window of address_map.h holds. An unused one has no name.
struct Buffer {
  std::string name;
  std::span<std::byte> bytes;
  bool read_only = false;
  std::vector<unsigned char> written;  ///< For an output: whether each byte has been.
  int element_bytes = 1;
};

class GlobalMemory {
 public:
  /// Throws Error unless the arguments fit the kernel's parameters.
  GlobalMemory(const Program& program, const LaunchOptions& options, std::span<const KernelArgument> arguments);

  [[nodiscard]] const std::byte* kernarg() const;
  /// Null if there is none.
  [[nodiscard]] Buffer* in_window(std::uint64_t window) {
    return window < windows_.size() && !windows_[window].name.empty() ? &windows_[window] : nullptr;
  }

  [[nodiscard]] std::vector<Finding> unwritten_outputs() const;

 private:
  void add_own(std::size_t window, std::string name, std::vector<std::byte> bytes, bool read_only);

  std::vector<Buffer> windows_;
  std::deque<std::vector<std::byte>> owned_;
};

}  // namespace wavemma
