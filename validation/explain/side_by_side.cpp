// Where two explanations of one output can be compared, and the first such place at which they part.

#include <algorithm>
#include <map>
#include <utility>

#include "wavemma/validation/explain/explain.h"
#include "wavemma/validation/patterns/random.h"

namespace wavemma {
namespace {

// The members of a step's contents that are no product. A product is its k.
constexpr Index kMemberC = -1;
constexpr Index kMemberEpilogue = -2;
constexpr Index kMemberConversion = -3;

/// A set's fingerprint is the sum of its members' own, which are well mixed.
std::uint64_t fingerprint(Index member) { return Random{1}[member].word; }

/// For each step, a fingerprint of what its result holds: C and the products that are not zero, and the last stages.
std::vector<std::uint64_t> contents_of(const Explanation& explanation) {
  std::vector<std::uint64_t> contents;
  for (const ExplainedStep& step : explanation.steps) {
    std::uint64_t content = step.kind == StepKind::kEpilogue     ? fingerprint(kMemberEpilogue)
                            : step.kind == StepKind::kConversion ? fingerprint(kMemberConversion)
                                                                 : 0;
    for (const StepTerm& term : step.terms) {
      if (term.step) content += contents[*term.step];
      if (!term.step && !term.value.is_zero()) content += fingerprint(term.k.value_or(kMemberC));
    }
    contents.push_back(content);
  }
  return contents;
}

std::vector<SideBySide::Checkpoint> checkpoints_of(const Explanation& first, const Explanation& second) {
  const std::vector<std::uint64_t> left = contents_of(first);
  const std::vector<std::uint64_t> right = contents_of(second);
  const SideBySide::Checkpoint last{std::ssize(left) - 1, std::ssize(right) - 1};
  // A step that adds only zeros belongs with the one before it.
  std::map<std::uint64_t, Index> ends;
  for (Index step = 0; step < last.second; ++step) {
    if (right[step] != right[step + 1]) ends[right[step]] = step;
  }
  std::vector<SideBySide::Checkpoint> checkpoints;
  for (Index step = 0; step < last.first; ++step) {
    const auto end = ends.find(left[step]);
    if (left[step] == left[step + 1] || end == ends.end()) continue;
    if (checkpoints.empty() || checkpoints.back().second < end->second) checkpoints.push_back({step, end->second});
  }
  checkpoints.push_back(last);
  return checkpoints;
}

}  // namespace

SideBySide side_by_side(Explanation first, Explanation second) {
  SideBySide both{std::move(first), std::move(second)};
  both.checkpoints = checkpoints_of(both.first, both.second);
  const auto parted = std::ranges::find_if(both.checkpoints, [&](SideBySide::Checkpoint at) {
    return both.first.steps[at.first].result() != both.second.steps[at.second].result();
  });
  if (parted != both.checkpoints.end()) both.parting = parted - both.checkpoints.begin();
  return both;
}

}  // namespace wavemma
