// What can be said of wrong elements that no replay explains, from where they lie and what they hold.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "wavemma/validation/diagnose/confirmation.h"

namespace wavemma::diagnosis {

/// A sentence each. `check` is a thorough one of the story without mistakes.
[[nodiscard]] std::vector<std::string> describe_errors(const Scene& scene, const Confirmation& check);

/// thread-as-lane, if the tiles that are right are exactly those of each workgroup's first wave. What the other waves
/// give depends on the memory around the operands, so this mistake cannot be replayed.
[[nodiscard]] std::optional<Cause> first_wave_cause(const Scene& scene, const Confirmation& check);

}  // namespace wavemma::diagnosis
