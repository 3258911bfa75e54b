// A kernel's file, in whichever language.
#pragma once

#include "wavemma/sim/launch/compiler/compiler.h"

namespace wavemma {

/// Reads the file, or standard input for `-`, unless the source has a text, and compiles it. Machine code is known by
/// its content, as is whatever is named `-`. Any other file's name must say its language, or Error is thrown.
[[nodiscard]] CompiledCode load_kernel_file(const HipSource& source, const HipOptions& options);

}  // namespace wavemma
