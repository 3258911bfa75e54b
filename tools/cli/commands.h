// A command is a file in commands/, and its name in the list in commands.cpp.
#pragma once

#include <string_view>
#include <vector>

#include "tools/cli/usage/command_line.h"

namespace wavemma {

struct Command {
  std::string_view name;
  /// Describes it, binds its options, and says what runs on them.
  void (*declare)(CommandLine&) = nullptr;
};

/// In the order that help shows them.
[[nodiscard]] std::vector<Command> all_commands();

}  // namespace wavemma
