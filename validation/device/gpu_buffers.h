// The buffers of one launch, in a GPU's memory.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "wavemma/sim/launch/kernel_argument.h"
#include "wavemma/validation/device/hip_runtime.h"

namespace wavemma {

class GpuBuffers {
 public:
  explicit GpuBuffers(const HipRuntime& hip) : hip_(hip) {}
  GpuBuffers(const GpuBuffers&) = delete;
  GpuBuffers& operator=(const GpuBuffers&) = delete;
  /// Something is left only while another failure is being reported.
  ~GpuBuffers();

  /// Buffers that overlap share an allocation, as they do on the model.
  void upload(std::span<const KernelArgument> arguments);
  [[nodiscard]] std::uint64_t address_of(const KernelArgument& buffer) const;
  /// Copies back all but the inputs.
  void download(std::span<const KernelArgument> arguments) const;
  void free();

 private:
  struct Copy {
    std::span<std::byte> host;
    void* device = nullptr;
  };

  [[nodiscard]] std::byte* on_device(const KernelArgument& buffer) const;

  const HipRuntime& hip_;
  std::vector<Copy> copies_;  ///< By the host's address.
};

}  // namespace wavemma
