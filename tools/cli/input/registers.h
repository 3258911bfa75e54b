// The operands of `run` and `explain`, given as the wave holds them.
#pragma once

#include "tools/cli/input/operands.h"
#include "wavemma/sim/register_file.h"

namespace wavemma {

struct RegisterArgs {
  bool as_registers = false;  ///< The operands are registers, not matrices.
  std::optional<std::string> assembly;
  std::string dump;
};

/// `--registers`, and `--asm` with `--dump`, which exclude the instruction, the operands and their formats.
Options add_registers(CommandLine& line, RegisterArgs& args, const Options& operands);

/// Each operand is 32-bit words: one for all, one per register, registers x lanes, or lanes x registers. A typed array
/// with a row per lane may also hold the operand's own format. Text is hex.
[[nodiscard]] WaveOperands read_registers(const Operation& operation, const OperandSpecs& specs);

struct LoadedAssembly {
  AssemblyLine line;
  RegisterFile registers;
};

/// The request gives the target, the wave size and the MODE.
[[nodiscard]] LoadedAssembly load_assembly(const GemmRequest& request, const RegisterArgs& args);

}  // namespace wavemma
