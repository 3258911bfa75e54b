// Why an output is infinite or NaN.

#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>

#include "wavemma/validation/explain/recorder.h"

namespace wavemma {
namespace {

using enum SpecialCause::Kind;

bool has_nan_input(const StepTerm& term, const ExplainedSteps& steps) {
  return (term.step && steps[*term.step].result().is_nan()) ||
         std::ranges::any_of(term.entries, [](const OperandEntry& entry) { return entry.value().is_nan(); });
}

/// The largest of the terms that came from inputs; nothing if they are all zero.
std::vector<OperandEntry> largest_input(const ExplainedStep& step, const Adjustment& adjustment) {
  const auto size = [&](int number) {
    const StepTerm& term = step.terms[number];
    if (term.entries.empty() || !term.value.has_bits()) return std::pair(std::numeric_limits<int>::min(), 0.0);
    const int exponent = term.value.leading_exponent();
    return std::pair(exponent, std::abs(term.value.to_double(exponent)));
  };
  const StepTerm& largest = step.terms[std::ranges::max(adjustment.terms, {}, size)];
  return largest.value.has_bits() ? largest.entries : std::vector<OperandEntry>();
}

/// Overflows and invalid operations.
void add_own_causes(const ExplainedSteps& steps, Index number, std::vector<SpecialCause>& causes) {
  const ExplainedStep step = steps[number];
  bool nan_explained = false;
  for (const StepTerm& term : step.terms) {
    if (!term.value.is_nan()) continue;
    nan_explained = true;
    if (!has_nan_input(term, steps)) causes.push_back({kInfinityTimesZero, number, term.entries});
  }
  for (const Adjustment& adjustment : step.adjustments) {
    if (adjustment.after.is_finite() || adjustment.before == adjustment.after) continue;
    causes.push_back({adjustment.action == Action::kFlush ? kInfinityTimesZero : kOverflow, number,
                      adjustment.action == Action::kFlush ? step.terms[adjustment.terms.front()].entries
                                                          : largest_input(step, adjustment)});
    nan_explained = nan_explained || adjustment.after.is_nan();
  }
  if (step.result().is_nan() && !nan_explained) causes.push_back({kOppositeInfinities, number});
}

}  // namespace

std::vector<SpecialCause> find_special_causes(const ExplainedSteps& steps) {
  if (steps.back().result().is_finite()) return {};
  std::vector<SpecialCause> causes;
  std::set<std::tuple<Operand, Index, Index>> named;  // Many products share a scale.
  for (Index number = 0; number < std::ssize(steps); ++number) {
    const ExplainedStep step = steps[number];
    for (const StepTerm& term : step.terms) {
      for (const OperandEntry& entry : term.entries) {
        if (entry.value().is_finite() || !named.emplace(entry.operand, entry.row, entry.col).second) continue;
        causes.push_back({entry.value().is_nan() ? kNanInput : kInfiniteInput, number, {entry}});
      }
    }
    add_own_causes(steps, number, causes);
  }

  // Infinities that turned into no NaN are beside the point when inputs are NaN.
  const auto any = [&](SpecialCause::Kind kind) { return std::ranges::count(causes, kind, &SpecialCause::kind) != 0; };
  if (any(kNanInput) && !any(kInfinityTimesZero) && !any(kOppositeInfinities))
    std::erase_if(causes, [](const SpecialCause& cause) { return cause.kind != kNanInput; });
  return causes;
}

}  // namespace wavemma
