// What can be said of wrong elements that no replay explains, from where they lie and what they hold.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "wavemma/validation/diagnose/confirmation.h"

namespace wavemma::diagnosis {

struct Pattern {
  std::vector<std::string> sentences;
  /// kThreadAsLane, if the right tiles are exactly those of each workgroup's first wave. What the other waves give
  /// depends on the memory around the operands, so this one mistake cannot be replayed.
  std::optional<PossibleCause> cause;
};

/// `check` is that of the story without mistakes, and found a wrong element.
[[nodiscard]] Pattern find_pattern(const Scene& scene, const Confirmation& check);

}  // namespace wavemma::diagnosis
