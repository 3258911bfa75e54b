#include "wavemma/validation/diagnose/rounds.h"

#include <utility>

namespace wavemma::diagnosis {
namespace {

/// Whether it is the user's GEMM as it was given.
bool is_plain(const Hypothesis& hypothesis) {
  return hypothesis.flow.causes.empty() && hypothesis.summation.causes.empty();
}

}  // namespace

Confirmed search_and_confirm(GemmTest& test, std::optional<Confirmation>& plain_check,
                             const std::function<bool()>& try_unlikely) {
  constexpr int kRounds = 6;         // Each may cost a whole GEMM.
  constexpr int kRoundsForBits = 4;  // The last rounds settle for a cause that fits to within rounding.
  Confirmed inexact;
  for (int round = 0; round < kRounds; ++round) {
    const std::vector<Hypothesis> hypotheses = find_hypotheses(test, round < kRoundsForBits, try_unlikely);
    if (hypotheses.empty() || (inexact.hypothesis && !hypotheses.front().exact)) break;
    Hypothesis hypothesis = hypotheses.front();
    if (hypothesis.exact && hypothesis.flow.causes.empty() && test.is_large()) {
      // Where sums are nearly exact, two orders may differ in one element of ten thousand.
      const std::vector<Cell> unequal =
          confirm(test, hypothesis, corner_of(test.scope(), kCorner, kCorner)).unequal.examples;
      test.add_to_sample(unequal);
      if (!unequal.empty()) continue;
    }
    const bool plain = is_plain(hypothesis);
    Confirmation check = plain && plain_check ? *plain_check : confirm(test, hypothesis);
    const bool was_exact = std::exchange(hypothesis.exact, check.unequal.count == 0 && !hypothesis.rounded_again);
    if (hypothesis.exact) return {hypothesis, hypotheses};
    if (check.wrong.count == 0) {
      // Without the bits, nothing shows that the order was this one.
      if (was_exact && !hypothesis.summation.short_sum) hypothesis.summation = summation_of(test, hypothesis.flow);
      inexact = {hypothesis, hypotheses};
      if (!was_exact) break;
    }
    test.add_to_sample(check.wrong.count == 0 ? check.unequal.examples : check.wrong.examples);
    if (plain) plain_check = std::move(check);
  }
  return inexact;
}

}  // namespace wavemma::diagnosis
