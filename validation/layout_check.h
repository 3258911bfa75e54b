// Is a user's layout the one that the instruction reads?
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "wavemma/layouts/layout.h"
#include "wavemma/render/layout_export.h"

namespace wavemma {

enum class LayoutVerdict {
  kHardware,
  kRenumbered,  ///< It differs in the numbering of k alone, in a way that the instruction allows.
  kWrong,
};

/// `hardware`, `renumbered` or `wrong`.
[[nodiscard]] std::string_view name_of(LayoutVerdict verdict);

/// A place that shows a layout to be wrong.
struct LayoutWitness {
  Slot slot;
  std::optional<Element> given;     ///< What the user's layout has there.
  std::optional<Element> hardware;  ///< What the instruction takes it for.
};

struct LayoutCheck {
  Operand operand = Operand::kA;
  LayoutForm form = LayoutForm::kC;
  int line = 0;
  LayoutVerdict verdict = LayoutVerdict::kHardware;
  /// As Schedule::k_order takes it: `isa`, a run length or a permutation. Empty for C and D, and for a wrong layout.
  std::string k_order;
  std::optional<LayoutWitness> witness;
  std::string explanation;  ///< Sentences.
  std::vector<std::string> notes;
};

/// Judges each layout that import_layouts finds in the text. Operands that share k must also number it alike; if they
/// do not, the later one is wrong. Throws Error, which calls the text `source`, if it cannot be read.
[[nodiscard]] std::vector<LayoutCheck> check_layouts(const Operation& operation, std::string_view text,
                                                     std::optional<Operand> operand = std::nullopt,
                                                     std::string_view source = "the layout");

/// The verdict on one line, then the explanation and the notes, wrapped at `width` unless that is 0.
[[nodiscard]] std::string to_string(const LayoutCheck& check, int width = 100);
[[nodiscard]] Json to_json(const LayoutCheck& check);

}  // namespace wavemma
