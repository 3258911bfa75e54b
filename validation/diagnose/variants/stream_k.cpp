// Stream-K with 16-bit atomics. The K loops of all tiles are laid end to end and shared out evenly, so each tile of D
// is cut at places of its own: once anywhere, and from there after each workgroup's share.
#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <map>
#include <numeric>
#include <utility>

#include "wavemma/validation/diagnose/hardware_error.h"
#include "wavemma/validation/diagnose/index_maps.h"
#include "wavemma/validation/diagnose/parts/region.h"
#include "wavemma/validation/diagnose/variants/split_choice.h"
#include "wavemma/validation/diagnose/variants/variants.h"
#include "wavemma/validation/reference/reference.h"

namespace wavemma::diagnosis {
namespace {

/// Every order of a tile's parts is tried, and with more of them most values are reached.
constexpr int kMostTileParts = 4;
/// A wrong split gives an element's bits more often than not.
constexpr Index kTellingElements = 64;

/// One tile's elements, which are summed when they are first needed.
class TileScreen {
 public:
  TileScreen(Estimator& estimator, Grid tile) : estimator_(estimator), tile_(std::move(tile)) {}

  /// Tries the tile's first `elements`. The parts are summed in f64, so some may miss: `first_misses` in a whole tile,
  /// and one more for every 64 that have been tried.
  [[nodiscard]] bool fits(const KSplit& split, Index first_misses, Index elements) {
    constexpr Index kElementsPerMiss = 64;
    first_misses = std::min(first_misses, tile_.size() / kElementsPerMiss);
    for (Index i = 0, misses = 0; i < std::min(elements, tile_.size()); ++i) {
      if (!can_give(split, element(i)) && ++misses > first_misses + i / kElementsPerMiss) return false;
    }
    return true;
  }

  /// On all its elements. A split that nearly fits, as with a short part, is left to the instruction's own sums.
  [[nodiscard]] bool has(const KSplit& split, Index first_misses) {
    const GemmTest& test = estimator_.test();
    return fits(split, first_misses, tile_.size()) &&
           (split.parts == 1 || !fit_orders(test, split, summation_of(test, test.intended), {&tile_, 1}).refuting);
  }

 private:
  /// The instruction's own error may round a part the other way.
  bool can_give(const KSplit& split, RunningSums& sums) const {
    constexpr double kDeviations = 4;
    const std::span<double> parts = sums.parts(split);
    PartSum sum(split, *split.format, parts, sums.c);
    if (!sums.is_finite() || sum.can_give(sums.got)) return true;
    const double error = kDeviations * estimator_.test().usual_noise * sums.size;
    // Near zero, it spans several values.
    if (std::abs(sums.got - sum.exact()) <= error) return true;
    for (double& part : parts) {
      for (const double moved : {part - error, part + error}) {
        const double own = std::exchange(part, moved);
        PartSum other(split, *split.format, parts, sums.c);
        part = own;
        if (other.exact() != sum.exact() && other.can_give(sums.got)) return true;
      }
    }
    return false;
  }

  RunningSums& element(Index i) {
    const Index cols = std::ssize(tile_.cols);
    if (i == std::ssize(elements_))
      elements_.emplace_back(estimator_, Cell{tile_.rows[i / cols], tile_.cols[i % cols]});
    return elements_[i];
  }

  Estimator& estimator_;
  Grid tile_;
  std::deque<RunningSums> elements_;
};

/// The tiles that have one split.
struct TileGroup {
  KSplit split;
  std::vector<Grid> blocks;
};

class StreamKSearch {
 public:
  explicit StreamKSearch(const GemmTest& test) : test_(test), estimator_(test, test.intended) {
    // Tiles that one workgroup has to itself.
    for (const CPlace place : places_of_c(test))
      groups_.push_back({{1, {test.intended.k}, test.typed_precision(), /*atomic=*/place == CPlace::kInOutput, place}});
  }

  /// The number of the group that the tile with this element belongs to. Nothing if no split fits.
  std::optional<std::size_t> group_at(Cell cell) {
    constexpr Index kMissesIfKnown = 4;  // New splits are too many for such patience.
    TileScreen screen(estimator_, tile_at(cell));
    // Neighbouring tiles mostly belong to one workgroup, so a large output takes less to show that.
    if (test_.is_large() && !groups_[last_].split.has_open_order() &&
        screen.fits(groups_[last_].split, 1, kTellingElements))
      return last_;
    for (std::size_t turn = 0; turn < groups_.size(); ++turn) {
      const std::size_t group = (last_ + turn) % groups_.size();
      if (screen.has(groups_[group].split, kMissesIfKnown)) return last_ = group;
    }
    const std::optional<KSplit> split = new_split(screen);
    if (!split) return std::nullopt;
    groups_.push_back({*split});
    return last_ = groups_.size() - 1;
  }

  /// Says whether each tile has a split.
  bool sort_tiles() {
    for (Index row = 0; row < test_.got.rows; row += kRegionTile) {
      test_.report_progress(0);
      std::map<std::size_t, Grid> bands;
      for (Index col = 0; col < test_.got.cols; col += kRegionTile) {
        const std::optional<std::size_t> group = group_at({row, col});
        if (!group) return false;
        const Grid tile = tile_at({row, col});
        bands[*group].rows = tile.rows;
        std::ranges::copy(tile.cols, std::back_inserter(bands[*group].cols));
      }
      for (const auto& [group, band] : bands) add_block(groups_[group].blocks, band);
    }
    return true;
  }

  [[nodiscard]] std::span<const TileGroup> groups() const { return groups_; }

 private:
  [[nodiscard]] Grid tile_at(Cell cell) const {
    Grid tile;
    for (const int side : kSides) {
      const Index first = line_of(cell, side) / kRegionTile * kRegionTile;
      tile.lines(side).resize(std::min(kRegionTile, test_.intended.lines(side) - first));
      std::iota(tile.lines(side).begin(), tile.lines(side).end(), first);
    }
    return tile;
  }

  /// The fewest parts first, and of those the longest blocks of K.
  std::optional<KSplit> new_split(TileScreen& screen) const {
    constexpr Index kLongestBlock = 256;
    constexpr Index kMostBlocks = 256;  // The time grows with their square.
    const Index k = test_.intended.k;
    const Index shortest = std::max(kShortestTile, test_.instruction().k);
    for (int parts = 2; parts <= kMostTileParts; ++parts) {
      for (Index block = kLongestBlock; block >= shortest && (parts == 2 || k <= kMostBlocks * block); block /= 2) {
        if (std::optional<KSplit> split = split_into(screen, parts, block)) return split;
      }
    }
    return std::nullopt;
  }

  std::optional<KSplit> split_into(TileScreen& screen, int parts, Index block) const {
    const Index k = test_.intended.k;
    KSplit split{parts, std::vector(parts, k), test_.typed_precision(), /*atomic=*/true};
    const std::vector<CPlace> places = places_of_c(test_);
    const auto fits_with_some_c = [&] {
      return std::ranges::any_of(places, [&](CPlace place) {
        split.c_place = place;
        return screen.has(split, 1);
      });
    };
    for (Index share = parts == 2 ? k : block; share <= k; share += block) {
      // The first workgroups may each have one block more than the others.
      for (int longer = 0; longer < std::max(parts - 2, 1); ++longer) {
        for (Index first = block; first <= share + block; first += block) {
          for (int part = 0; part + 1 < parts; ++part)
            split.ends[part] = first + part * share + std::min(part, longer) * block;
          const Index last = k - split.ends[parts - 2];
          if (last > 0 && last <= share && fits_with_some_c()) return split;
        }
      }
    }
    return std::nullopt;
  }

  const GemmTest& test_;
  Estimator estimator_;
  std::vector<TileGroup> groups_;
  std::size_t last_ = 0;
};

PossibleCause stream_k_cause(const TileGroup& example) {
  const KSplit& split = example.split;
  const Grid& block = example.blocks.front();
  return {CauseKind::kNarrowParts,
          fmt::format("Tiles of D split K in places of their own, as in stream-K: the one at [{}][{}] at k = {}. Each "
                      "part is rounded to {}, and they are added in any order, as by atomic additions.",
                      block.rows.front(), block.cols.front(), list_text(std::span(split.ends).first(split.parts - 1)),
                      split.format->name),
          kNarrowPartsFix};
}

}  // namespace

std::optional<Diagnosis> recognise_stream_k(const GemmTest& test, const OpenChoices& open) {
  if (!open.split_k || test.scope().size() < kTellingElements || !may_be_variant(test) || !may_have_atomics(test))
    return std::nullopt;
  StreamKSearch search(test);
  if (!search.group_at(test.sample.front()) || !search.sort_tiles()) return std::nullopt;
  OrderResult all{.fit = OrderFit::kEveryBit, .shows_the_split = true};
  const TileGroup* example = nullptr;
  for (const TileGroup& group : search.groups()) {
    if (group.blocks.empty()) continue;
    const OrderResult orders = fit_orders(test, group.split, summation_of(test, test.intended), group.blocks);
    if (orders.fit == OrderFit::kNone) return std::nullopt;
    all.fit = std::min(all.fit, orders.fit);
    if (group.split.parts == 1) continue;
    all.shows_the_split = all.shows_the_split && orders.shows_the_split && size_of(group.blocks) >= kTellingElements;
    if (example == nullptr) example = &group;
  }
  if (example == nullptr) return std::nullopt;
  // Short parts that are the same in all of D are the turns of a K loop.
  if (size_of(example->blocks) == test.scope().size() && !may_be_split_k(test, example->split.parts))
    return std::nullopt;
  Diagnosis result = unordered_parts(test, stream_k_cause(*example), all);
  result.observations.push_back(describe_precision(test));
  return result;
}

}  // namespace wavemma::diagnosis
