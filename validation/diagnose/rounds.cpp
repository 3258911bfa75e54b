#include "wavemma/validation/diagnose/rounds.h"

#include <cmath>
#include <utility>

#include "wavemma/validation/diagnose/estimator.h"

namespace wavemma::diagnosis {
namespace {

/// Whether it is the user's GEMM as it was given.
bool is_plain(const Hypothesis& hypothesis) {
  return hypothesis.flow.causes.empty() && hypothesis.summation.causes.empty();
}

/// Sums of positive terms are all alike, so many a small mistake changes them as a factor would. In 16 bits it then
/// fits within rounding. It must give most of the bits that the user's GEMM misses, or leave far less than the best
/// factor.
bool only_mimics_a_factor(const GemmTest& test, const Hypothesis& hypothesis) {
  constexpr Index kFarFewer = 4;
  constexpr double kFarLess = 9;  // In the squares.
  const Format& type = *test.typed_precision();
  if (hypothesis.flow.harmless || hypothesis.flow.product_factor != 1 || type.width() != 16 ||
      test.instruction().c->width() == 16)
    return false;
  Estimator own(test, hypothesis.flow);
  Estimator intended(test, test.intended);
  Index own_misses = 0;
  Index plain_misses = 0;
  double left = 0;
  double got_squares = 0;
  double right_squares = 0;
  double products = 0;
  for (const Cell cell : test.sample) {
    const double got = test.got_at(cell);
    const double right = intended.estimate(cell).value().value;
    const double expected = own.estimate(cell).value_or(Estimate{got}).value;
    own_misses += 2 * std::abs(got - expected) > step_at(type, got) ? 1 : 0;
    plain_misses += 2 * std::abs(got - right) > step_at(type, got) ? 1 : 0;
    left += std::pow(got - expected, 2);
    got_squares += got * got;
    right_squares += right * right;
    products += got * right;
  }
  return kFarFewer * own_misses > plain_misses && kFarLess * left > got_squares - products * products / right_squares;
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
      if (only_mimics_a_factor(test, hypothesis)) break;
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
