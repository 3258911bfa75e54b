// An operand that is stored in one arrangement, and read as if it were in another.
//
// An arrangement numbers the entries by digits of their line and their k. Pre-shuffled weights in tiles of 16 lines by
// 8 k have the digits k % 8 and line % 16, and then those that count the tiles.
#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "wavemma/validation/diagnose/mistakes/mistakes.h"

namespace wavemma::diagnosis {
namespace {

/// The value `axis / unit % size`.
struct Digit {
  Index Coord::* axis;
  Index unit;
  Index size;
};

struct Arrangement {
  std::string name;
  std::vector<Digit> tile;   ///< The fastest first.
  bool lines_first = false;  ///< The tiles follow each other along the lines, not along K.
  Index depth_unit = 1;      ///< K is padded to a multiple of this, and of the tile.

  [[nodiscard]] Coord tile_size() const {
    Coord size{1, 1};
    for (const Digit& digit : tile) size.*digit.axis *= digit.size;
    return size;
  }
  [[nodiscard]] Index padded_depth(const Loader& loader) const {
    return round_up(round_up(loader.depth, depth_unit), tile_size().q);
  }
  [[nodiscard]] std::vector<Digit> digits(const Loader& loader) const {
    const Coord size = tile_size();
    const Digit along_k{&Coord::q, size.q, padded_depth(loader) / size.q};
    const Digit along_lines{&Coord::x, size.x, round_up(loader.lines, size.x) / size.x};
    std::vector<Digit> all = tile;
    all.push_back(lines_first ? along_lines : along_k);
    all.push_back(lines_first ? along_k : along_lines);
    return all;
  }
};

const Arrangement kPlain{"plain"};
const Arrangement kTransposed{.name = "transposed", .lines_first = true};

Index address_of(std::span<const Digit> digits, Coord at) {
  Index address = 0;
  for (const Digit& digit : std::views::reverse(digits))
    address = address * digit.size + at.*digit.axis / digit.unit % digit.size;
  return address;
}

Coord entry_at(std::span<const Digit> digits, Index address) {
  Coord at;
  for (const Digit& digit : digits) {
    at.*digit.axis += address % digit.size * digit.unit;
    address /= digit.size;
  }
  return address == 0 ? at : kNowhere;
}

Arrangement tiled(Index height, Index width, bool lines_first = false) {
  return {fmt::format("shuffled into {}x{} tiles{}", height, width, lines_first ? " with K outermost" : ""),
          {{&Coord::q, 1, width}, {&Coord::x, 1, height}},
          lines_first};
}

/// Tiles whose width is between these numbers of entries.
std::vector<Arrangement> tilings(const Loader& loader, Index narrowest, Index widest, bool lines_first = false) {
  std::vector<Arrangement> all;
  for (const Index height : {16, 32}) {
    for (Index width = narrowest; width <= widest && width < loader.depth; width *= 2)
      all.push_back(tiled(height, width, lines_first));
  }
  return all;
}

/// Libraries store scales so that one load gives a lane the bytes of several instructions.
std::vector<Arrangement> scale_shuffles() {
  constexpr auto kX = &Coord::x;
  constexpr auto kQ = &Coord::q;
  return {{"shuffled into 32x8 tiles", {{kX, 16, 2}, {kQ, 4, 2}, {kX, 1, 16}, {kQ, 1, 4}}},
          {"shuffled into 32x8 tiles for a 32x32 instruction", {{kQ, 2, 4}, {kX, 1, 32}, {kQ, 1, 2}}},
          {"shuffled into NVIDIA's 128x4 tiles", {{kQ, 1, 4}, {kX, 32, 4}, {kX, 1, 32}}}};
}

/// The loaders of one kind on one side, or on both.
struct Buffers {
  std::vector<int> sides;
  Loader Side::* loader;
  const Loader* first;

  [[nodiscard]] bool holds_values() const { return loader == &Side::values; }
  [[nodiscard]] bool holds_scales() const { return loader == &Side::scales; }
};

std::vector<Buffers> buffers_of(const Dataflow& flow) {
  std::vector<Buffers> all;
  const auto add = [&](const std::vector<int>& sides, Loader Side::* loader) {
    const Loader& first = flow.sides[sides.front()].*loader;
    if (first.present() && (flow.sides[sides.back()].*loader).present() && first.depth > 1)
      all.push_back({sides, loader, &first});
  };
  for (const int side : kSides) {
    for (const auto loader : {&Side::values, &Side::scales, &Side::index}) add({side}, loader);
  }
  add({kSideA, kSideB}, &Side::scales);
  return all;
}

PossibleCause rearranged(const Buffers& buffers, const Arrangement& stored, const Arrangement& read) {
  const Index depth = buffers.first->depth;
  const auto text = [&](const Arrangement& arrangement) {
    const Index padded = arrangement.padded_depth(*buffers.first);
    const bool is_said = &arrangement == &read && padded == stored.padded_depth(*buffers.first);
    if (is_said) return arrangement.name + (padded == depth ? "" : ", with that padding");
    if (padded == depth)
      return arrangement.name + (stored.name == read.name && !stored.tile.empty() ? ", without padding" : "");
    return fmt::format("padded from {} to {} {} and {}", depth, padded, buffers.holds_scales() ? "blocks" : "entries",
                       arrangement.name);
  };
  const char* const owner = sides_name(buffers.sides);
  return {buffers.holds_values()   ? CauseKind::kPreshuffle
          : buffers.holds_scales() ? CauseKind::kScaleSelect
                                   : CauseKind::kIndexSelect,
          buffers.holds_values()
              ? fmt::format("{} is {}, but is read as if it were {}.", owner, text(stored), text(read))
              : fmt::format("The {} of {} are {}, but are read as if they were {}.",
                            buffers.holds_scales() ? "scales" : "indices", owner, text(stored), text(read)),
          "Pad and shuffle once, and in the way that this kernel expects."};
}

/// Says whether to go on. Scales may be padded with 1, or with the byte 0.
bool offer_pair(const Buffers& buffers, const Arrangement& stored, const Arrangement& read, const MistakeSink& offer) {
  const auto misreading = [&](bool pads_with_zero) -> Mistake {
    return {rearranged(buffers, stored, read), [=, sides = buffers.sides, member = buffers.loader](Dataflow& flow) {
              for (const int side : sides) {
                Loader& loader = flow.sides[side].*member;
                Loader memory = loader;
                if (pads_with_zero) memory.padding = 0;
                loader = loader.with([memory, from = stored.digits(loader), to = read.digits(loader)](Coord at) {
                  return memory(entry_at(from, address_of(to, at)));
                });
              }
            }};
  };
  const Loader& first = *buffers.first;
  const bool meets_padding = std::max(stored.padded_depth(first), read.padded_depth(first)) != first.depth ||
                             first.lines % std::max(stored.tile_size().x, read.tile_size().x) != 0;
  return offer(misreading(false)) && (!buffers.holds_scales() || !meets_padding || offer(misreading(true)));
}

/// Plain, but with the padding that the other arrangement has.
Arrangement padded_like(const Arrangement& other) { return {.name = "plain", .depth_unit = other.tile_size().q}; }

/// The same arrangement on both sides, but with K padded on only one. Says whether to go on.
bool offer_paddings(const Buffers& buffers, const Arrangement& unpadded, const MistakeSink& offer) {
  Arrangement padded = unpadded;
  for (Index unit = 4; unit <= 2 * kLargestBlockTile; unit *= 2) {
    const Index before = padded.padded_depth(*buffers.first);
    padded.depth_unit = unit;
    if (padded.padded_depth(*buffers.first) == before) continue;
    if (!offer_pair(buffers, unpadded, padded, offer) || !offer_pair(buffers, padded, unpadded, offer)) return false;
  }
  return true;
}

/// A kernel for shuffled weights also wants its scales in another order, so a caller may miss both: the weights' own MX
/// scales are shuffled, and the other side's float scales transposed. Says whether to go on.
bool offer_with_scales(const Dataflow& flow, const Buffers& values, std::span<const Arrangement> tilings,
                       const MistakeSink& offer) {
  const int side = flow.float_scales ? 1 - values.sides.front() : values.sides.front();
  const Buffers scales{{side}, &Side::scales, &flow.sides[side].scales};
  if (scales.first->depth <= 1) return true;
  const auto offer_both = [&](const Arrangement& tiling, const Arrangement& shuffle, bool is_stored) {
    const auto offer_against_plain = [&](const Buffers& buffers, const Arrangement& other, const MistakeSink& sink) {
      return is_stored ? offer_pair(buffers, other, kPlain, sink) : offer_pair(buffers, kPlain, other, sink);
    };
    return offer_against_plain(values, tiling, [&](const Mistake& first) {
      return offer_against_plain(scales, shuffle,
                                 [&](const Mistake& second) { return offer(followed_by(first, second)); });
    });
  };
  return std::ranges::all_of(
      flow.float_scales ? std::vector{kTransposed} : scale_shuffles(), [&](const Arrangement& shuffle) {
        return std::ranges::all_of(tilings, [&](const Arrangement& tiling) {
          return tiling.tile.empty() || (offer_both(tiling, shuffle, true) && offer_both(tiling, shuffle, false));
        });
      });
}

}  // namespace

void add_arrangement_mistakes(const GemmTest& test, Mistakes& mistakes) {
  const MistakeSink keep = [&](const Mistake& mistake) {
    mistakes.push_back(mistake);
    return true;
  };
  for (const Buffers& buffers : buffers_of(test.intended)) {
    std::vector<Arrangement> others = buffers.holds_scales() ? scale_shuffles() : std::vector<Arrangement>();
    for (const Arrangement& other : tilings(*buffers.first, buffers.holds_values() ? 4 : 1, kLargestOperandTile)) {
      if (buffers.sides.size() == 1) others.push_back(other);
    }
    for (const Arrangement& other : others) {
      std::vector plains{kPlain};
      if (other.padded_depth(*buffers.first) != buffers.first->depth) plains.push_back(padded_like(other));
      for (const Arrangement& plain : plains) {
        offer_pair(buffers, plain, other, keep);
        offer_pair(buffers, other, plain, keep);
      }
    }
  }
}

void search_arrangements(Estimator& estimator, const MistakeSink& offer) {
  constexpr Index kLoadBits = 128;  // A lane's usual load. Tiles are half as wide, or up to four times.
  for (const Buffers& buffers : buffers_of(estimator.flow())) {
    if (buffers.holds_values() && resembles_the_product(estimator.test())) continue;
    const Index load = buffers.holds_values() ? std::max<Index>(kLoadBits / buffers.first->format->width(), 2) : 2;
    const Index narrowest = Index{1} << bits_for(load / 2);
    std::vector<Arrangement> all =
        buffers.holds_scales() ? scale_shuffles() : tilings(*buffers.first, narrowest, 8 * narrowest);
    all.push_back(kTransposed);
    for (const Arrangement& stored : all) {
      for (const Arrangement& read : all) {
        if (&stored != &read && !offer_pair(buffers, stored, read, offer)) return;
      }
    }
    // The rarer arrangements, each against the plain one.
    for (const Arrangement& other : tilings(*buffers.first, narrowest, 8 * narrowest, /*lines_first=*/true)) {
      if (!offer_pair(buffers, kPlain, other, offer) || !offer_pair(buffers, other, kPlain, offer)) return;
    }
    all.back() = kPlain;  // For the transpose, which a padding of K would not change.
    if (!std::ranges::all_of(all, [&](const Arrangement& one) { return offer_paddings(buffers, one, offer); })) return;
    if (buffers.holds_values() && !offer_with_scales(estimator.flow(), buffers, all, offer)) return;
  }
}

}  // namespace wavemma::diagnosis
