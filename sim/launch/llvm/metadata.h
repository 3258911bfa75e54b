// The MessagePack note that describes a code object's kernels: "Code Object V3 and Above Metadata" in AMDGPUUsage.
#pragma once

#include <span>
#include <string_view>

#include "wavemma/sim/launch/object/code_object.h"

namespace wavemma {

/// Completes those of the kernels that the note describes. Throws Error if it is corrupt.
void apply_metadata(std::string_view note, std::span<KernelInfo> kernels);

}  // namespace wavemma
