// Operands from the command line: read from files or inline text, and posed as a GEMM.
#pragma once

#include <map>
#include <string>

#include "tools/cli/input/options.h"
#include "wavemma/io/operands/wave_tensors.h"
#include "wavemma/validation/problem/posing.h"

namespace wavemma {

/// The file or the text of each operand, if it was given.
using OperandSpecs = std::map<Operand, std::optional<std::string>>;

/// `--a`, `--b`, `--c`, `--index`, `--scale-a` and `--scale-b`, in a section of the help.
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

}  // namespace wavemma
