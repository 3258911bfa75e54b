// Changing an operand's codes one by one, for the mistakes in format and in precision.
#pragma once

#include <array>
#include <functional>
#include <vector>

#include "wavemma/validation/diagnose/mistakes/mistakes.h"

namespace wavemma::diagnosis {

/// A new code for one of the given format.
using Recode = std::function<Code(const Format&, Code)>;

struct Sides {
  const char* name;
  std::vector<int> sides;
};
inline const std::array<Sides, 3> kChoicesOfSides{{{"A and B", {kSideA, kSideB}}, {"A", {kSideA}}, {"B", {kSideB}}}};

[[nodiscard]] const Format& format_of(const GemmTest& test, int side);

/// As a conversion instruction does it.
[[nodiscard]] Code converted(const Format& from, Code code, const Format& to,
                             Rounding rounding = Rounding::kNearestEven);
/// The value as this format holds it. Unlike a conversion instruction, it does not saturate.
[[nodiscard]] double rounded_in(const Format& format, double value, Rounding rounding = Rounding::kNearestEven);
/// `codes` gives codes of `format` for those of the loader.
[[nodiscard]] Loader recoded(const Loader& loader, const Format& format, Recode codes);
/// The mistake that recodes these sides' values within their formats.
[[nodiscard]] Mistake recoding(PossibleCause cause, std::vector<int> sides, Recode codes, bool common);

}  // namespace wavemma::diagnosis
