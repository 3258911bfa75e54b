// The operands of `run --registers`, given as the wave holds them.
#pragma once

#include "tools/cli/arguments.h"
#include "wavemma/layouts/registers.h"

namespace wavemma {

/// Each operand is 32-bit words: one for all, one per register, registers x lanes, or lanes x registers. A typed array
/// with a row per lane may also hold the operand's own format. Text is hex.
[[nodiscard]] WaveOperands load_registers(const Arguments& arguments, const Operation& operation);

}  // namespace wavemma
