#pragma once

#include <optional>
#include <span>
#include <string>

#include "tools/cli/usage/command.h"

namespace wavemma {

/// Reads the words after the command's name. Gives nothing if they ask for help, and throws Error for bad usage.
[[nodiscard]] std::optional<Arguments> parse_arguments(const Command& command, std::span<const std::string> words);

}  // namespace wavemma
