// What `layout` prints, apart from exports and their check.
#pragma once

#include <span>

#include "tools/cli/usage/command.h"
#include "wavemma/isa/operation.h"

namespace wavemma {

/// Whole layouts in the `--format`. Each of one or two operations shows those of the operands that it has.
void print_layouts(const Arguments& arguments, std::span<const Operation> operations,
                   std::span<const Operand> operands);

/// How two operations differ, and their layouts where they do.
[[nodiscard]] Exit print_differences(const Arguments& arguments, std::span<const Operation> operations,
                                     std::span<const Operand> operands);

/// The answers to `--element`, or to `--lane` and `--register`.
void print_answers(const Arguments& arguments, std::span<const Operation> operations,
                   std::span<const Operand> operands);

}  // namespace wavemma
