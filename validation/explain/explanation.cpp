#include "wavemma/validation/explain/explanation.h"

#include <algorithm>
#include <array>
#include <mutex>
#include <utility>

namespace wavemma {

/// The runs that were last made again. There are two, because a step's neighbour may lie in the run before.
struct ExplainedSteps::Replayed {
  std::mutex mutex;
  std::array<Run, 2> runs{{{.first = -1}, {.first = -1}}};
};

void ExplainedSteps::append(std::vector<ExplainedStep> steps, Replay replay) {
  constexpr Index kMostKeptTerms = 1 << 14;  // About 12 MB.
  if (steps.empty()) return;
  const Index first = std::exchange(size_, size_ + std::ssize(steps));
  last_ = steps.back();
  if (replay && kept_terms_ >= kMostKeptTerms) {
    runs_.push_back({.first = first, .replay = std::move(replay)});
    replayed_ = std::make_shared<Replayed>();
    return;
  }
  for (const ExplainedStep& step : steps) kept_terms_ += std::ssize(step.terms);
  runs_.push_back({.first = first, .kept = std::move(steps)});
}

ExplainedStep ExplainedSteps::operator[](Index number) const {
  const auto run = std::ranges::upper_bound(runs_, number, {}, &Run::first) - 1;
  if (!run->replay) return run->kept.at(number - run->first);
  const std::scoped_lock lock(replayed_->mutex);
  Run& again = replayed_->runs[(run - runs_.begin()) % 2];
  if (again.first != run->first) again = {.first = run->first, .kept = run->replay()};
  return again.kept.at(number - run->first);
}

ExactValue ExplainedStep::own_error() const {
  ExactValue error = result();
  for (const StepTerm& term : terms) error = error - term.value;
  return error;
}

std::optional<int> Explanation::ulp_exponent() const {
  const ExactValue value = exact().has_bits() ? exact() : d.value();
  if (d.format->is_integer() || !value.has_bits() || !d.value().is_finite()) return std::nullopt;
  return std::clamp(value.leading_exponent(), d.format->min_exponent(), d.format->max_exponent()) -
         d.format->fraction_bits;
}

}  // namespace wavemma
