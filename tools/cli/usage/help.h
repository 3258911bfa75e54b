#pragma once

#include <span>

#include "tools/cli/usage/command.h"

namespace wavemma {

/// The list of commands, with the first example of each.
void print_overview(std::span<const Command> commands);

void print_help(const Command& command);

}  // namespace wavemma
