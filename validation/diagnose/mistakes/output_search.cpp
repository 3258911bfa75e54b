// Finds where the elements of the product went, by looking for the output's values among them.

#include <fmt/core.h>

#include <algorithm>

#include "wavemma/validation/diagnose/mistakes/mistakes.h"

namespace wavemma::diagnosis {
namespace {

constexpr const char* kFix =
    "Check the index arithmetic of the store, and of the loads' rows and columns; `wavemma layout --operand d` shows "
    "where each element is.";

/// Whether the output's `cell` holds what the screen's story puts at `source`.
bool holds(Screen& screen, Cell cell, Cell source, bool c_stays) {
  const Scene& scene = screen.scene();
  if (cell.row >= scene.got.rows || cell.col >= scene.got.cols) return true;
  const std::optional<Cell> origin = screen.story().source_of(source);
  if (!origin) return scene.is_blank(cell);
  return scene.agrees(scene.got_at(cell), screen.estimate(*origin, c_stays ? cell : *origin));
}

Mistake output_mistake(const std::string& text, OutputMap map, bool c_stays, bool leaves_blanks) {
  return {{CauseKind::kPermutedOutput, c_stays ? text + " C comes out in its place." : text, kFix},
          [map = std::move(map), c_stays](Story& story) {
            story.move_output(map);
            story.c_stays = c_stays;
          },
          false,
          leaves_blanks};
}

/// Chooses each bit's target in turn. With some bits chosen, the elements that have only those can be checked already.
class BitSearch {
 public:
  BitSearch(Screen& screen, bool c_stays, const Offer& offer)
      : screen_(screen), c_stays_(c_stays), offer_(offer), map_{bits_for(screen.scene().got.cols)} {
    map_.targets.resize(map_.low_bits + bits_for(screen.scene().got.rows));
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
    constexpr Index kWitnesses = 4;
    const Index newest = Index{1} << bit;
    if (!holds_place(newest)) return false;
    return std::ranges::all_of(
        std::span(screen_.scene().sample).first(std::min(kWitnesses, std::ssize(screen_.scene().sample))),
        [&](Cell cell) { return holds_place(newest | ((cell.row << map_.low_bits | cell.col) & (newest - 1))); });
  }

  bool holds_place(Index place) {
    const At at{place >> map_.low_bits, place & ((Index{1} << map_.low_bits) - 1)};
    const At source = map_(at);
    return holds(screen_, {at.x, at.q}, {source.x, source.q}, c_stays_);
  }

  bool offer() {
    const auto source = [map = map_](Cell cell) {
      const At at = map({cell.row, cell.col});
      return Cell{at.x, at.q};
    };
    return offer_(
        output_mistake(fmt::format("D has the right values in the wrong places. To find the element at a place, {}.",
                                   map_.text("row", "column")),
                       source, c_stays_, false));
  }

  Screen& screen_;
  bool c_stays_;
  const Offer& offer_;
  BitMap map_;
  std::vector<bool> taken_;
  int steps_left_ = 3000;  ///< Data with many equal elements would allow every permutation.
};

/// For each of the first lines of the output, the line of the product that it holds, or -1. Empty if too few hold one.
std::vector<Index> find_lines(Screen& screen, int side, Index count, bool c_stays) {
  constexpr Index kWitnesses = 4;
  constexpr Index kLinesBeforeGivingUp = 2;
  const std::vector<Index> witnesses = spread_lines(screen.story().lines(1 - side), kWitnesses, 1 - side);
  const auto is_source = [&](Index line, Index source) {
    return std::ranges::all_of(witnesses, [&](Index other) {
      return holds(screen, crossing(side, line, other), crossing(side, source, other), c_stays);
    });
  };
  std::vector<Index> map(count, -1);
  for (Index line = 0; line < count; ++line) {
    for (Index turn = 0; turn < count && map[line] < 0; ++turn) {
      if (is_source(line, (line + turn) % count)) map[line] = (line + turn) % count;
    }
    if (line + 1 == kLinesBeforeGivingUp && std::ranges::max(map) < 0) return {};
  }
  return map;
}

std::vector<bool> ways_of_c(const Screen& screen) {
  return screen.story().c.present() && screen.story().c_factor != 0 ? std::vector{false, true} : std::vector{false};
}

}  // namespace

void search_output_bits(Screen& screen, const Offer& offer) {
  if (!screen.agrees({0, 0})) return;  // No permutation of bits moves that element.
  for (const bool c_stays : ways_of_c(screen)) BitSearch(screen, c_stays, offer).extend(0);
}

void search_output_lines(Screen& screen, const Offer& offer) {
  const Index longest = screen.story().causes.empty() ? 256 : 32;
  for (const int side : kSides) {
    for (const bool c_stays : ways_of_c(screen)) {
      const std::vector<Index> map = find_lines(screen, side, std::min(longest, screen.story().lines(side)), c_stays);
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
      // Lines that are merely missing are a pattern, not a cause.
      bool moves = false;
      for (Index line = 0; line < std::ssize(map); ++line) moves = moves || (map[line] >= 0 && map[line] != line);
      if (!moves) continue;
      const std::string text =
          fmt::format("D has right values in the wrong places: of every {} {}s, the output holds {}.", period,
                      line_name(side), map_text(source, period));
      if (!offer(output_mistake(text, repeating_lines(side, {map.begin(), map.begin() + period}), c_stays,
                                std::ranges::min(map) < 0)))
        return;
    }
  }
}

}  // namespace wavemma::diagnosis
