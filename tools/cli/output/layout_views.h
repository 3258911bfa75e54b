// What `layout` prints, apart from exports and their check.
#pragma once

#include <span>

#include "tools/cli/output/printing.h"
#include "tools/cli/usage/command_line.h"
#include "wavemma/isa/operation.h"

namespace wavemma {

struct LayoutView {
  OutputFormat format = OutputFormat::kText;
  std::optional<int> width;
  ColourUse colour = ColourUse::kAuto;
  std::vector<Operand> named_operands;
  std::vector<std::string> elements;
  std::optional<int> lane;
  std::optional<int> reg;

  [[nodiscard]] TerminalStyle style() const { return terminal_style(colour, width); }
  /// The operand that `option` is about, if one is named. Throws Error for several.
  [[nodiscard]] std::optional<Operand> only_operand(std::string_view option) const;
};

/// Whole layouts. Each of one or two operations shows those of the operands that it has.
void print_layouts(const LayoutView& view, std::span<const Operation> operations, std::span<const Operand> operands);

/// How two operations differ, and their layouts where they do.
[[nodiscard]] Exit print_differences(const LayoutView& view, std::span<const Operation> operations,
                                     std::span<const Operand> operands);

/// The answers for the view's elements, or for its lane and register.
void print_answers(const LayoutView& view, std::span<const Operation> operations, std::span<const Operand> operands);

}  // namespace wavemma
