#include "wavemma/validation/diagnose/mistakes/mistakes.h"

#include <fmt/core.h>

#include <set>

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

std::vector<double> weights_of(Estimator& estimator, int side, Loader Side::* loader, Cell source) {
  const Dataflow& flow = estimator.flow();
  const Side& own = flow.sides[side];
  const Index x = line_of(source, side);
  const std::vector<double>& other = estimator.line(1 - side, line_of(source, 1 - side));
  std::vector<double> weights((own.*loader).depth);
  const bool of_scales = loader == &Side::scales;
  const std::vector<double> factors = of_scales              ? own.values.values(x)
                                      : own.scales.present() ? own.scales_by_line().values(x)
                                                             : std::vector<double>();
  for (Index q = 0; q < own.values.depth; ++q) {
    const Index k = own.k_of({x, q});
    if (k >= flow.k) continue;
    if (of_scales) {
      weights[k / flow.scale_block] += factors[q] * other[k];
    } else {
      weights[q] = other[k] * (factors.empty() ? 1 : factors[k / flow.scale_block]);
    }
  }
  return weights;
}

std::vector<Index> wrong_pitches(Index blocks) {
  std::set pitches{blocks - 1, blocks + 1, blocks / 2, 2 * blocks, round_up(blocks, 4), round_up(blocks, 8)};
  std::erase_if(pitches, [&](Index pitch) { return pitch <= 0 || pitch == blocks || blocks <= 1; });
  return {pitches.begin(), pitches.end()};
}

Loader ShorterBlocks::of(const Loader& numbers) const {
  Loader longer = numbers.with([numbers, rest = beyond](Coord at) -> Code {
    if (rest == Beyond::kNextLine) at = with_pitch(numbers.depth, numbers.depth)(at);
    if (rest == Beyond::kLast) at.q = std::min(at.q, numbers.depth - 1);
    return at.x < numbers.lines && at.q < numbers.depth ? numbers(at) : 0;
  });
  longer.depth *= factor;
  return longer;
}

std::string ShorterBlocks::text(Index block) const {
  return fmt::format("advance every {} k, not every {}, so they run out before the end of K", block / factor, block);
}

std::vector<ShorterBlocks> shorter_blocks(Index block) {
  constexpr Index kShortest = 16;
  constexpr Index kLargestFactor = 8;
  using enum ShorterBlocks::Beyond;
  std::vector<ShorterBlocks> all;
  for (Index factor = 2; block != kWholeSide && factor <= kLargestFactor; factor *= 2) {
    if (block % (factor * kShortest) != 0) break;
    for (const auto beyond : {kNextLine, kZeros, kLast}) all.push_back({factor, beyond});
  }
  return all;
}

PossibleCause wrong_start(std::string_view array, std::string_view access, Index offset) {
  return {CauseKind::kWrongStart,
          fmt::format("{} is {} from {} {} {} its start.", array, access, std::abs(offset),
                      std::abs(offset) == 1 ? "entry" : "entries", offset > 0 ? "after" : "before"),
          "Check the pointer: a view's offset in its storage, and whether an offset counts bytes or entries."};
}

PossibleCause shifted_lines(int side, Index step) {
  return {CauseKind::kOutputOffset,
          fmt::format("Each {0} of the output holds the {0} {1} {2} it.", line_name(side), std::abs(step),
                      step > 0 ? "after" : "before"),
          fmt::format("Check the offset of {} and of D.", side_name(side))};
}

PossibleCause wrapped_lines(int side, Index end) {
  return {CauseKind::kWrappedOffset,
          fmt::format("An offset wraps after {0} {1}s: {2}'s {1}s from {0} on are its first ones again.", end,
                      line_name(side), side_name(side)),
          kWrapFix};
}

std::vector<std::vector<int>> scaled_sides(const Dataflow& flow) {
  std::vector<std::vector<int>> choices;
  for (const int side : kSides) {
    if (flow.sides[side].scales.present()) choices.push_back({side});
  }
  if (choices.size() == 2) choices.push_back({kSideA, kSideB});
  return choices;
}

int dense_side(const GemmTest& test) { return test.intended.sides[kSideB].index.present() ? kSideA : kSideB; }

std::vector<int> dense_sides(const GemmTest& test) {
  return test.instruction().sparse ? std::vector{dense_side(test)} : std::vector{kSideA, kSideB};
}

}  // namespace wavemma::diagnosis
