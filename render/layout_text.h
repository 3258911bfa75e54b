// Pictures of layouts for a terminal and in Markdown.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "wavemma/isa/operation.h"

namespace wavemma {

struct TerminalStyle {
  int width = 0;        ///< Wider pictures are cut into panels, one below the other. 0 sets no limit.
  bool colour = false;  ///< With the escape codes of a 256-colour terminal.
};

/// The instruction, its evidence, and the layout_picture of each operand. Throws Error if it lacks one of them.
[[nodiscard]] std::string layout_text(const Operation& operation, std::span<const Operand> operands,
                                      const TerminalStyle& style = {});
[[nodiscard]] std::string layout_markdown(const Operation& operation, std::span<const Operand> operands);

/// The first row is the heading.
[[nodiscard]] std::string markdown_table(std::span<const std::vector<std::string>> rows);

}  // namespace wavemma
