// Finds scales that are none of those given, by regressing each line of the output on its blocks of K.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <memory>

#include "wavemma/validation/diagnose/mistakes/mistakes.h"
#include "wavemma/validation/diagnose/mistakes/regression.h"

namespace wavemma::diagnosis {
namespace {

/// The scales that explain one line of the output best.
std::vector<double> solve_scales(Estimator& estimator, int side, Index x, std::span<const Index> others) {
  const Dataflow& flow = estimator.flow();
  const Loader scales = flow.sides[side].scales_by_line();
  std::vector<Equation> equations;
  for (const Index other : others) {
    if (const auto observed = observed_sum_at(estimator, crossing(side, x, other)))
      equations.push_back({*observed, &estimator.line(side, x), &estimator.line(1 - side, other)});
  }
  for (Equation& seen : equations) seen.observed.c_term = 0;
  std::vector<Index> groups(flow.k);
  for (Index k = 0; k < flow.k; ++k) groups[k] = k / flow.scale_block;
  std::vector<double> solved = regress(equations, groups);
  solved.resize(scales.depth);
  for (Index block = 0; block < scales.depth; ++block) solved[block] *= scales.value({x, block});
  return solved;
}

/// Each K block gets the scales of the block that are nearest to the solved ones. Unlike those, these are not blurred
/// by the rounding of the output.
Mistake nearest_blocks(Estimator& estimator, int side, std::span<const Index> others) {
  constexpr Index kLines = 8;
  const Loader given = estimator.flow().sides[side].scales_by_line();
  std::vector<std::vector<double>> distances(given.depth, std::vector<double>(given.depth));
  for (const Index x : spread_lines(estimator.test().scope(), kLines, side)) {
    const std::vector<double> solved = solve_scales(estimator, side, x, others);
    const std::vector<double> own = given.values(x);
    for (Index block = 0; block < given.depth; ++block) {
      for (Index source = 0; source < given.depth; ++source) {
        const double distance = std::abs(solved[block] / own[source] - 1);
        distances[block][source] += distance < 1 ? distance : 1;
      }
    }
  }
  std::vector<Index> sources;
  for (const std::vector<double>& row : distances) {
    const Index nearest = std::ranges::min_element(row) - row.begin();
    sources.push_back(row[nearest] < row[sources.size()] ? nearest : std::ssize(sources));
  }
  return moving({CauseKind::kScaleSelect,
                 fmt::format("The scales of {} are the wrong ones: K blocks 0, 1, 2, ... get those of {}.",
                             side_name(side), list_text(sources)),
                 scale_fix(estimator.test())},
                side, &Side::scales, [sources](Coord at) { return Coord{at.x, sources[at.q]}; });
}

}  // namespace

void search_unknown_scales(Estimator& estimator, const MistakeSink& offer) {
  constexpr Index kSpareEquations = 8;  // Without them, any output could be fitted.
  for (const int side : kSides) {
    const Loader given = estimator.flow().sides[side].scales_by_line();
    const std::vector<Index> others =
        spread_lines(estimator.flow().lines(1 - side), 2 * given.depth + kSpareEquations, 1 - side);
    if (!given.present() || estimator.flow().k == 0 || estimator.flow().scale_block == kWholeSide ||
        std::ssize(others) < given.depth + kSpareEquations)
      continue;
    const Mistake moved = nearest_blocks(estimator, side, others);
    if (Estimator(estimator.test(), after(estimator.flow(), moved), &estimator).fit()) {
      if (!offer(moved)) return;
      continue;
    }
    const auto solved = std::make_shared<Matrix>(*given.format, given.lines, given.depth);
    const auto solve = [&](Index x) {
      for (Index block = 0; const double scale : solve_scales(estimator, side, x, others))
        solved->set(x, block++, scale > 0 ? encode(*given.format, scale, {.overflow = Overflow::kSaturate}) : 0);
    };
    const Mistake mistake{
        {CauseKind::kScaleSelect,
         fmt::format(
             "The values are right, but the scales of {} are not those given: each K block's share of a {} is off by a "
             "factor of its own.",
             side_name(side), line_name(side)),
         scale_fix(estimator.test())},
        [=](Dataflow& flow) {
          flow.sides[side].scales = given.with([solved](Coord at) { return solved->at(at.x, at.q); });
          flow.sides[side].lines_per_scale = 1;
        }};
    // Solving every line is slow, so one comes first.
    const Index first = line_of(estimator.test().sample.front(), side);
    solve(first);
    Estimator tester(estimator.test(), after(estimator.flow(), mistake), &estimator);
    if (!std::ranges::all_of(others, [&](Index other) { return tester.agrees(crossing(side, first, other)); }))
      continue;
    for (Index x = 0; x < given.lines; ++x) solve(x);
    if (!offer(mistake)) return;
  }
}

}  // namespace wavemma::diagnosis
