#include "tools/cli/commands.h"

namespace wavemma {

std::vector<Command> all_commands() {
  // clang-format off
  return {
      list_command(),
      info_command(),
      layout_command(),
      explore_command(),
      run_command(),
      verify_command(),
      gemm_command(),
      quantize_command(),
      golden_command(),
      compare_command(),
      diagnose_command(),
      explain_command(),
      launch_command(),
      device_command(),
      fit_command(),
      calculator_command(),
      completion_command(),
  };
  // clang-format on
}

}  // namespace wavemma
