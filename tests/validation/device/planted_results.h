// Makes the stand-in runtime disagree with the model, as a real GPU might.
//
//   STAND_IN_FLIP        flips this bit of every kernel's last buffer; STAND_IN_FLIP_ONCE, of the first kernel's only
//   STAND_IN_ARITHMETIC  computes a probe's D again with this model, in the default MODE
#pragma once

#include <span>

#include "wavemma/sim/launch/launch.h"

namespace wavemma {

/// For after a launch. The buffers are those of the kernel's pointer parameters, in order.
void plant_results(const Kernel& kernel, std::span<const std::span<std::byte>> buffers);

}  // namespace wavemma
