// The options that describe a kernel's GEMM, for every command that computes or judges one.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <vector>

#include "tools/cli/command.h"
#include "tools/cli/operand_input.h"
#include "wavemma/validation/description.h"
#include "wavemma/validation/gemm_problem.h"

namespace wavemma {

/// One list from several.
[[nodiscard]] std::vector<Option> join_options(std::initializer_list<std::vector<Option>> lists);
/// Throws Error if one of these was given: "NAME cannot be used with `context`".
void refuse_options(const Arguments& arguments, const std::vector<Option>& options, std::string_view context);

/// `--target`, `INSTR`, `--wave`, `--modifiers`, `--mode` and `--arithmetic`.
[[nodiscard]] std::vector<Option> datapath_options(bool instruction_required = true);
/// `--transpose-a` and `--transpose-b`.
[[nodiscard]] std::vector<Option> transpose_options();
/// The operands, their formats, and those two.
[[nodiscard]] std::vector<Option> gemm_input_options();
/// The schedule and the epilogue.
[[nodiscard]] std::vector<Option> schedule_options();
[[nodiscard]] Option seed_option();
[[nodiscard]] Option threads_option();
[[nodiscard]] Option rounding_option();

/// From schedule_options and `--threads`. Throws Error for an option that would have no effect.
[[nodiscard]] GemmOptions gemm_options_from(const Arguments& arguments);
[[nodiscard]] Rounding rounding_from(const Arguments& arguments);
[[nodiscard]] int threads_from(const Arguments& arguments);
[[nodiscard]] std::uint64_t seed_from(const Arguments& arguments);
/// Reads the option's `MxNxK`.
[[nodiscard]] GemmSize size_from(const Arguments& arguments, std::string_view option);

/// From datapath_options, gemm_input_options and schedule_options. Reads the operands, as load_operands does.
[[nodiscard]] GemmProblem problem_from(const Arguments& arguments, OperandTensors* as_read = nullptr);
/// The same for operands that have been read.
[[nodiscard]] GemmProblem problem_from(const Arguments& arguments, LoadedOperands loaded);
/// The same with the operands that `--random` and `--seed` make.
[[nodiscard]] GemmProblem random_problem(const Arguments& arguments);

}  // namespace wavemma
