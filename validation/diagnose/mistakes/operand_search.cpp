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
std::vector<Window> windows_for(const Loader& loader, double effort) {
  // The largest tile that a wave loads by one rule: 64 lines by 256 k.
  constexpr int kMostLineBits = 6;
  constexpr int kMostDepthBits = 8;
  std::vector<Window> windows;
  for (int q_bits = std::min(bits_for(loader.depth), kMostDepthBits); q_bits >= 0; --q_bits) {
    Window window{std::min(bits_for(loader.lines), kMostLineBits), q_bits};
    const auto table_cost = [&] { return std::exp2(window.bits()) * static_cast<double>(loader.depth); };
    while (window.x_bits >= 0 && window.additions() + table_cost() > effort) --window.x_bits;
    if (window.x_bits > (windows.empty() ? -1 : windows.back().x_bits)) windows.push_back(window);
  }
  return windows;
}

PossibleCause misplaced_scales(const GemmTest& test, std::string_view owner, std::string_view how) {
  return {CauseKind::kScaleSelect, fmt::format("The scales of {} are read from the wrong places: {}.", owner, how),
          scale_fix(test)};
}

/// Tries every permutation of one window's bits against a few elements.
class WindowSearch {
 public:
  WindowSearch(Estimator& estimator, int side, Loader Side::* loader, Window window, bool at_tile_origins,
               const MistakeSink& offer)
      : estimator_(estimator), side_(side), loader_(loader), window_(window), offer_(offer) {
    constexpr std::size_t kObservedSums = 12;  // Enough to leave one of millions of permutations.
    constexpr double kFewestTolerances = 4;    // A smaller sum would agree with too many.
    const Index low_lines = (Index{1} << window.x_bits) - 1;
    for (Cell cell : estimator.test().sample) {
      line_of(cell, side) &= ~low_lines;
      if (at_tile_origins)
        cell = {cell.row & -estimator.test().tile(kSideA), cell.col & -estimator.test().tile(kSideB)};
      const std::optional<ObservedSum> observed = observed_sum_at(estimator, cell);
      if (!observed || (line_of(observed->source, side) & low_lines) != 0) continue;
      if (std::abs(observed->sum) > kFewestTolerances * observed->tolerance) observed_sums_.push_back(*observed);
      if (observed_sums_.size() == kObservedSums) break;
    }
    tables_.resize(observed_sums_.size());
  }

  /// Returns whether to go on.
  bool run() {
    if (observed_sums_.empty()) return true;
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
    const Loader& loader = estimator_.flow().sides[side_].*loader_;
    const Cell cell = observed_sums_[number].source;
    const Index places = Index{1} << window_.q_bits;
    const Index tiles = (loader.depth + places - 1) / places;
    const auto append_by_place = [&](std::vector<double> line, double padding, std::vector<double>& rows) {
      line.resize(tiles * places, padding);
      for (Index place = 0; place < places; ++place) {
        for (Index tile = 0; tile < tiles; ++tile) rows.push_back(line[tile * places + place]);
      }
    };
    std::vector<double> weights;
    std::vector<double> values;
    append_by_place(weights_of(estimator_, side_, loader_, cell), 0, weights);
    for (Index x = 0; x < Index{1} << window_.x_bits; ++x)
      append_by_place(loader.values(line_of(cell, side_) + x), loader.value(kNowhere), values);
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
    return std::abs(sum - observed_sums_[number].sum) < observed_sums_[number].tolerance;
  }

  /// Tries the other sums, and then every place for the line's bits.
  bool check() {
    BitMap map{window_.q_bits, order_};
    for (std::size_t number = 1; number < observed_sums_.size(); ++number) {
      const std::vector<double>& entries = table(number);
      double sum = 0;
      for (Index place = 0; place < Index{1} << window_.q_bits; ++place) {
        const Coord source = map({0, place});
        sum += entries[(place << window_.bits()) + (source.x << window_.q_bits) + source.q];
      }
      if (!is_near(number, sum)) return true;
    }
    // If the line's bits are all that moves, the search of the output has found it, unless scales or indices stay.
    const Side& own = estimator_.flow().sides[side_];
    const bool lines_alone = std::ranges::is_sorted(map.targets);
    if (lines_alone && !own.scales.present() && !own.index.present()) return true;
    do {
      if (!std::ranges::is_sorted(map.targets) && !offer_(mistake_for(map))) return false;
    } while (std::next_permutation(map.targets.begin() + window_.q_bits, map.targets.end()));
    return true;
  }

  [[nodiscard]] Mistake mistake_for(const BitMap& map) const {
    if (loader_ == &Side::scales) {
      return moving(misplaced_scales(estimator_.test(), side_name(side_), map.text(line_name(side_), "block")), side_,
                    loader_, map);
    }
    const bool sparse = estimator_.flow().sides[side_].index.present();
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
             name_of(estimator_.test().operand_of(side_)))},
        side_, loader_, map);
  }

  Estimator& estimator_;
  int side_;
  Loader Side::* loader_;
  Window window_;
  const MistakeSink& offer_;
  std::vector<ObservedSum> observed_sums_;
  std::vector<std::vector<double>> tables_;
  std::vector<std::vector<double>> folded_;
  std::vector<int> order_;  ///< The source of each bit.
};

/// Beyond the windows: any two bits exchanged, however high.
void search_exchanges(const Loader& given, int side, Loader Side::* loader, const MistakeSink& offer) {
  BitMap map{bits_for(given.depth), std::vector<int>(bits_for(given.depth) + bits_for(given.lines))};
  std::iota(map.targets.begin(), map.targets.end(), 0);
  const bool scales = loader == &Side::scales;
  for (int high = 1; high < std::ssize(map.targets); ++high) {
    for (int low = 0; low < high; ++low) {
      std::swap(map.targets[low], map.targets[high]);
      const PossibleCause cause{scales                ? CauseKind::kScaleSelect
                                : high < map.low_bits ? CauseKind::kKMismatch
                                                      : CauseKind::kPermutedOperand,
                                fmt::format("In the {} of {}, {}.", scales ? "scales" : "values", side_name(side),
                                            map.text(line_name(side), scales ? "block" : "k")),
                                "Check the index arithmetic of their load."};
      if (!offer(moving(cause, side, loader, map))) return;
      std::swap(map.targets[low], map.targets[high]);
    }
  }
}

}  // namespace

void search_shared_scale_bits(Estimator& estimator, const MistakeSink& offer) {
  constexpr Window kLargest{5, 3};  // Libraries shuffle scales in tiles of 32 lines by 8 blocks.
  const Dataflow& flow = estimator.flow();
  const Loader& a = flow.sides[kSideA].scales;
  const Loader& b = flow.sides[kSideB].scales;
  const std::optional<ObservedSum> observed = observed_sum_at(estimator, {0, 0});
  if (!a.present() || flow.float_scales || !observed) return;
  const Window window{std::min(kLargest.x_bits, bits_for(std::min(a.lines, b.lines))),
                      std::min(kLargest.q_bits, bits_for(a.depth))};
  std::vector<double> unscaled = weights_of(estimator, kSideA, &Side::scales, observed->source);
  for (Index block = 0; block < a.depth; ++block) unscaled[block] /= b.value({0, block});

  BitMap map{window.q_bits, std::vector<int>(window.bits())};
  std::iota(map.targets.begin(), map.targets.end(), 0);
  while (std::ranges::next_permutation(map.targets).found) {
    // The first element does not depend on where the line's bits go, so a miss skips all their orders.
    double sum = 0;
    for (Index block = 0; block < a.depth; ++block)
      sum += unscaled[block] * a.value(map({0, block})) * b.value(map({0, block}));
    if (!(std::abs(sum - observed->sum) < observed->tolerance)) {
      std::sort(map.targets.begin() + window.q_bits, map.targets.end(), std::greater<>());
      continue;
    }
    const auto apply = [map](Dataflow& changed) {
      for (Side& side : changed.sides) side.scales = side.scales.moved(map);
    };
    if (!offer({misplaced_scales(estimator.test(), "A and B", map.text("line", "block")), apply})) return;
  }
}

void search_operand_bits(Estimator& estimator, int side, double effort, bool at_tile_origins,
                         const MistakeSink& offer) {
  constexpr double kEffortForExchanges = 1e7;  // Only the widest search pays for these.
  for (const auto loader : {&Side::scales, &Side::values}) {
    const Loader& given = estimator.flow().sides[side].*loader;
    if (!given.present() || given.depth == 0 || given.lines != estimator.flow().lines(side)) continue;
    for (const Window window : windows_for(given, effort)) {
      if (!WindowSearch(estimator, side, loader, window, at_tile_origins, offer).run()) return;
    }
    if (effort > kEffortForExchanges) search_exchanges(given, side, loader, offer);
  }
}

}  // namespace wavemma::diagnosis
