// Why a GPU's results may differ from the model's although neither is broken.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "wavemma/validation/device/kernel_check.h"

namespace wavemma {

struct PossibleCause {
  std::string_view name;  ///< docs/device.md lists them.
  std::string explanation;
};

/// What the kernel has or did that could make a difference. None is traced to the elements that differ, so none is
/// proven. Empty if no buffer differs.
[[nodiscard]] std::vector<PossibleCause> possible_causes(const Kernel& kernel, const LaunchOptions& options,
                                                         const LaunchReport& report,
                                                         std::span<const BufferComparison> buffers);

}  // namespace wavemma
