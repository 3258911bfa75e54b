// Running a user's kernel on the model and on a GPU, and reporting how they differ.
#pragma once

#include <optional>

#include "tools/cli/input/kernel_request.h"
#include "tools/cli/output/printing.h"
#include "wavemma/validation/device/gpu.h"

namespace wavemma {

struct DeviceKernelSettings {
  GpuChoice gpu;
  std::optional<int> code_object_version;  ///< If absent, one that the runtime loads.
  std::optional<OutputFormat> format;
  bool force = false;  ///< Send the kernel to the GPU even if the model finds an error.
};

/// Saves the GPU's outputs. `choice` may give the wave size.
[[nodiscard]] Exit run_kernel_on_device(KernelRequest request, GemmRequest choice,
                                        const DeviceKernelSettings& settings);

}  // namespace wavemma
