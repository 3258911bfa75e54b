// Golden sets that were stored before captures corrected a model. They open as they are, and can say what changed.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "wavemma/validation/golden/golden.h"

namespace wavemma {

/// Rises whenever a built-in model, or the effect of a modifier or of MODE, is corrected. A manifest without one has 0.
inline constexpr int kModelRevision = 1;

/// The model that a manifest means by this name, which may have been withdrawn since. Throws Error for an unknown one.
[[nodiscard]] Arithmetic find_stored_arithmetic(std::string_view name);

/// How revision 0 computed with the model, or nothing if `today` is sure to give the same bits.
[[nodiscard]] std::optional<Datapath> before_corrections(const Datapath& today, const Arithmetic& model);

/// A sentence for each correction that bears on more than the sign of a zero.
[[nodiscard]] std::vector<std::string> corrections_between(const Datapath& before, const Datapath& today);

/// Why a row of the set's D is not what this version computes: the corrections, if the row is what was computed before
/// them. Otherwise nothing. Of one instruction's registers, all are tried.
[[nodiscard]] std::vector<std::string> corrections_behind(const GoldenSet& set, Index row);

/// Whether corrections_between has any for the set.
[[nodiscard]] bool predates_correction(const GoldenSet& set);

}  // namespace wavemma
