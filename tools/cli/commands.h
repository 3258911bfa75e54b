// Every command. Each has a file in commands/, and a line here and in commands.cpp.
#pragma once

#include <vector>

#include "tools/cli/usage/command.h"

namespace wavemma {

[[nodiscard]] Command list_command();
[[nodiscard]] Command info_command();
[[nodiscard]] Command layout_command();
[[nodiscard]] Command explore_command();
[[nodiscard]] Command run_command();
[[nodiscard]] Command verify_command();
[[nodiscard]] Command gemm_command();
[[nodiscard]] Command quantize_command();
[[nodiscard]] Command golden_command();
[[nodiscard]] Command compare_command();
[[nodiscard]] Command diagnose_command();
[[nodiscard]] Command explain_command();
[[nodiscard]] Command launch_command();
[[nodiscard]] Command device_command();
[[nodiscard]] Command fit_command();
[[nodiscard]] Command calculator_command();
[[nodiscard]] Command completion_command();

/// In the order that help shows them.
[[nodiscard]] std::vector<Command> all_commands();

}  // namespace wavemma
