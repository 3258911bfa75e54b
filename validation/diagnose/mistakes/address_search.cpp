// Solves for the addresses that an operand was read from: its start, its leading dimension, a swizzle, a tile's
// padding, or other lines. Most of these leave line 0 in its place, and the next few lines tell their parameters.
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "wavemma/validation/diagnose/mistakes/mistakes.h"

namespace wavemma::diagnosis {
namespace {

/// A few elements of one line of the output, against which a guess at the operand's line is held.
class LineWitnesses {
 public:
  LineWitnesses(Estimator& estimator, int side, Index x) {
    constexpr Index kWitnesses = 6;  // Enough to leave one of thousands of guesses.
    for (const Index other : spread_lines(estimator.test().scope(), kWitnesses, 1 - side)) {
      const std::optional<ObservedSum> observed = observed_sum_at(estimator, crossing(side, x, other));
      if (observed) witnesses_.emplace_back(*observed, weights_of(estimator, side, &Side::values, observed->source));
    }
  }

  /// `entry(q)` is the guess.
  template <class Entry>
  [[nodiscard]] bool accept(const Entry& entry) const {
    if (witnesses_.empty()) return false;
    return std::ranges::all_of(witnesses_, [&](const auto& witness) {
      const auto& [observed, weights] = witness;
      double sum = 0;
      for (Index q = 0; q < std::ssize(weights); ++q) sum += weights[q] * entry(q);
      return std::abs(sum - observed.sum) < observed.tolerance;
    });
  }

 private:
  std::vector<std::pair<ObservedSum, std::vector<double>>> witnesses_;
};

/// The values of these lines, one after another.
std::vector<double> memory_of(const Loader& loader, Index first, Index last) {
  std::vector<double> memory;
  for (Index x = first; x <= last; ++x) std::ranges::copy(loader.values(x), std::back_inserter(memory));
  return memory;
}

void search_pitch(Estimator& estimator, int side, const MistakeSink& offer) {
  constexpr Index kMostProducts = 1 << 23;
  const Loader& given = estimator.flow().sides[side].values;
  const Index depth = given.depth;
  const Index reach = std::min(kMostProducts / depth, (given.lines - 1) * depth);  // To either side of the right pitch.
  const std::vector<double> memory = memory_of(given, 0, 2 + reach / depth);
  const LineWitnesses second(estimator, side, 1);
  for (Index pitch = std::max<Index>(depth - reach, 0); pitch <= depth + reach; ++pitch) {
    if (pitch == depth || !second.accept([&](Index q) { return memory[pitch + q]; })) continue;
    offer(moving(
        {CauseKind::kWrongStride,
         fmt::format("{} is read with a leading dimension of {}, not {}.", side_name(side), pitch, depth), kStrideFix},
        side, &Side::values, with_pitch(pitch, depth)));
    return;
  }
}

/// A pointer that is off by part of a line. Whole lines are found as a shift of the output.
void search_start(Estimator& estimator, int side, const MistakeSink& offer) {
  constexpr Index kMostProducts = 1 << 18;  // Few, since nearly every wrong output comes here.
  const Loader& given = estimator.flow().sides[side].values;
  const Index depth = given.depth;
  const Index middle = given.lines / 2;
  const Index reach = std::min(kMostProducts / depth, middle * depth);
  const Index lines = (reach + depth - 1) / depth;
  const std::vector<double> memory = memory_of(given, middle - lines, middle + lines);
  const LineWitnesses witnesses(estimator, side, middle);
  for (Index offset = -reach; offset <= reach; ++offset) {
    if (offset % depth == 0 || !witnesses.accept([&](Index q) { return memory[lines * depth + offset + q]; })) continue;
    offer(moving(wrong_start(side_name(side), "read", offset), side, &Side::values,
                 [=](Coord at) { return with_pitch(depth, depth)({at.x, at.q + offset}); }));
    return;
  }
}

void offer_scale_pitches(const Estimator& estimator, int side, const MistakeSink& offer) {
  const Loader& scales = estimator.flow().sides[side].scales;
  for (const Index pitch : wrong_pitches(scales.depth)) {
    offer(moving({CauseKind::kScaleSelect,
                  fmt::format("The scales of {} are read with a leading dimension of {}, not {}.", side_name(side),
                              pitch, scales.depth),
                  kStrideFix},
                 side, &Side::scales, with_pitch(pitch, scales.depth)));
  }
}

/// A wide load ignores the low bits of its address, so a line that is not aligned starts too early.
void offer_alignments(const Estimator& estimator, int side, const MistakeSink& offer) {
  const Loader& given = estimator.flow().sides[side].values;
  for (const Index bytes : {4, 8, 16}) {
    const Index unit = 8 * bytes / given.format->width();
    if (unit == 0 || given.depth % unit == 0) continue;
    offer(moving({CauseKind::kWrongStride,
                  fmt::format("Each {} of {} is read from its address rounded down to {} bytes.", line_name(side),
                              side_name(side), bytes),
                  "Pad the leading dimension, or use narrower loads where it is not a multiple of their width."},
                 side, &Side::values, [unit, depth = given.depth](Coord at) {
                   const Index address = at.x * depth / unit * unit + at.q;
                   return Coord{address / depth, address % depth};
                 }));
  }
}

/// With both operands wrong, neither can witness for the other. So these are the usual ones: runs of k are XORed with a
/// phase, which changes every few lines.
void offer_shared_swizzles(const Estimator& estimator, const MistakeSink& offer) {
  for (const Index run : {4, 8, 16, 32}) {
    for (const Index lines : {1, 2, 4}) {
      for (Index phases = 2; run * phases <= std::min(estimator.flow().k, kLargestBlockTile); phases *= 2) {
        offer({{CauseKind::kSwizzle,
                fmt::format("A and B are both written and read with different swizzles: in each row or column, k is "
                            "XORed with {} * (its number{} % {}).",
                            run, lines == 1 ? "" : fmt::format(" / {}", lines), phases),
                kSwizzleFix},
               [=](Dataflow& flow) {
                 for (Side& side : flow.sides)
                   side.values =
                       side.values.moved([=](Coord at) { return Coord{at.x, at.q ^ (at.x / lines % phases * run)}; });
               }});
      }
    }
  }
}

/// k XORed by any bits of the line. Two different swizzles add up to one of these.
void search_swizzle(Estimator& estimator, int side, const MistakeSink& offer) {
  constexpr int kMostLineBits = 7;
  const Loader& given = estimator.flow().sides[side].values;
  const Index span = std::min(Index{1} << bits_for(given.depth), kLargestBlockTile);
  std::vector<Index> masks;
  std::vector<std::string> terms;
  for (int bit = 0; bit < std::min(bits_for(given.lines), kMostLineBits); ++bit) {
    const LineWitnesses witnesses(estimator, side, Index{1} << bit);
    std::vector<double> line = given.values(Index{1} << bit);
    line.resize(round_up(given.depth, span));
    Index mask = 0;
    while (mask < span && !witnesses.accept([&](Index q) { return line[q ^ mask]; })) ++mask;
    if (mask == span) return;
    masks.push_back(mask);
    if (mask != 0) terms.push_back(fmt::format("{} if bit {} is set", mask, bit));
  }
  if (terms.empty()) return;
  offer(moving(
      {CauseKind::kSwizzle,
       fmt::format("{} is written and read with different swizzles. By the number of its {}, k is XORed with {}.",
                   side_name(side), line_name(side), fmt::join(terms, ", ")),
       kSwizzleFix},
      side, &Side::values, [masks](Coord at) {
        for (std::size_t bit = 0; bit < masks.size(); ++bit) at.q ^= (at.x >> bit & 1) * masks[bit];
        return at;
      }));
}

/// A tile in LDS whose lines are padded on one side of the copy only. The padding is taken for zero.
void search_tile_padding(Estimator& estimator, int side, const MistakeSink& offer) {
  const Loader& given = estimator.flow().sides[side].values;
  const LineWitnesses second(estimator, side, 1);
  const std::array lines{given.values(0), given.values(1), given.values(2), given.values(3)};
  for (Index width = 8; width <= std::min(given.depth, kLargestBlockTile); width *= 2) {
    for (const Index pad : {1, 2, 4, 8, 16, -1, -2, -4, -8, -16}) {
      const Index written = width + std::max<Index>(pad, 0);
      const Index read = width + std::max<Index>(-pad, 0);
      const auto source = [=](Coord at, Index height) {
        const Index address = at.x % height * read + at.q % width;
        if (address / written >= height || address % written >= width) return kNowhere;
        return Coord{at.x - at.x % height + address / written, at.q - at.q % width + address % written};
      };
      if (!second.accept([&](Index q) {
            const Coord at = source({1, q}, std::ssize(lines));
            return at.x < 0 || at.q >= given.depth ? 0 : lines[at.x][at.q];
          }))
        continue;
      for (Index height = 16; height <= kLargestBlockTile && height < 2 * given.lines; height *= 2) {
        offer(moving({CauseKind::kWrongStride,
                      fmt::format("Each {}x{} tile of {} is written with a pitch of {}, but read with one of {}.",
                                  height, width, side_name(side), written, read),
                      "Use the same padding where the tile is written to LDS and where it is read."},
                     side, &Side::values, [=](Coord at) { return source(at, height); }));
      }
    }
  }
}

/// In part of the output: the operand's values come from other lines, while its scales and C stay.
void search_other_lines(Estimator& estimator, int side, const MistakeSink& offer) {
  constexpr Index kAlignment = 8;  // Offsets go wrong by whole tiles.
  const Loader& given = estimator.flow().sides[side].values;
  const std::vector<Index>& lines = estimator.test().scope().lines(side);
  const Index first = lines.front();
  const LineWitnesses witnesses(estimator, side, first);
  for (Index from = first % kAlignment; from < given.lines; from += kAlignment) {
    const std::vector<double> line = given.values(from);
    if (from == first || !witnesses.accept([&](Index q) { return line[q]; })) continue;
    const Index shift = from - first;
    const PossibleCause shifted{
        CauseKind::kPermutedOperand,
        fmt::format("{}'s {}s {} are read in place of {}.", side_name(side), line_name(side),
                    map_text([&](Index i) { return lines[i] + shift; }, std::ssize(lines)), list_text(lines)),
        "Check the offset of these tiles."};
    offer(moving(from == 0 ? wrapped_lines(side, first) : shifted, side, &Side::values,
                 [=](Coord at) { return Coord{from == 0 ? at.x % first : at.x + shift, at.q}; }));
  }
}

}  // namespace

void search_addresses(Estimator& estimator, const MistakeSink& offer) {
  for (const int side : kSides) {
    const Loader& given = estimator.flow().sides[side].values;
    if (given.depth == 0 || given.lines < 2) continue;
    if (!estimator.test().sees_all()) {
      search_other_lines(estimator, side, offer);
      continue;
    }
    offer_scale_pitches(estimator, side, offer);
    const std::vector<double> first = given.values(0);
    if (!LineWitnesses(estimator, side, 0).accept([&](Index q) { return first[q]; })) {
      search_start(estimator, side, offer);
      continue;
    }
    offer_alignments(estimator, side, offer);
    for (const auto search : {search_pitch, search_swizzle, search_tile_padding}) search(estimator, side, offer);
  }
  if (estimator.test().sees_all() && estimator.agrees({0, 0})) offer_shared_swizzles(estimator, offer);
}

}  // namespace wavemma::diagnosis
