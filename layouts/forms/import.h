// Reading a user's layouts, in any form that layout_export.h writes or that the compilers print.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "wavemma/isa/operation.h"
#include "wavemma/layouts/forms/form.h"
#include "wavemma/layouts/layout.h"

namespace wavemma {

/// A layout may cover a larger matrix than the instruction's. A lane's values then go to one instruction after another.
struct PlacedElement {
  int wave = 0;
  int step = 0;  ///< Which of the wave's instructions.
  Position position;
  Element element;
};

struct ImportedLayout {
  Operand operand = Operand::kA;
  LayoutForm form = LayoutForm::kC;
  int line = 0;  ///< Where it starts in the text.
  std::vector<PlacedElement> elements;
  std::vector<std::string> notes;
  std::string hint;  ///< How it may have been misunderstood, should it turn out wrong.
};

/// The layouts in the text, whose form is recognised. Each is for the operand that its name says, as `#a` or
/// `LayoutA_TV` does. With `operand`, they are those named for it, or else those without such a name. Throws Error,
/// which calls the text `source`, if there is none or one cannot be read.
[[nodiscard]] std::vector<ImportedLayout> import_layouts(const Operation& operation, std::string_view text,
                                                         std::optional<Operand> operand = std::nullopt,
                                                         std::string_view source = "the layout");

}  // namespace wavemma
