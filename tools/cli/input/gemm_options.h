// The options that describe a kernel's GEMM, for every command that computes or judges one.
#pragma once

#include <vector>

#include "tools/cli/input/operands.h"
#include "tools/cli/usage/command.h"
#include "wavemma/validation/problem/description.h"
#include "wavemma/validation/problem/gemm_problem.h"

namespace wavemma {

/// `--transpose-a` and `--transpose-b`.
[[nodiscard]] std::vector<Option> transpose_options();
/// The operands, their formats, and those two.
[[nodiscard]] std::vector<Option> gemm_input_options();
/// The schedule and the epilogue.
[[nodiscard]] std::vector<Option> schedule_options();
[[nodiscard]] Option rounding_option();

/// From schedule_options and `--threads`. Throws Error for an option that would have no effect.
[[nodiscard]] GemmOptions gemm_options_from(const Arguments& arguments);
/// Notes those of schedule_options that are legal together, but come to nothing.
void note_idle_schedule_options(const Arguments& arguments);
[[nodiscard]] Rounding rounding_from(const Arguments& arguments);
/// Reads the option's `MxNxK`.
[[nodiscard]] GemmSize size_from(const Arguments& arguments, std::string_view option);

/// From datapath_options, gemm_input_options and schedule_options. Reads the operands, as load_operands does.
[[nodiscard]] GemmProblem problem_from(const Arguments& arguments, OperandTensors* as_read = nullptr);
/// The same for operands that have been read.
[[nodiscard]] GemmProblem problem_from(const Arguments& arguments, LoadedOperands loaded);
/// The same with the operands that `--random` and `--seed` make.
[[nodiscard]] GemmProblem random_problem(const Arguments& arguments);

}  // namespace wavemma
