// Reading a command's words as Python's argparse does, for commands that stand in for a Python script.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "tools/cli/usage/command.h"

namespace wavemma {

/// Like parse_arguments, for a command without positional arguments. Besides, a long option may be cut to any unique
/// beginning and takes `_` for `-`, short options may share a dash, and the last of a repeated option counts.
[[nodiscard]] std::optional<Arguments> parse_like_argparse(const Command& command, std::span<const std::string> words);

}  // namespace wavemma
