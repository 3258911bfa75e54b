#pragma once

#include "tools/cli/usage/command_line.h"
#include "wavemma/render/layout_text.h"

namespace wavemma {

enum class ColourUse { kAuto, kAlways, kNever };

/// `--color`.
Options add_colour(CommandLine& line, ColourUse& use);

/// What is not given comes from the environment and the terminal on standard output.
[[nodiscard]] TerminalStyle terminal_style(ColourUse use, std::optional<int> width = {});

}  // namespace wavemma
