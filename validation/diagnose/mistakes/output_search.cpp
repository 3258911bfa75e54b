// Finds where the elements of the product went, by looking for the output's values among them.

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "wavemma/validation/diagnose/mistakes/mistakes.h"

namespace wavemma::diagnosis {
namespace {

constexpr const char* kFix =
    "Check the index arithmetic of the store, and of the loads' rows and columns; `wavemma layout --operand d` shows "
    "where each element is.";

/// Whether the output's `cell` holds what the estimator's dataflow puts at `source`.
bool holds(Estimator& estimator, Cell cell, Cell source, bool c_stays) {
  const GemmTest& test = estimator.test();
  if (cell.row >= test.got.rows || cell.col >= test.got.cols) return true;
  const std::optional<Cell> origin = estimator.flow().source_of(source);
  if (!origin) return test.is_unwritten(cell);
  return test.agrees(test.got_at(cell), estimator.estimate(*origin, c_stays ? cell : *origin));
}

Mistake output_mistake(PossibleCause cause, OutputMap map, bool c_stays, bool leaves_unwritten) {
  if (c_stays) cause.explanation += " C is loaded with the same mistake, so it lands in the right position.";
  return {std::move(cause),
          [map = std::move(map), c_stays](Dataflow& flow) {
            flow.move_output(map);
            flow.c_stays = c_stays;
          },
          false, leaves_unwritten};
}

/// Chooses each bit's target in turn. With some bits chosen, the elements that have only those can be checked already.
class BitSearch {
 public:
  BitSearch(Estimator& estimator, bool c_stays, const MistakeSink& offer)
      : estimator_(estimator), c_stays_(c_stays), offer_(offer), map_{bits_for(estimator.test().got.cols)} {
    map_.targets.resize(map_.low_bits + bits_for(estimator.test().got.rows));
    taken_.resize(map_.targets.size());
  }

  /// Returns whether to go on.
  bool extend(int bit) {
    const int bits = static_cast<int>(map_.targets.size());
    if (bit == bits) return std::ranges::is_sorted(map_.targets) || offer();
    for (int turn = 0; turn < bits; ++turn) {
      const int target = (bit + turn) % bits;
      if (taken_[target]) continue;
      if (--steps_left_ < 0) return false;
      map_.targets[bit] = target;
      if (!is_consistent(bit)) continue;
      taken_[target] = true;
      if (!extend(bit + 1)) return false;
      taken_[target] = false;
    }
    return true;
  }

 private:
  bool is_consistent(int bit) {
    constexpr Index kWitnesses = 4;  // Few, since the estimator checks what passes.
    const Index newest = Index{1} << bit;
    if (!holds_place(newest)) return false;
    return std::ranges::all_of(
        std::span(estimator_.test().sample).first(std::min(kWitnesses, std::ssize(estimator_.test().sample))),
        [&](Cell cell) { return holds_place(newest | ((cell.row << map_.low_bits | cell.col) & (newest - 1))); });
  }

  bool holds_place(Index place) {
    const Coord at{place >> map_.low_bits, place & ((Index{1} << map_.low_bits) - 1)};
    const Coord source = map_(at);
    return holds(estimator_, {at.x, at.q}, {source.x, source.q}, c_stays_);
  }

  bool offer() {
    const auto source = [map = map_](Cell cell) {
      const Coord at = map({cell.row, cell.col});
      return Cell{at.x, at.q};
    };
    const std::string text = fmt::format(
        "D has the right values in the wrong places. To find the element at a place, {}.", map_.text("row", "column"));
    return offer_(output_mistake({CauseKind::kPermutedOutput, text, kFix}, source, c_stays_, false));
  }

  Estimator& estimator_;
  bool c_stays_;
  const MistakeSink& offer_;
  BitMap map_;
  std::vector<bool> taken_;
  static constexpr int kMostSteps = 3000;  ///< Data with many equal elements would allow every permutation.
  int steps_left_ = kMostSteps;
};

/// The map with the shortest period, whose every repetition is a witness. Empty if there is none.
std::vector<Index> periodic_lines(Index count, const std::function<bool(Index line, Index source)>& is_source) {
  constexpr Index kFewestRepeats = 8;
  for (Index period = 2; period * kFewestRepeats <= count; period *= 2) {
    std::vector<Index> map(count / period * period);
    const auto fill = [&](Index place, Index source) {
      for (Index first = 0; first < std::ssize(map); first += period) {
        if (!is_source(first + place, first + source)) return false;
        map[first + place] = first + source;
      }
      return true;
    };
    const auto has_source = [&](Index place) {
      for (Index turn = 0; turn < period; ++turn) {
        if (fill(place, (place + turn) % period)) return true;
      }
      return false;
    };
    Index place = 0;
    while (place < period && has_source(place)) ++place;
    if (place == period) return map;
  }
  return {};
}

/// For each of the first lines of the output, the line of the product that it holds, or -1. Empty if too few hold one.
std::vector<Index> find_lines(Estimator& estimator, int side, Index count, bool c_stays) {
  constexpr Index kWitnesses = 4;  // Few, since the estimator checks what passes.
  constexpr Index kLinesBeforeGivingUp = 2;
  const std::vector<Index> witnesses = spread_lines(estimator.flow().lines(1 - side), kWitnesses, 1 - side);
  const auto is_source = [&](Index line, Index source) {
    return std::ranges::all_of(witnesses, [&](Index other) {
      return holds(estimator, crossing(side, line, other), crossing(side, source, other), c_stays);
    });
  };
  const auto is_unwritten = [&](Index line) {
    return std::ranges::all_of(witnesses,
                               [&](Index other) { return estimator.test().is_unwritten(crossing(side, line, other)); });
  };
  std::vector<Index> map(count, -1);
  bool has_found = false;
  for (Index line = 0, misses = 0; line < count; ++line) {
    const bool may_lead_a_shift = !has_found && is_unwritten(line);
    const Index turns = may_lead_a_shift && line >= kLinesBeforeGivingUp ? 0 : count;
    for (Index turn = 0; turn < turns && map[line] < 0; ++turn) {
      if (is_source(line, (line + turn) % count)) map[line] = (line + turn) % count;
    }
    has_found = has_found || map[line] >= 0;
    if (!has_found && !may_lead_a_shift && ++misses == kLinesBeforeGivingUp) return {};
  }
  if (!has_found) return {};
  if (std::ssize(witnesses) == kWitnesses) return map;
  // With so few rows or columns, a line that is only a little off may agree with several others by chance.
  constexpr Index kMovedPerDoubt = 4;
  Index moved = 0;
  Index doubtful = 0;
  for (Index line = 0; line < count; ++line) {
    if (map[line] < 0 || map[line] == line) continue;
    ++moved;
    Index sources = 0;
    for (Index source = 0; source < count; ++source) sources += is_source(line, source) ? 1 : 0;
    doubtful += sources > 1 ? 1 : 0;
  }
  const bool is_sure = kMovedPerDoubt * doubtful <= moved && moved * std::ssize(witnesses) >= kWitnesses;
  return is_sure ? map : periodic_lines(count, is_source);
}

/// The line from which the map starts over; 0 if it does anything else.
Index wrap_of(std::span<const Index> map) {
  const Index end = std::ranges::max(map) + 1;
  for (Index line = 0; line < std::ssize(map); ++line) {
    if (end <= 0 || map[line] != line % end) return 0;
  }
  return end;
}

/// How much further on each line's source is; 0 unless that is the same for all, and only those at the ends lack one.
Index shift_of(std::span<const Index> map) {
  const auto last = std::ranges::max_element(map);
  const Index step = *last - (last - map.begin());
  for (Index line = 0; line < std::ssize(map); ++line) {
    const Index source = line + step;
    if (map[line] != (source >= 0 && source < std::ssize(map) ? source : -1)) return 0;
  }
  return step;
}

/// Whether the dataflow stores along this side's lines by a wrong rule, and along the other side's by the right one.
bool moves_only(const Estimator& estimator, int side) {
  const Dataflow& flow = estimator.flow();
  return flow.output && std::ranges::all_of(estimator.test().sample, [&](Cell cell) {
           return line_of(flow.source_of(cell).value_or(cell), 1 - side) == line_of(cell, 1 - side);
         });
}

/// Nothing if the map moves no line. Lines that are merely missing are a pattern, not a cause.
std::optional<Mistake> lines_mistake(int side, std::span<const Index> map, Index lines, bool c_stays) {
  bool moves = false;
  for (Index line = 0; line < std::ssize(map); ++line) moves = moves || (map[line] >= 0 && map[line] != line);
  if (!moves) return std::nullopt;
  if (const Index step = shift_of(map); step != 0) {
    const auto shifted = [=](Cell cell) {
      line_of(cell, side) += step;
      return cell;
    };
    return output_mistake(shifted_lines(side, step), shifted, c_stays, /*leaves_unwritten=*/true);
  }
  Index period = 1;
  const auto source = [&](Index line) {
    return map[line % period] < 0 ? -1 : line - line % period + map[line % period];
  };
  const auto repeats = [&] {
    for (Index line = 0; line < std::ssize(map); ++line) {
      if (source(line) != map[line] || map[line % period] >= period) return false;
    }
    return true;
  };
  while (period < std::ssize(map) && !repeats()) ++period;
  if (2 * period > std::ssize(map) && std::ssize(map) == lines) period = std::ssize(map);
  const std::string text = fmt::format("D has right values in the wrong places: of every {} {}s, the output holds {}.",
                                       period, line_name(side), map_text(source, period));
  Mistake mistake =
      output_mistake({CauseKind::kPermutedOutput, text, kFix},
                     repeating_lines(side, {map.begin(), map.begin() + period}), c_stays, std::ranges::min(map) < 0);
  if (const Index end = wrap_of(map); end > 1 && period == std::ssize(map)) mistake.cause = wrapped_lines(side, end);
  return mistake;
}

std::vector<bool> ways_of_c(const Estimator& estimator) {
  return estimator.flow().c.present() && estimator.flow().c_factor != 0 ? std::vector{false, true} : std::vector{false};
}

}  // namespace

void search_output_bits(Estimator& estimator, const MistakeSink& offer) {
  // No permutation of bits moves the first element.
  if (!estimator.test().sees_all() || !estimator.agrees({0, 0})) return;
  for (const bool c_stays : ways_of_c(estimator)) BitSearch(estimator, c_stays, offer).extend(0);
}

void search_output_start(Estimator& estimator, const MistakeSink& offer) {
  constexpr Index kFarthest = 1 << 16;
  constexpr Index kWitnesses = 4;  // Few, since the estimator checks what passes.
  const GemmTest& test = estimator.test();
  const Index n = test.got.cols;
  const Index middle = test.got.rows / 2 * n + std::max<Index>(n - kWitnesses, 0) / 2;
  const Index reach = std::min({kFarthest, middle, test.got.rows * n - middle - kWitnesses});
  if (!test.sees_all() || reach <= 0) return;
  const auto cell_at = [n](Index address) { return Cell{address / n, address % n}; };
  std::array<Estimate, kWitnesses> right;
  for (Index i = 0; i < kWitnesses; ++i) right[i] = estimator.estimate(cell_at(middle + i)).value();
  const auto is_at = [&](Index offset) {
    Index i = 0;
    while (i < kWitnesses && test.agrees(test.got_at(cell_at(middle + i + offset)), right[i])) ++i;
    return i == kWitnesses;
  };
  if (is_at(0)) return;
  for (Index offset = -reach; offset <= reach; ++offset) {
    if (offset % n == 0 || !is_at(offset)) continue;  // Whole rows are a map of the lines.
    const auto flat = [=](Cell cell) { return cell_at(cell.row * n + cell.col - offset); };
    offer(output_mistake(wrong_start("D", "written", offset), flat, /*c_stays=*/false, /*leaves_unwritten=*/true));
    const Cell step{cell_at(middle).row - cell_at(middle + offset).row,
                    cell_at(middle).col - cell_at(middle + offset).col};
    if (step.row == 0) return;
    PossibleCause both = shifted_lines(kSideA, step.row);
    both.explanation += " " + shifted_lines(kSideB, step.col).explanation;
    offer(output_mistake(
        both, [=](Cell cell) { return Cell{cell.row + step.row, cell.col + step.col}; },
        /*c_stays=*/false, /*leaves_unwritten=*/true));
    return;
  }
}

void search_output_lines(Estimator& estimator, const MistakeSink& offer) {
  constexpr Index kWorkgroupTile = 256;
  constexpr Index kInstructionTile = 32;  // After a first mistake, since the cost is quadratic.
  if (!estimator.test().sees_all()) return;
  const Index longest = estimator.flow().causes.empty() ? kWorkgroupTile : kInstructionTile;
  for (const int side : kSides) {
    // The map that is found could undo such a first mistake, which the output would then not show.
    if (moves_only(estimator, side)) continue;
    const Index lines = estimator.flow().lines(side);
    for (const bool c_stays : ways_of_c(estimator)) {
      const std::vector<Index> map = find_lines(estimator, side, std::min(longest, lines), c_stays);
      if (const std::optional<Mistake> mistake = lines_mistake(side, map, lines, c_stays); mistake && !offer(*mistake))
        return;
    }
  }
}

}  // namespace wavemma::diagnosis
