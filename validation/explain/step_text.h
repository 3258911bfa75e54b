// One step of an explanation as text.
#pragma once

#include <optional>
#include <string>

#include "wavemma/validation/explain/explanation.h"

namespace wavemma {

struct StepStyle {
  std::optional<int> ulp_exponent;  ///< The unit of errors.
  bool colour = false;
  std::string side;  ///< Which of two explanations it is from; empty if there is one.
};

/// One step in full: where its factors came from, then its terms in binary and what happens to them.
[[nodiscard]] std::string step_text(const Explanation& explanation, Index number, const StepStyle& style);

/// Whether it leaves its accumulator as it is, having only zeros to add.
[[nodiscard]] bool is_idle(const ExplainedStep& step);

}  // namespace wavemma
