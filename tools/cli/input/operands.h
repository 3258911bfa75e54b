// Operands from the command line, in files or inline text: matrices, or the registers of a wave.
#pragma once

#include <map>
#include <string>

#include "tools/cli/input/options.h"
#include "wavemma/io/operands/wave_tensors.h"
#include "wavemma/sim/register_file.h"
#include "wavemma/validation/problem/posing.h"

namespace wavemma {

/// The file or the text of each operand, if it was given.
using OperandSpecs = std::map<Operand, std::optional<std::string>>;

/// `--a`, `--b`, `--c`, `--index`, `--scale-a`, `--scale-b` and `--zero-b`, in a section of the help.
Options add_operands(CommandLine& line, OperandSpecs& specs);

/// `--scale-a` for Operand::kScaleA.
[[nodiscard]] std::string flag_of(Operand operand);

/// Text is rounded straight to the operand's format, if the request settles that. Throws Error without A or B.
[[nodiscard]] GivenOperands read_operands(const GemmRequest& request, const OperandSpecs& specs);

/// pack_matrices, with errors that name the operands' files.
[[nodiscard]] PackedMatrices pack_operands(const ConvertedOperands& operands, const OperandSpecs& specs);

/// Throws Error, which names the operands' files, unless their shapes and codes make a GEMM.
void check_operands(const GemmProblem& problem, const OperandSpecs& specs);

/// Reads the operands, poses the GEMM and checks it.
[[nodiscard]] GemmProblem read_problem(const GemmRequest& request, const OperandSpecs& specs);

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
