#pragma once

#include <optional>
#include <string_view>

#include "wavemma/isa/targets/target.h"

namespace wavemma {

/// Throws Error unless the catalogue has instructions for the target in waves of this size.
void check_wave_size(const Target& target, int wave);

/// `wave`, or the size that a feature in the target's name chooses, as in `gfx1100:wavefrontsize64+`. Throws Error if
/// they differ.
[[nodiscard]] std::optional<int> chosen_wave(std::string_view target_name, std::optional<int> wave);

}  // namespace wavemma
