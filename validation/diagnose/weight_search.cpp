// Finds how often each part of the sum counts, by regressing the output on the parts.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "wavemma/validation/diagnose/mistakes.h"
#include "wavemma/validation/reference/f64_product.h"

namespace wavemma::diagnosis {
namespace {

constexpr const char* kLoopFix = "Check the bounds and the step of the K loop, with its prologue and its tail.";

struct Observation {
  Goal goal;
  const std::vector<double>* a;
  const std::vector<double>* b;

  [[nodiscard]] double term(Index k) const { return (*a)[k] * (*b)[k]; }
};

/// About `count` elements, on few lines.
std::vector<Observation> observe(Screen& screen, Index count) {
  const MatrixView& got = screen.scene().got;
  const auto side = static_cast<Index>(std::ceil(std::sqrt(count)));
  const std::vector<Index> rows = spread_lines(got.rows, std::max(side, count / got.cols), kSideA);
  const std::vector<Index> cols = spread_lines(got.cols, (count + std::ssize(rows) - 1) / std::ssize(rows), kSideB);
  std::vector<Observation> observations;
  for (const Index row : rows) {
    for (const Index col : cols) {
      if (const std::optional<Goal> goal = goal_at(screen, {row, col}))
        observations.push_back({*goal, &screen.line(kSideA, goal->source.row), &screen.line(kSideB, goal->source.col)});
    }
  }
  return observations;
}

/// The weight of each group of k, and last that of C. What the data leaves open stays 1.
std::vector<double> regress(std::span<const Observation> observations, std::span<const Index> group_of_k) {
  const Index unknowns = std::ranges::max(group_of_k) + 2;
  std::vector<double> rows(observations.size() * unknowns);
  std::vector<double> errors;
  for (const Observation& seen : observations) {
    const std::span<double> row(&rows[errors.size() * unknowns], unknowns);
    for (Index k = 0; k < std::ssize(group_of_k); ++k) row[group_of_k[k]] += seen.term(k);
    row.back() = seen.goal.c_term;
    errors.push_back((seen.goal.sum - std::reduce(row.begin(), row.end() - 1)) / seen.goal.tolerance);
    for (double& entry : row) entry /= seen.goal.tolerance;
  }
  std::vector<double> weights = least_squares(rows, unknowns, errors);
  for (double& weight : weights) weight += 1;
  return weights;
}

/// The nearest power of two or whole number, if the weight is that within the precision of a regression.
double snapped(double weight) {
  constexpr double kPrecision = 0.004;
  const double power = std::copysign(std::exp2(std::round(std::log2(std::abs(weight)))), weight);
  if (std::abs(weight - power) <= kPrecision * std::abs(weight)) return power;
  return std::abs(weight) > 0.5 && std::abs(weight - std::round(weight)) < kPrecision ? std::round(weight) : weight;
}

/// Adds a wrong weight of C to a mistake in the products, or makes it the mistake if that has no name.
Mistake with_c_weight(Mistake mistake, double weight) {
  if (weight == 1) return mistake;
  const Cause cause = weight == 0 ? Cause{"c-ignored", "C is not added.",
                                          "Start the accumulator from C, and keep it across the K loop."}
                                  : Cause{"c-factor", fmt::format("C counts {:.6g} times.", weight),
                                          "Add C once, in one part of a split K only, and check beta."};
  const bool alone = mistake.cause.name.empty();
  mistake.apply = [=, rest = mistake.apply](Story& story) {
    story.c_factor *= weight;
    if (alone) return;
    rest(story);
    story.causes.push_back(cause);
  };
  if (alone) mistake.cause = cause;
  return mistake;
}

void search_factor(Screen& screen, std::span<const Observation> observations, const Offer& offer) {
  constexpr double kLeastChange = 1.0 / 128;  // Less may be the bias of an arithmetic that truncates.
  const std::vector<double> weights = regress(observations, std::vector<Index>(screen.story().k));
  const auto settled = [&](double weight) { return std::abs(weight - 1) < kLeastChange ? 1 : snapped(weight); };
  const double factor = settled(weights[0]);
  if (!std::isnormal(factor)) return;
  const bool power_of_two = factor > 0 && std::exp2(std::ilogb(factor)) == factor;
  Mistake mistake;
  if (factor != 1) {
    mistake = {{"constant-factor", fmt::format("The products are {:.6g} times what they should be.", factor),
                "Check alpha, and that a tensor's scale is applied once."},
               [factor](Story& story) { story.product_factor *= factor; }};
    const Format& a = *screen.story().sides[kSideA].values.format;
    if (power_of_two && std::abs(std::ilogb(factor)) <= 2 && a.width() == 8 && !a.is_integer() &&
        !screen.scene().instruction().scaled()) {
      mistake.cause = {
          "fp8-encoding", mistake.cause.explanation + " The same byte is worth twice as much in OCP as in FNUZ.",
          fmt::format("Check that data and reference have the encoding that this instruction reads, {}; else alpha.",
                      a.name)};
    } else if (power_of_two && screen.scene().instruction().scaled()) {
      mistake.cause = {"scale-select", fmt::format("Every scale is off by a factor of 2^{}.", std::ilogb(factor)),
                       "Check which byte and lane the instruction reads the scales from, and their bias."};
    }
  }
  const double c_weight = std::abs(weights[1]) < kLeastChange ? 0 : settled(weights[1]);
  // C may be too small beside the products for the regression to see it.
  for (const double weight : {1.0, c_weight}) {
    if (factor != 1 && weight != 1 && std::abs(weight / factor - 1) < kLeastChange) {
      Mistake all = mistake;
      all.cause.explanation = fmt::format("The whole output is {:.6g} times what it should be.", factor);
      all.apply = [factor](Story& story) {
        story.product_factor *= factor;
        story.c_factor *= factor;
      };
      offer(all);
    } else if (factor != 1 || weight != 1) {
      offer(with_c_weight(mistake, weight));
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
  const auto list = [](const std::vector<Index>& ks) {
    return map_text([&](Index i) { return ks[i]; }, std::ssize(ks));
  };
  const auto& [dropped, repeated] = wrong;
  const Cause drop{"dropped-k-tile", fmt::format("The products of k = {} are missing from every sum.", list(dropped)),
                   kLoopFix};
  const Cause repeat{"doubled-k-tile",
                     fmt::format("The products of k = {} count {}.", list(repeated),
                                 std::ranges::max(counts) == 2 ? "twice" : "more than once"),
                     kLoopFix};
  return {repeated.empty() ? drop : repeat, [=, both = !dropped.empty() && !repeated.empty()](Story& story) {
            story.move_k(
                [=](Index at) { return at / size < std::ssize(*order) ? (*order)[at / size] * size + at % size : -1; },
                std::ssize(*order) * size);
            if (both) story.causes.push_back(drop);
          }};
}

/// One range of k that is dropped or doubled. Differences of running sums give every range at once.
void search_range(Screen& screen, std::span<const Observation> observations, const Offer& offer) {
  constexpr std::size_t kWitnesses = 6;
  const Index k = screen.story().k;
  const Index grain = std::max<Index>(1, Index{1} << bits_for(k) >> 9);
  std::vector<Index> ends;
  for (Index end = 0; end < k; end += std::min<Index>(grain, screen.scene().instruction().k)) ends.push_back(end);
  if (ends.back() != k - 1) ends.push_back(k - 1);
  ends.push_back(k);

  struct Witness {
    std::vector<double> sums;
    double error;
    double tolerance;
  };
  std::vector<Witness> witnesses;
  for (const Observation& seen : observations) {
    Witness witness{{0}, 0, seen.goal.tolerance};
    for (Index at = 0; at < k; ++at) witness.sums.push_back(witness.sums.back() + seen.term(at));
    witness.error = seen.goal.sum - witness.sums.back();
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
  std::vector<int> counts;
  for (const double weight : weights.first(weights.size() - 1)) {
    if (!(std::abs(weight - std::round(weight)) < 0.35 && weight > -0.5 && weight < kMostRepeats)) return {};
    counts.push_back(static_cast<int>(std::lround(weight)));
  }
  return std::ranges::min(counts) == std::ranges::max(counts) ? std::vector<int>() : counts;
}

void search_counts(Screen& screen, std::span<const Observation> observations, const Offer& offer) {
  const Index k = screen.story().k;
  const Index tile = screen.scene().instruction().k;
  const Index most = std::max<Index>(std::ssize(observations) / 2, 1);
  std::vector<Index> groups(k);

  Index size = tile;
  while (size * most < k) size *= 2;
  for (Index at = 0; at < k; ++at) groups[at] = at / size;
  std::vector<double> weights = regress(observations, groups);
  if (const std::vector<int> counts = counts_of(weights); !counts.empty()) {
    offer(recounted(counts, size, k));
    if (std::round(weights.back()) != 1) offer(with_c_weight(recounted(counts, size, k), std::round(weights.back())));
  }

  // The same for the places within a tile.
  Index period = 4 * tile;
  while (period > most || period >= 2 * k) period /= 2;
  for (Index at = 0; at < k; ++at) groups[at] = at % period;
  weights = regress(observations, groups);
  if (std::vector<int> counts = counts_of(weights); !counts.empty()) {
    for (Index at = std::ssize(counts); at < k; ++at) counts.push_back(counts[at % period]);
    Mistake mistake = recounted(counts, 1, k);
    if (std::ranges::max(counts) == 1) {
      // The instruction still runs, with zeros in these places.
      mistake.apply = [counts, side = dense_side(screen.scene())](Story& story) {
        story.move_k(side, [counts](Index at) { return counts[at] == 0 ? -1 : at; }, story.k);
      };
    }
    offer(mistake);
  }
}

/// The scales that explain one line of the output best.
std::vector<Code> solve_scales(Screen& screen, int side, Index x, std::span<const Index> others) {
  const Story& story = screen.story();
  const Feed& scales = story.sides[side].scales;
  std::vector<Observation> observations;
  for (const Index other : others) {
    if (const auto goal = goal_at(screen, side == kSideA ? Cell{x, other} : Cell{other, x}))
      observations.push_back({*goal, &screen.line(side, x), &screen.line(1 - side, other)});
  }
  for (Observation& seen : observations) seen.goal.c_term = 0;
  std::vector<Index> groups(story.k);
  for (Index k = 0; k < story.k; ++k) groups[k] = k / story.scale_block;
  const std::vector<double> weights = regress(observations, groups);
  std::vector<Code> codes;
  for (Index block = 0; block < scales.depth; ++block) {
    const double scale = weights[block] * scales.value({x, block});
    codes.push_back(scale > 0 ? encode(*scales.format, scale, {.overflow = Overflow::kSaturate}) : 0);
  }
  return codes;
}

}  // namespace

void search_weights(Screen& screen, const Offer& offer) {
  const Index k = screen.story().k;
  if (k == 0) return;
  const Index tiles = k / screen.scene().instruction().k;
  const std::vector<Observation> observations =
      observe(screen, screen.story().causes.empty() ? std::clamp<Index>(3 * tiles, 384, 768) : 144);
  if (observations.empty()) return;
  search_factor(screen, observations, offer);
  search_range(screen, observations, offer);
  search_counts(screen, observations, offer);
}

void search_k_map(Screen& screen, int side, const Offer& offer) {
  constexpr Index kLines = 64;
  const Scene& scene = screen.scene();
  const Index k = screen.story().k;
  if (screen.story().sides[side].index.present()) return;
  const std::vector<Index> own = spread_lines(screen.story().lines(side), kLines, side);
  const std::vector<Index> others = spread_lines(screen.story().lines(1 - side), kLines, 1 - side);

  // For each of the side's lines, the other side's lines summed with the output as their weights. Where the kernel
  // read k' in place of k, entry k of that correlates with the line's entry k'.
  std::vector<std::vector<double>> echoes(own.size(), std::vector<double>(k));
  for (std::size_t i = 0; i < own.size(); ++i) {
    std::vector<double> sums;
    for (const Index other : others) {
      const Cell cell = side == kSideA ? Cell{own[i], other} : Cell{other, own[i]};
      sums.push_back((scene.got_at(cell) - screen.c_term(cell)) / screen.alpha());
    }
    const double mean = std::reduce(sums.begin(), sums.end()) / static_cast<double>(sums.size());
    for (std::size_t j = 0; j < others.size() && std::isfinite(mean); ++j) {
      const std::vector<double>& line = screen.line(1 - side, others[j]);
      for (Index at = 0; at < k; ++at) echoes[i][at] += (sums[j] - mean) * line[at];
    }
  }
  for (const Index period : {scene.instruction().k, 2 * scene.instruction().k}) {
    std::vector<double> scores(period * period);
    for (std::size_t i = 0; i < own.size(); ++i) {
      const std::vector<double>& line = screen.line(side, own[i]);
      const double mean = std::reduce(line.begin(), line.end()) / static_cast<double>(k);
      for (Index at = 0; at < k / period * period; ++at) {
        const Index first = at - at % period;
        for (Index source = 0; source < period; ++source)
          scores[at % period * period + source] += echoes[i][at] * (line[first + source] - mean);
      }
    }
    std::vector<Index> map;
    for (auto row = scores.begin(); row != scores.end(); row += period)
      map.push_back(std::max_element(row, row + period) - row);
    if (!offer(k_mismatch(side, [map, period](Index at) { return at - at % period + map[at % period]; }, period)))
      return;
  }
}

void search_unknown_scales(Screen& screen, const Offer& offer) {
  constexpr Index kSpareEquations = 8;
  for (const int side : kSides) {
    const Feed& given = screen.story().sides[side].scales;
    const std::vector<Index> others =
        spread_lines(screen.story().lines(1 - side), 2 * given.depth + kSpareEquations, 1 - side);
    if (!given.present() || std::ssize(others) < given.depth + kSpareEquations) continue;
    const auto solved = std::make_shared<Matrix>(*given.format, given.lines, given.depth);
    const auto solve = [&](Index x) {
      const std::vector<Code> codes = solve_scales(screen, side, x, others);
      for (Index block = 0; block < given.depth; ++block) solved->set(x, block, codes[block]);
    };
    const Mistake mistake{
        {"scale-select",
         fmt::format(
             "The values are right, but the scales of {} are not those given: each K block's share of a {} is off by a "
             "factor of its own.",
             side_name(side), line_name(side)),
         "Check which register, byte and lane the instruction reads the scales from; `wavemma layout --operand "
         "scale_a` shows them."},
        [=](Story& story) {
          story.sides[side].scales = given.with([solved](At at) { return solved->at(at.x, at.q); });
        }};
    // Solving every line is slow, so one comes first.
    const Index first = line_of(screen.scene().sample.front(), side);
    solve(first);
    Screen trial(screen.scene(), after(screen.story(), mistake), &screen);
    if (!std::ranges::all_of(others, [&](Index other) {
          return trial.agrees(side == kSideA ? Cell{first, other} : Cell{other, first});
        }))
      continue;
    for (Index x = 0; x < given.lines; ++x) solve(x);
    if (!offer(mistake)) return;
  }
}

}  // namespace wavemma::diagnosis
