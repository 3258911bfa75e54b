// Finds a wrong 2:4 packer. For each pattern of non-zeros in a group of four, it regresses the output on each value of
// the group at each of the four places.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "wavemma/support/text.h"
#include "wavemma/validation/diagnose/mistakes/mistakes.h"
#include "wavemma/validation/diagnose/mistakes/regression.h"
#include "wavemma/validation/reference/f64_product.h"

namespace wavemma::diagnosis {
namespace {

constexpr int kPlaces = 4;
constexpr int kPatterns = 1 << kPlaces;

/// [pattern][from][to]: how often the value at place `from` counts at place `to`, beyond what it should.
using PackingErrors = std::array<int, std::size_t{kPatterns} * kPlaces * kPlaces>;

constexpr int packing_entry(int pattern, int from, int to) { return (pattern * kPlaces + from) * kPlaces + to; }

template <class Group>
int pattern_of(const Group& group) {
  int pattern = 0;
  for (int place = 0; place < kPlaces; ++place) pattern |= group[place] != 0 ? 1 << place : 0;
  return pattern;
}

/// Nothing unless they are small whole numbers.
std::optional<PackingErrors> solve_packing(Estimator& estimator, int side) {
  constexpr Index kEquations = 384;
  constexpr double kNearWhole = 0.25;
  PackingErrors errors{};
  std::vector<double> rows;
  std::vector<double> targets;
  for (const Equation& seen : equations_of(estimator, kEquations)) {
    const std::vector<double>& sparse = side == kSideA ? *seen.a : *seen.b;
    const std::vector<double>& dense = side == kSideA ? *seen.b : *seen.a;
    rows.resize(rows.size() + errors.size());
    double* const row = &rows[rows.size() - errors.size()];
    double error = seen.observed.sum;
    for (Index first = 0; first + kPlaces <= std::ssize(sparse); first += kPlaces) {
      const int pattern = pattern_of(&sparse[first]);
      for (int from = 0; from < kPlaces; ++from) {
        error -= seen.term(first + from);
        for (int to = 0; to < kPlaces; ++to)
          row[packing_entry(pattern, from, to)] += sparse[first + from] * dense[first + to] / seen.observed.tolerance;
      }
    }
    targets.push_back(error / seen.observed.tolerance);
  }
  if (targets.empty()) return std::nullopt;
  const std::vector<double> weights = least_squares(rows, std::ssize(errors), targets);
  for (std::size_t i = 0; i < errors.size(); ++i) {
    if (!(std::abs(weights[i] - std::round(weights[i])) < kNearWhole && std::abs(weights[i]) < 2)) return std::nullopt;
    errors[i] = static_cast<int>(std::lround(weights[i]));
  }
  return errors;
}

std::vector<std::string> packing_sentences(const PackingErrors& errors) {
  std::vector<std::string> sentences;
  for (int pattern = 1; pattern < kPatterns; ++pattern) {
    std::vector<int> places;
    std::vector<std::string> fates;
    for (int from = 0; from < kPlaces; ++from) {
      if ((pattern >> from & 1) == 0) continue;
      places.push_back(from);
      std::vector<int> counted;
      for (int to = 0; to < kPlaces; ++to)
        counted.insert(counted.end(), std::max(errors[packing_entry(pattern, from, to)] + (to == from ? 1 : 0), 0), to);
      if (counted == std::vector{from}) continue;
      const std::string value =
          std::popcount(static_cast<unsigned>(pattern)) == 1 ? "it" : fmt::format("the one at {}", from);
      fates.push_back(counted.empty() ? value + " is lost"
                                      : fmt::format("{} counts at {} {}", value, plural("place", std::ssize(counted)),
                                                    fmt::join(counted, " and ")));
    }
    if (fates.empty()) continue;
    sentences.push_back(fmt::format("Where a group of four has {} {}, {}.",
                                    places.size() == 1 ? "one non-zero, at place" : "its non-zeros at places",
                                    fmt::join(places, " and "), fmt::join(fates, ", and ")));
  }
  return sentences;
}

/// What the packer stores at `at`: a place, and its value. Those beyond two in a group are lost.
std::pair<Code, double> repacked(const Side& side, const PackingErrors& errors, Coord at) {
  std::array<double, kPlaces> given{};
  for (const Index q : {at.q & ~Index{1}, at.q | 1}) given[side.index({at.x, q})] += side.values.value({at.x, q});
  std::array<double, kPlaces> packed = given;
  const int pattern = pattern_of(given);
  for (int from = 0; from < kPlaces; ++from) {
    for (int to = 0; to < kPlaces; ++to) packed[to] += errors[packing_entry(pattern, from, to)] * given[from];
  }
  if (packed == given) return {side.index(at), side.values.value(at)};
  auto places = static_cast<unsigned>(pattern_of(packed));
  while (std::popcount(places) < 2) places |= places + 1;
  const int place = std::countr_zero(at.q % 2 == 0 ? places : places & (places - 1));
  return {place, packed[place]};
}

}  // namespace

void search_sparse_packing(Estimator& estimator, const MistakeSink& offer) {
  constexpr std::size_t kMostSentences = 4;  // More is no slip of a packer, but another order of k.
  if (!estimator.test().instruction().sparse) return;
  const int side = 1 - dense_side(estimator.test());
  const std::optional<PackingErrors> errors = solve_packing(estimator, side);
  if (!errors) return;
  const std::vector<std::string> sentences = packing_sentences(*errors);
  if (sentences.empty() || sentences.size() > kMostSentences) return;
  offer(
      {{CauseKind::kSparsePacking, fmt::format("{} is packed wrongly. {}", side_name(side), fmt::join(sentences, " ")),
        "Pack each group as two values with their own places, and fill a spare slot with zero."},
       [side, found = *errors](Dataflow& flow) {
         const Side given = flow.sides[side];
         flow.sides[side].index = given.index.with([=](Coord at) { return repacked(given, found, at).first; });
         flow.sides[side].values = given.values.with([=](Coord at) {
           return encode(*given.values.format, repacked(given, found, at).second, {.overflow = Overflow::kSaturate});
         });
       }});
}

}  // namespace wavemma::diagnosis
