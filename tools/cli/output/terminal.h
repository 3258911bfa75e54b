#pragma once

#include "tools/cli/usage/arguments.h"
#include "wavemma/render/layout_text.h"

namespace wavemma {

/// From `--width` and `--color`; by default from the environment and the terminal on standard output.
[[nodiscard]] TerminalStyle terminal_style_from(const Arguments& arguments);

}  // namespace wavemma
