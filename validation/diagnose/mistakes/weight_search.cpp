// Finds how often each part of the sum counts, by regressing the output on the parts.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "wavemma/validation/diagnose/mistakes/mistakes.h"
#include "wavemma/validation/diagnose/mistakes/regression.h"
#include "wavemma/validation/reference/reference.h"

namespace wavemma::diagnosis {
namespace {

constexpr const char* kLoopFix = "Check the bounds and the step of the K loop, with its prologue and its tail.";

/// The nearest power of two or whole number, if the weight is that within the precision of a regression.
double snapped(double weight) {
  constexpr double kPrecision = 0.004;
  const double power = std::copysign(std::exp2(std::round(std::log2(std::abs(weight)))), weight);
  if (std::abs(weight - power) <= kPrecision * std::abs(weight)) return power;
  return std::abs(weight) > 0.5 && std::abs(weight - std::round(weight)) < kPrecision ? std::round(weight) : weight;
}

Mistake wrong_c_weight(double weight) {
  const PossibleCause cause =
      weight == 0
          ? PossibleCause{CauseKind::kCIgnored, "C is not added.",
                          "Start the accumulator from C and keep it across the K loop, or add C before the store."}
          : PossibleCause{CauseKind::kCFactor, fmt::format("C counts {:.6g} times.", weight),
                          "Add C once, in one part of a split K only, and check beta."};
  return {cause, [weight](Dataflow& flow) { flow.c_factor *= weight; }, /*common=*/weight == 0};
}

/// A mistake in the products, and a wrong weight of C as a second cause.
Mistake with_c_weight(const Mistake& mistake, double weight) {
  return weight == 1 ? mistake : followed_by(mistake, wrong_c_weight(weight));
}

/// A power of two may have a likelier cause than alpha.
PossibleCause factor_cause(const Estimator& estimator, double factor) {
  const std::string text = fmt::format("The products are {:.6g} times what they should be.", factor);
  const bool power_of_two = factor > 0 && std::exp2(std::ilogb(factor)) == factor;
  if (power_of_two && estimator.test().instruction().scaled()) {
    return {CauseKind::kScaleSelect, fmt::format("Every scale is off by a factor of 2^{}.", std::ilogb(factor)),
            "Check which byte and lane the instruction reads the scales from, and their bias."};
  }
  const Format& a = *estimator.flow().sides[kSideA].values.format;
  if (power_of_two && std::abs(std::ilogb(factor)) <= 2 && a.width() == 8 && !a.is_integer()) {
    return {CauseKind::kFp8Encoding, text + " The same byte is worth twice as much in OCP as in FNUZ.",
            fmt::format("Check that data and reference have the encoding that this instruction reads, {}; else alpha.",
                        a.name)};
  }
  if (factor > 1 && factor == std::round(factor) && estimator.test().options.schedule.split_k > 1) {
    return {CauseKind::kUnclearedOutput,
            text + " A split K that adds into the output does that, if earlier calls have left their results there.",
            "Clear the output before every launch, also between an autotuner's runs. Otherwise check alpha, and that "
            "each part sums only its own k."};
  }
  return {CauseKind::kConstantFactor, text,
          "Check alpha, that a tensor's scale is applied once, and that an output which is added to starts from zero."};
}

/// One factor on all the products, one on C, or both.
void search_factor(Estimator& estimator, std::span<const Equation> equations, const MistakeSink& offer) {
  constexpr double kLeastChange = 1.0 / 128;  // Less may be the bias of an arithmetic that truncates.
  const std::vector<double> weights = regress(equations, std::vector<Index>(estimator.flow().k));
  const auto settled = [&](double weight) { return std::abs(weight - 1) < kLeastChange ? 1 : snapped(weight); };
  const double factor = settled(weights[0]);
  if (!std::isnormal(factor)) return;
  const Mistake mistake{factor_cause(estimator, factor), [factor](Dataflow& flow) { flow.product_factor *= factor; }};
  const double c_weight = std::abs(weights[1]) < kLeastChange ? 0 : settled(weights[1]);
  // C may be too small beside the products for the regression to see it.
  for (const double weight : {1.0, c_weight}) {
    if (factor != 1 && weight != 1 && std::abs(weight / factor - 1) < kLeastChange) {
      Mistake all = mistake;
      all.cause.explanation = fmt::format("The whole output is {:.6g} times what it should be.", factor);
      all.apply = [factor](Dataflow& flow) {
        flow.product_factor *= factor;
        flow.c_factor *= factor;
      };
      offer(all);
    } else if (factor != 1) {
      offer(with_c_weight(mistake, weight));
    } else if (weight != 1) {
      offer(wrong_c_weight(weight));
    }
    if (c_weight == 1) break;
  }
}

/// The kernel takes each stretch of `size` k `counts[stretch]` times.
Mistake recounted(const std::vector<int>& counts, Index size, Index k) {
  auto order = std::make_shared<std::vector<Index>>();
  std::array<std::vector<Index>, 2> wrong;  // Dropped, and repeated.
  for (Index stretch = 0; stretch < std::ssize(counts); ++stretch) {
    order->insert(order->end(), counts[stretch], stretch);
    for (Index at = stretch * size; counts[stretch] != 1 && at < std::min((stretch + 1) * size, k); ++at)
      wrong[counts[stretch] == 0 ? 0 : 1].push_back(at);
  }
  const auto& [dropped, repeated] = wrong;
  const PossibleCause drop{CauseKind::kDroppedKTile,
                           fmt::format("The products of k = {} are missing from every sum.", list_text(dropped)),
                           kLoopFix};
  const PossibleCause repeat{CauseKind::kDoubledKTile,
                             fmt::format("The products of k = {} count {}.", list_text(repeated),
                                         std::ranges::max(counts) == 2 ? "twice" : "more than once"),
                             kLoopFix};
  return {repeated.empty() ? drop : repeat, [=, drops = !dropped.empty(), repeats = !repeated.empty()](Dataflow& flow) {
            // Part of a block of float scales cannot be taken out, so it becomes zeros.
            if (!repeats && flow.float_scales && size % flow.scale_block != 0 && !flow.sides[kSideB].index.present()) {
              flow.move_k(kSideB, [=](Index at) { return counts[at / size] == 0 ? -1 : at; }, flow.k);
              return;
            }
            flow.move_k(
                [=](Index at) { return at / size < std::ssize(*order) ? (*order)[at / size] * size + at % size : -1; },
                std::ssize(*order) * size);
            if (drops && repeats) flow.causes.push_back(drop);
          }};
}

/// One range of k that is dropped or doubled. Differences of running sums give every range at once.
void search_range(Estimator& estimator, std::span<const Equation> equations, const MistakeSink& offer) {
  constexpr std::size_t kWitnesses = 6;  // Enough that no range fits them all by chance.
  const Index k = estimator.flow().k;
  constexpr Index kMostEnds = 512;  // Every pair of ends is tried.
  const Index grain = std::max<Index>(1, (Index{1} << bits_for(k)) / kMostEnds);
  std::vector<Index> ends;
  for (Index end = 0; end < k; end += std::min<Index>(grain, estimator.test().instruction().k)) ends.push_back(end);
  if (ends.back() != k - 1) ends.push_back(k - 1);
  ends.push_back(k);

  struct Witness {
    std::vector<double> sums;
    double error;
    double tolerance;
  };
  std::vector<Witness> witnesses;
  for (const Equation& seen : equations) {
    Witness witness{{0}, 0, seen.observed.tolerance};
    for (Index at = 0; at < k; ++at) witness.sums.push_back(witness.sums.back() + seen.term(at));
    witness.error = seen.observed.sum - witness.sums.back();
    if (std::abs(witness.error) > witness.tolerance) witnesses.push_back(std::move(witness));
    if (witnesses.size() == kWitnesses) break;
  }
  if (witnesses.empty()) return;
  for (auto first = ends.begin(); first != ends.end(); ++first) {
    for (auto end = first + 1; end != ends.end(); ++end) {
      for (const int sign : {-1, 1}) {
        const auto explains = [&](const Witness& w) {
          return std::abs(sign * (w.sums[*end] - w.sums[*first]) - w.error) < w.tolerance;
        };
        if (!std::ranges::all_of(witnesses, explains)) continue;
        const Index size = std::gcd(*first, *end == k ? 0 : *end);
        if (size == 0) continue;  // All of K is a factor.
        std::vector<int> counts((k + size - 1) / size, 1);
        std::fill(counts.begin() + *first / size, counts.begin() + (*end + size - 1) / size, 1 + sign);
        if (!offer(recounted(counts, size, k))) return;
      }
    }
  }
}

/// The weights as whole numbers, without C's; empty if one is none, or all are the same.
std::vector<int> counts_of(std::span<const double> weights) {
  constexpr double kMostRepeats = 256;
  constexpr double kNearWhole = 0.35;  // Generous, since the estimator checks the counts afterwards.
  std::vector<int> counts;
  for (const double weight : weights.first(weights.size() - 1)) {
    if (!(std::abs(weight - std::round(weight)) < kNearWhole && weight > -0.5 && weight < kMostRepeats)) return {};
    counts.push_back(static_cast<int>(std::lround(weight)));
  }
  return std::ranges::min(counts) == std::ranges::max(counts) ? std::vector<int>() : counts;
}

/// How often each tile of K counts, and then each place within the tiles.
void search_counts(Estimator& estimator, std::span<const Equation> equations, const MistakeSink& offer) {
  const Index k = estimator.flow().k;
  const Index tile = estimator.test().instruction().k;
  const Index most = std::max<Index>(std::ssize(equations) / 2, 1);
  std::vector<Index> groups(k);

  Index size = tile;
  while (size * most < k) size *= 2;
  for (Index at = 0; at < k; ++at) groups[at] = at / size;
  std::vector<double> weights = regress(equations, groups);
  if (const std::vector<int> counts = counts_of(weights); !counts.empty()) {
    offer(recounted(counts, size, k));
    if (std::round(weights.back()) != 1) offer(with_c_weight(recounted(counts, size, k), std::round(weights.back())));
  }

  // The same for the places within a tile.
  Index period = 4 * tile;
  while (period > most || period >= 2 * k) period /= 2;
  for (Index at = 0; at < k; ++at) groups[at] = at % period;
  weights = regress(equations, groups);
  if (std::vector<int> counts = counts_of(weights); !counts.empty()) {
    for (Index at = std::ssize(counts); at < k; ++at) counts.push_back(counts[at % period]);
    Mistake mistake = recounted(counts, 1, k);
    if (std::ranges::max(counts) == 1) {
      // The instruction still runs, with zeros in these places.
      mistake.apply = [counts, side = dense_side(estimator.test())](Dataflow& flow) {
        flow.move_k(side, [counts](Index at) { return counts[at] == 0 ? -1 : at; }, flow.k);
      };
    }
    offer(mistake);
  }
}

}  // namespace

void add_omissions(const GemmTest& test, Mistakes& mistakes) {
  if (test.intended.c.present()) mistakes.push_back(wrong_c_weight(0));
  const Index k = test.intended.k;
  for (Index tile = std::min<Index>(test.instruction().k, kShortestTile); tile < k && tile <= kLargestBlockTile;
       tile *= 2) {
    std::vector<int> counts((k + tile - 1) / tile, 1);
    counts.back() = 0;
    mistakes.push_back(recounted(counts, tile, k));
  }
}

void search_weights(Estimator& estimator, const MistakeSink& offer) {
  // A regression needs several equations for each K tile, and costs their square. After a first mistake it runs many
  // times.
  constexpr Index kEquationsPerTile = 3;
  constexpr Index kFewestEquations = 384;
  constexpr Index kMostEquations = 768;
  constexpr Index kEquationsInPairs = 144;
  const Index k = estimator.flow().k;
  if (k == 0) return;
  const Index tiles = k / estimator.test().instruction().k;
  const std::vector<Equation> equations =
      equations_of(estimator, estimator.flow().causes.empty()
                                  ? std::clamp(kEquationsPerTile * tiles, kFewestEquations, kMostEquations)
                                  : kEquationsInPairs);
  if (equations.empty()) return;
  search_factor(estimator, equations, offer);
  search_range(estimator, equations, offer);
  search_counts(estimator, equations, offer);
}

}  // namespace wavemma::diagnosis
