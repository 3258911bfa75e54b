#pragma once

#include "wavemma/isa/target.h"

namespace wavemma {

/// Throws Error unless the catalogue has instructions for the target in waves of this size.
void check_wave_size(const Target& target, int wave);

}  // namespace wavemma
