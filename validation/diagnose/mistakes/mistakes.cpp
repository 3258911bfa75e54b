#include "wavemma/validation/diagnose/mistakes/mistakes.h"

#include <fmt/core.h>

namespace wavemma::diagnosis {

Mistake k_mismatch(int side, const std::function<Index(Index)>& source, Index period) {
  std::vector<Index> steps(period);
  for (Index k = 0; k < period; ++k) steps[k] = source(k) - k;
  return moving(
      {CauseKind::kKMismatch,
       fmt::format("A and B put k in different orders: of every {} k, {}'s 0, 1, 2, ... are multiplied by {}'s {}.",
                   period, side_name(1 - side), side_name(side), map_text(source, period)),
       "Load both operands by the same rule; any order of k that they share gives the right sum."},
      side, &Side::values, [steps, period](Coord at) { return Coord{at.x, at.q + steps[at.q & (period - 1)]}; });
}

int dense_side(const GemmTest& test) { return test.intended.sides[kSideB].index.present() ? kSideA : kSideB; }

std::vector<int> dense_sides(const GemmTest& test) {
  return test.instruction().sparse ? std::vector{dense_side(test)} : std::vector{kSideA, kSideB};
}

}  // namespace wavemma::diagnosis
