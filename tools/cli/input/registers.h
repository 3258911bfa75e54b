// The operands of `run` and `explain`, given as the wave holds them.
#pragma once

#include <vector>

#include "tools/cli/usage/command.h"
#include "wavemma/sim/register_file.h"

namespace wavemma {

/// `--registers`, `--asm` and `--dump`.
[[nodiscard]] std::vector<Option> wave_input_options();

/// Each operand is 32-bit words: one for all, one per register, registers x lanes, or lanes x registers. A typed array
/// with a row per lane may also hold the operand's own format. Text is hex.
[[nodiscard]] WaveOperands load_registers(const Arguments& arguments, const Operation& operation);

/// Whether `--asm` was given. Throws Error if only one of it and `--dump` was.
[[nodiscard]] bool gives_assembly(const Arguments& arguments);

struct LoadedAssembly {
  AssemblyLine line;
  RegisterFile registers;
};

/// From `--asm`, `--dump`, `--target`, `--wave` and `--mode`.
[[nodiscard]] LoadedAssembly load_assembly(const Arguments& arguments);

}  // namespace wavemma
