#pragma once

#include "wavemma/sim/launch/jit/jit.h"

namespace wavemma {

/// Loads the optional module on first use: the file that WAVEMMA_JIT_MODULE names, or else the one beside the program,
/// or the one that was built with this library. Throws MissingPart if there is none.
[[nodiscard]] const Jit& load_jit();

}  // namespace wavemma
