#include "tools/cli/commands.h"

namespace wavemma {

std::vector<Command> all_commands() {
  // clang-format off
  return {
      run_command(),
  };
  // clang-format on
}

}  // namespace wavemma
