// Finds a permutation of an operand's index bits.
//
// An element is linear in each operand: the sum over q of X[x][q] * w[q]. Take a line whose low bits are zero. Then it
// only matters where the low bits of q go, and the element is a sum of entries of one table, T[source][place]. That
// makes a candidate cost a few additions, so millions can be tried.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "wavemma/validation/diagnose/mistakes/mistakes.h"
#include "wavemma/validation/reference/f64_product.h"

namespace wavemma::diagnosis {
namespace {

/// The bits that are permuted: the lowest of the line, and of q.
struct Window {
  int x_bits = 0;
  int q_bits = 0;

  [[nodiscard]] int bits() const { return x_bits + q_bits; }
  [[nodiscard]] double additions() const {
    double count = std::exp2(q_bits - 1);
    for (int bit = 0; bit < q_bits; ++bit) count *= bits() - bit;
    return count;
  }
};

/// The largest windows within the effort.
std::vector<Window> windows_for(const Feed& feed, double effort) {
  constexpr int kMostLineBits = 6;
  constexpr int kMostDepthBits = 8;
  std::vector<Window> windows;
  for (int q_bits = std::min(bits_for(feed.depth), kMostDepthBits); q_bits >= 0; --q_bits) {
    Window window{std::min(bits_for(feed.lines), kMostLineBits), q_bits};
    const auto table_cost = [&] { return std::exp2(window.bits()) * static_cast<double>(feed.depth); };
    while (window.x_bits >= 0 && window.additions() + table_cost() > effort) --window.x_bits;
    if (window.x_bits > (windows.empty() ? -1 : windows.back().x_bits)) windows.push_back(window);
  }
  return windows;
}

/// w: what each entry of the feed's line is multiplied by in this element.
std::vector<double> weights_of(Screen& screen, int side, Feed Side::* feed, Cell source) {
  const Story& story = screen.story();
  const Side& own = story.sides[side];
  const Index x = line_of(source, side);
  const std::vector<double>& other = screen.line(1 - side, line_of(source, 1 - side));
  std::vector<double> weights((own.*feed).depth);
  const bool of_scales = feed == &Side::scales;
  const std::vector<double> factors = of_scales              ? own.values.values(x)
                                      : own.scales.present() ? own.scales.values(x)
                                                             : std::vector<double>();
  for (Index q = 0; q < own.values.depth; ++q) {
    const Index k = own.k_of({x, q});
    if (k >= story.k) continue;
    if (of_scales) {
      weights[k / story.scale_block] += factors[q] * other[k];
    } else {
      weights[q] = other[k] * (factors.empty() ? 1 : factors[k / story.scale_block]);
    }
  }
  return weights;
}

PossibleCause misplaced_scales(std::string_view owner, std::string_view how) {
  return {
      CauseKind::kScaleSelect, fmt::format("The scales of {} are read from the wrong places: {}.", owner, how),
      "Lay the scales out as the kernel loads them; `wavemma layout --operand scale_a` shows their lanes and bytes."};
}

/// Tries every permutation of one window's bits against a few elements.
class WindowSearch {
 public:
  WindowSearch(Screen& screen, int side, Feed Side::* feed, Window window, bool at_tile_origins, const Offer& offer)
      : screen_(screen), side_(side), feed_(feed), window_(window), offer_(offer) {
    constexpr std::size_t kGoals = 12;
    const Index low_lines = (Index{1} << window.x_bits) - 1;
    for (Cell cell : screen.scene().sample) {
      line_of(cell, side) &= ~low_lines;
      if (at_tile_origins) cell = {cell.row & -screen.scene().tile(kSideA), cell.col & -screen.scene().tile(kSideB)};
      const std::optional<Goal> goal = goal_at(screen, cell);
      if (!goal || (line_of(goal->source, side) & low_lines) != 0) continue;
      if (std::abs(goal->sum) > 4 * goal->tolerance) goals_.push_back(*goal);
      if (goals_.size() == kGoals) break;
    }
    tables_.resize(goals_.size());
  }

  /// Returns whether to go on.
  bool run() {
    if (goals_.empty()) return true;
    folded_ = {table(0)};
    while (std::ssize(folded_) < window_.q_bits) folded_.emplace_back(folded_.back().size() / 4);
    order_.resize(window_.bits());
    std::iota(order_.begin(), order_.end(), 0);
    return window_.q_bits == 0 ? !is_near(0, table(0)[0]) || check() : extend(0);
  }

 private:
  /// Entry (place << bits) + source.
  const std::vector<double>& table(std::size_t number) {
    std::vector<double>& entries = tables_[number];
    if (!entries.empty()) return entries;
    const Feed& feed = screen_.story().sides[side_].*feed_;
    const Cell cell = goals_[number].source;
    const Index places = Index{1} << window_.q_bits;
    const Index tiles = (feed.depth + places - 1) / places;
    const auto append_by_place = [&](std::vector<double> line, double padding, std::vector<double>& rows) {
      line.resize(tiles * places, padding);
      for (Index place = 0; place < places; ++place) {
        for (Index tile = 0; tile < tiles; ++tile) rows.push_back(line[tile * places + place]);
      }
    };
    std::vector<double> weights;
    std::vector<double> values;
    append_by_place(weights_of(screen_, side_, feed_, cell), 0, weights);
    for (Index x = 0; x < Index{1} << window_.x_bits; ++x)
      append_by_place(feed.values(line_of(cell, side_) + x), feed.value(kNowhere), values);
    entries.resize(places << window_.bits());
    add_f64_product(weights, values, tiles, entries);
    return entries;
  }

  /// The first `bit` entries of order_ are chosen, and the rest ascend. Table `bit` is over the bits that are left.
  bool extend(int bit) {
    const std::vector<double>& entries = folded_[bit];
    const int left = window_.bits() - bit;
    for (int choice = 0; choice < left; ++choice) {
      const bool last = bit + 1 == window_.q_bits;
      if (last && !is_near(0, entries[0] + entries[(Index{1} << left) + (Index{1} << choice)])) continue;
      const auto first = order_.begin() + bit;
      std::rotate(first, first + choice, first + choice + 1);
      if (!last) fold(entries, left, choice, folded_[bit + 1]);
      if (!(last ? check() : extend(bit + 1))) return false;
      std::rotate(first, first + 1, first + choice + 1);
    }
    return true;
  }

  /// Adds each pair of places, of which the second is read from the first's source with bit `choice` set.
  static void fold(const std::vector<double>& entries, int source_bits, int choice, std::vector<double>& folded) {
    const Index sources = Index{1} << source_bits;
    const Index low = (Index{1} << choice) - 1;
    double* next = folded.data();
    for (const double* even = entries.data(); even != entries.data() + entries.size(); even += 2 * sources) {
      const double* const odd = even + sources + low + 1;
      for (Index rest = 0; rest < sources / 2; ++rest) {
        const Index source = rest + (rest & ~low);
        *next++ = even[source] + odd[source];
      }
    }
  }

  [[nodiscard]] bool is_near(std::size_t number, double sum) const {
    return std::abs(sum - goals_[number].sum) < goals_[number].tolerance;
  }

  /// Tries the other goals, and then every place for the line's bits.
  bool check() {
    BitMap map{window_.q_bits, order_};
    for (std::size_t number = 1; number < goals_.size(); ++number) {
      const std::vector<double>& entries = table(number);
      double sum = 0;
      for (Index place = 0; place < Index{1} << window_.q_bits; ++place) {
        const At source = map({0, place});
        sum += entries[(place << window_.bits()) + (source.x << window_.q_bits) + source.q];
      }
      if (!is_near(number, sum)) return true;
    }
    // If the line's bits are all that moves, the search of the output has found it, unless scales or indices stay.
    const Side& own = screen_.story().sides[side_];
    const bool lines_alone = std::ranges::is_sorted(map.targets);
    if (lines_alone && !own.scales.present() && !own.index.present()) return true;
    do {
      if (!std::ranges::is_sorted(map.targets) && !offer_(mistake_for(map))) return false;
    } while (std::next_permutation(map.targets.begin() + window_.q_bits, map.targets.end()));
    return true;
  }

  [[nodiscard]] Mistake mistake_for(const BitMap& map) const {
    if (feed_ == &Side::scales) {
      return moving(misplaced_scales(side_name(side_), map.text(line_name(side_), "block")), side_, feed_, map);
    }
    const bool sparse = screen_.story().sides[side_].index.present();
    int moved_bits = window_.bits();
    while (map.targets[moved_bits - 1] == moved_bits - 1) --moved_bits;
    if (moved_bits <= window_.q_bits && !sparse)
      return k_mismatch(side_, [map](Index k) { return map({0, k}).q; }, Index{1} << moved_bits);
    return moving(
        {moved_bits <= window_.q_bits ? CauseKind::kKMismatch : CauseKind::kPermutedOperand,
         fmt::format("{} is read from the wrong places: {}.", side_name(side_),
                     map.text(line_name(side_), sparse ? "stored k" : "k")),
         fmt::format(
             "Check the index arithmetic of its load; `wavemma layout --operand {}` shows where each element belongs.",
             name_of(screen_.scene().operand_of(side_)))},
        side_, feed_, map);
  }

  Screen& screen_;
  int side_;
  Feed Side::* feed_;
  Window window_;
  const Offer& offer_;
  std::vector<Goal> goals_;
  std::vector<std::vector<double>> tables_;
  std::vector<std::vector<double>> folded_;
  std::vector<int> order_;  ///< The source of each bit.
};

/// Beyond the windows: any two bits exchanged, however high.
void search_exchanges(const Feed& given, int side, Feed Side::* feed, const Offer& offer) {
  BitMap map{bits_for(given.depth), std::vector<int>(bits_for(given.depth) + bits_for(given.lines))};
  std::iota(map.targets.begin(), map.targets.end(), 0);
  const bool scales = feed == &Side::scales;
  for (int high = 1; high < std::ssize(map.targets); ++high) {
    for (int low = 0; low < high; ++low) {
      std::swap(map.targets[low], map.targets[high]);
      const PossibleCause cause{scales                ? CauseKind::kScaleSelect
                                : high < map.low_bits ? CauseKind::kKMismatch
                                                      : CauseKind::kPermutedOperand,
                                fmt::format("In the {} of {}, {}.", scales ? "scales" : "values", side_name(side),
                                            map.text(line_name(side), scales ? "block" : "k")),
                                "Check the index arithmetic of their load."};
      if (!offer(moving(cause, side, feed, map))) return;
      std::swap(map.targets[low], map.targets[high]);
    }
  }
}

}  // namespace

void search_shared_scale_bits(Screen& screen, const Offer& offer) {
  constexpr Window kLargest{5, 3};
  const Story& story = screen.story();
  const Feed& a = story.sides[kSideA].scales;
  const Feed& b = story.sides[kSideB].scales;
  const std::optional<Goal> goal = goal_at(screen, {0, 0});
  if (!a.present() || !goal) return;
  const Window window{std::min(kLargest.x_bits, bits_for(std::min(a.lines, b.lines))),
                      std::min(kLargest.q_bits, bits_for(a.depth))};
  std::vector<double> unscaled = weights_of(screen, kSideA, &Side::scales, goal->source);
  for (Index block = 0; block < a.depth; ++block) unscaled[block] /= b.value({0, block});

  BitMap map{window.q_bits, std::vector<int>(window.bits())};
  std::iota(map.targets.begin(), map.targets.end(), 0);
  while (std::ranges::next_permutation(map.targets).found) {
    // The first element does not depend on where the line's bits go, so a miss skips all their orders.
    double sum = 0;
    for (Index block = 0; block < a.depth; ++block)
      sum += unscaled[block] * a.value(map({0, block})) * b.value(map({0, block}));
    if (!(std::abs(sum - goal->sum) < goal->tolerance)) {
      std::sort(map.targets.begin() + window.q_bits, map.targets.end(), std::greater<>());
      continue;
    }
    const auto apply = [map](Story& changed) {
      for (Side& side : changed.sides) side.scales = side.scales.moved(map);
    };
    if (!offer({misplaced_scales("A and B", map.text("line", "block")), apply})) return;
  }
}

void search_operand_bits(Screen& screen, int side, double effort, bool at_tile_origins, const Offer& offer) {
  constexpr double kEffortForExchanges = 1e7;
  for (const auto feed : {&Side::scales, &Side::values}) {
    const Feed& given = screen.story().sides[side].*feed;
    if (!given.present() || given.depth == 0) continue;
    for (const Window window : windows_for(given, effort)) {
      if (!WindowSearch(screen, side, feed, window, at_tile_origins, offer).run()) return;
    }
    if (effort > kEffortForExchanges) search_exchanges(given, side, feed, offer);
  }
}

}  // namespace wavemma::diagnosis
