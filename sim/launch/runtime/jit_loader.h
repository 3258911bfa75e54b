#pragma once

#include "wavemma/sim/launch/jit/jit.h"

namespace wavemma {

/// Loads the optional module on first use: the file that WAVEMMA_JIT_MODULE names, or else the first that loads from
/// beside the program, the run path, the build or the installation. Throws MissingPart if there is none.
[[nodiscard]] const Jit& load_jit();

}  // namespace wavemma
