// Finding inputs on which models disagree.
#pragma once

#include <span>
#include <vector>

#include "wavemma/io/case_file.h"

namespace wavemma {

struct Separation {
  /// For each model, whether an input was found on which it differs from the first.
  std::vector<bool> differs;
  /// Element cases without `d` or `id`, whose results tell apart all that any input did. Empty if none differs.
  std::vector<Case> cases;
};

/// Tries some thousands of hard inputs, spread over the operations. These must be real, and there must be some.
[[nodiscard]] Separation separate(std::span<const Arithmetic> models, std::span<const Operation> operations);

}  // namespace wavemma
