// The types within kernels' parameters, which IR has and a code object lacks.
#pragma once

#include <span>
#include <string_view>

#include "wavemma/sim/launch/object/code_object.h"

namespace wavemma {

/// `ir` is text or bitcode. A kernel gets no fields if the IR cannot be read, or if its sizes are not the metadata's.
void add_parameter_fields(std::string_view ir, std::span<KernelInfo> kernels);

}  // namespace wavemma
