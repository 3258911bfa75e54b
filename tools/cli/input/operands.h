// Operands from the command line: read from files or inline text, and converted to the instruction's formats.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "tools/cli/usage/command.h"
#include "wavemma/io/operands/operand_tensors.h"
#include "wavemma/io/operands/wave_tensors.h"
#include "wavemma/sim/gemm/gemm.h"
#include "wavemma/support/error.h"

namespace wavemma {

inline constexpr std::array kInputOperands{Operand::kA,     Operand::kB,      Operand::kC,
                                           Operand::kIndex, Operand::kScaleA, Operand::kScaleB};

/// `--a`, `--b`, `--c`, `--index`, `--scale-a` and `--scale-b`.
[[nodiscard]] std::vector<Option> operand_options();
/// `--a-format`, `--b-format`, `--scale-a-format` and `--scale-b-format`.
[[nodiscard]] std::vector<Option> operand_format_options();

/// The option that gives an operand: `--scale-a` for Operand::kScaleA.
[[nodiscard]] std::string option_for(Operand operand);

/// The operation with the formats that operand_format_options choose.
[[nodiscard]] Operation with_format_options(const Arguments& arguments, const Operation& operation,
                                            bool swap_operands = false);

struct LoadedOperands : OperandTensors {
  Operation operation;  ///< With the formats that the options and the tensors' types chose.
};

/// Reads and converts the operands that were given; their shapes are the caller's business.
/// Formats are chosen by the rules of OperandFormats. `as_read` gets A and B as they were before the conversion.
[[nodiscard]] LoadedOperands load_operands(const Arguments& arguments, const Operation& operation,
                                           const GemmOptions& options = {}, OperandTensors* as_read = nullptr);

/// The error with `(--a a.npy, --b b.npy)` after it, since the library knows the operands only by their letters.
[[nodiscard]] Error with_operand_files(const Error& error, const Arguments& arguments);

/// pack_matrices for loaded operands, with errors that name their files.
[[nodiscard]] PackedMatrices pack_operands(const Arguments& arguments, const LoadedOperands& loaded);

}  // namespace wavemma
