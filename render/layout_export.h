// A layout in the notations of code generators. docs/exports.md defines each.
#pragma once

#include <string>

#include "wavemma/isa/operation.h"
#include "wavemma/layouts/forms/form.h"
#include "wavemma/support/json.h"

namespace wavemma {

struct LayoutExport {
  /// Code to paste, under a comment that says how to read it. Only the comment if there is an obstacle.
  std::string text;
  /// A sentence on why the form cannot express this layout. Empty if it can.
  std::string obstacle;
  /// The text, and the numbers in it as arrays.
  Json json;
};

/// Of layout_of(operation, operand). Throws Error if the instruction has no such operand.
[[nodiscard]] LayoutExport export_layout(const Operation& operation, Operand operand, LayoutForm form);

}  // namespace wavemma
