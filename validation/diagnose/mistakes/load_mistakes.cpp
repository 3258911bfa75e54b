// Operands loaded from the wrong addresses: another order of k, another order in memory, or another tile.

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <set>

#include "wavemma/validation/diagnose/mistakes/mistakes.h"

namespace wavemma::diagnosis {
namespace {

using KMap = std::function<Index(Index)>;

/// Nibbles or runs of k in reverse order, which flips some bits of k.
void add_reversals(const Scene& scene, Mistakes& mistakes) {
  std::vector<int> nibbles;
  for (const int side : kSides) {
    if (scene.truth.sides[side].values.format->width() == 4) nibbles.push_back(side);
  }
  std::vector<std::vector<int>> choices;
  std::ranges::transform(nibbles, std::back_inserter(choices), [](int side) { return std::vector{side}; });
  if (nibbles.size() == 2 && scene.instruction().sparse) choices.push_back(nibbles);
  for (const Index flip : {1, 7}) {
    for (const std::vector<int>& sides : choices) {
      mistakes.push_back({{CauseKind::kNibbleOrder,
                           fmt::format("In {}, the 4-bit values of each {} are packed from the high end.",
                                       sides_name(sides), flip == 1 ? "byte" : "word"),
                           "Put the first value of each pair, the even k, into the low four bits of its byte."},
                          [=](Story& story) {
                            for (const int side : sides) {
                              Feed& values = story.sides[side].values;
                              values = values.moved([flip](At at) { return At{at.x, at.q ^ flip}; });
                            }
                          },
                          flip == 1});
    }
  }
  for (Index flip = nibbles.empty() ? 1 : 2; flip < std::min<Index>(2 * scene.instruction().k, scene.truth.k); ++flip) {
    const Index run = flip + (flip & -flip);
    const bool one_run_of_bits = (run & (run - 1)) == 0;
    if (!one_run_of_bits || (flip == 7 && !nibbles.empty())) continue;
    for (const int side : dense_sides(scene))
      mistakes.push_back(k_mismatch(side, [flip](Index k) { return k ^ flip; }, run));
  }
}

/// Lanes that load runs of another length turn a field of k's bits.
void add_run_lengths(const Scene& scene, Mistakes& mistakes) {
  const Instruction& i = scene.instruction();
  const int own_bits = bits_for(i.k);
  for (const int top : {own_bits, own_bits + 1, own_bits - 1, own_bits + 2}) {
    for (int low = top - 2; low >= 0 && top <= bits_for(scene.truth.k); --low) {
      const int width = top - low;
      const Index mask = ((Index{1} << width) - 1) << low;
      for (int turn = 1; turn < width; ++turn) {
        const KMap source = [=](Index k) {
          return (k & ~mask) | (((k & mask) << turn | (k & mask) >> (width - turn)) & mask);
        };
        for (const int side : dense_sides(scene)) {
          mistakes.push_back(k_mismatch(side, source, Index{1} << top));
          mistakes.back().common = (width <= 3 && top == own_bits) || (width == 2 && top == own_bits - 1);
        }
        if (!i.scaled()) continue;
        mistakes.push_back(
            {{CauseKind::kKMismatch,
              fmt::format("A and B share an order of k that their scales do not follow: the places 0, 1, 2, "
                          "... hold k = {}.",
                          map_text(source, Index{1} << top)),
              "Load A and B so that each scale's block of k is where the instruction expects it; `wavemma "
              "layout --operand a` shows where."},
             [=](Story& story) {
               for (Side& side : story.sides)
                 side.values = side.values.moved([=](At at) { return At{at.x, source(at.q)}; });
             }});
      }
    }
  }
}

/// One feed as it lies in memory, in `lines` lines of `depth` entries.
struct Storage {
  int side;
  Feed Side::* feed;
  Index lines;
  Index depth;

  [[nodiscard]] bool holds_values() const { return feed == &Side::values; }
  [[nodiscard]] std::string name() const {
    if (holds_values()) return side_name(side);
    return fmt::format("{}'s {}", side_name(side), feed == &Side::scales ? "scale matrix" : "index");
  }
  // The entry at an address, if k runs fastest, and if the line does.
  [[nodiscard]] At along_k(Index address) const { return {address / depth, address % depth}; }
  [[nodiscard]] At along_x(Index address) const { return {address % lines, address / lines}; }

  /// Misplaced scales and indices have one kind each, however they came to be so.
  template <class Source>
  [[nodiscard]] Mistake misread(PossibleCause cause, const Source& source, bool common = false) const {
    if (!holds_values()) cause.kind = feed == &Side::scales ? CauseKind::kScaleSelect : CauseKind::kIndexSelect;
    return moving(std::move(cause), side, feed, source, common);
  }
};

void add_transpositions(const Scene& scene, Storage s, Mistakes& mistakes) {
  const auto cause = [&](std::string_view how) {
    return PossibleCause{CauseKind::kTransposedOperand, fmt::format("{} is {}.", s.name(), how),
                         "Exchange its strides in the kernel, or store it transposed."};
  };
  mistakes.push_back(s.misread(
      cause("stored with k running fastest, but read as if it were transposed"),
      [s](At at) { return s.along_k(at.q * s.lines + at.x); }, true));
  if (s.lines != s.depth) {
    mistakes.push_back(s.misread(
        cause("read with k running fastest, but is stored transposed"),
        [s](At at) { return s.along_x(at.x * s.depth + at.q); }, true));
  }
  for (Index size = 2; size <= 128 && size < std::max(s.lines, s.depth); size *= 2) {
    mistakes.push_back(s.misread(
        {CauseKind::kTransposedOperand,
         fmt::format("Each {0}x{0} tile of {1} is transposed in its place.", size, s.name()),
         "Exchange the two indices in its load: a lane's low bits give the row of A, or the column of B."},
        [size](At at) {
          const Index step = (at.q & (size - 1)) - (at.x & (size - 1));
          return At{at.x + step, at.q - step};
        },
        s.holds_values() && size == scene.tile(s.side)));
  }
}

void add_strides(const Scene& scene, Storage s, Mistakes& mistakes) {
  const auto padded = [](Index size, Index unit) { return (size + unit - 1) / unit * unit; };
  for (const bool k_fastest : {true, false}) {
    const Index right = k_fastest ? s.depth : s.lines;
    const std::set<Index> strides{scene.got.rows,        scene.got.cols,   scene.truth.k, scene.tile(s.side),
                                  scene.instruction().k, right / 2,        2 * right,     right + 1,
                                  padded(right, 16),     padded(right, 32)};
    for (const Index stride : strides) {
      if (stride == right || stride == 0) continue;
      mistakes.push_back(s.misread(
          {CauseKind::kWrongStride,
           fmt::format("{} is read with a leading dimension of {}, not {}.", s.name(), stride, right),
           "Pass the operand's own leading dimension, counted in the unit that the kernel's pointer has."},
          [=](At at) { return k_fastest ? s.along_k(at.x * stride + at.q) : s.along_x(at.q * stride + at.x); }));
    }
  }
}

void add_preshuffles(Storage s, Mistakes& mistakes) {
  const char* const fix = "Shuffle the operand once, and in the way that the kernel expects.";
  for (const Index height : {16, 32}) {
    for (Index width = s.holds_values() ? 4 : 1; width <= 128 && width < s.depth; width *= 2) {
      if (s.lines % height != 0 || s.depth % width != 0) continue;
      mistakes.push_back(s.misread(
          {CauseKind::kPreshuffle,
           fmt::format("{} is read as if it were shuffled into {}x{} tiles, but it is not.", s.name(), height, width),
           fix},
          [=](At at) {
            return s.along_k(at.x / height * height * s.depth + (at.q / width * height + at.x % height) * width +
                             at.q % width);
          }));
      mistakes.push_back(s.misread(
          {CauseKind::kPreshuffle,
           fmt::format("{} is shuffled into {}x{} tiles, but is read as if it were not.", s.name(), height, width),
           fix},
          [=](At at) {
            const Index address = at.x % height * s.depth + at.q;
            return At{at.x - at.x % height + address / width % height,
                      address / width / height * width + address % width};
          }));
    }
  }
}

void add_storage_orders(const Scene& scene, int side, Feed Side::* feed, Mistakes& mistakes) {
  const Feed& given = scene.truth.sides[side].*feed;
  if (!given.present()) return;
  const Storage storage{side, feed, given.lines, given.depth};
  add_transpositions(scene, storage, mistakes);
  add_strides(scene, storage, mistakes);
  add_preshuffles(storage, mistakes);
}

/// LDS is often written with k XORed by bits of the line, against bank conflicts.
void add_swizzles(const Scene& scene, int side, Mistakes& mistakes) {
  for (int vector = 1; vector <= 5; ++vector) {
    for (int bits = 1; bits <= 4 && vector + bits <= bits_for(scene.truth.k); ++bits) {
      for (int shift = 0; shift <= 2; ++shift) {
        mistakes.push_back(moving(
            {CauseKind::kSwizzle,
             fmt::format("{0} is read at k ^ ({1} / {2} % {3} * {4}): a swizzle is applied on one side of a copy only.",
                         side_name(side), line_name(side), 1 << shift, 1 << bits, 1 << vector),
             "Use the same swizzle where the tile is written and where it is read."},
            side, &Side::values,
            [=](At at) { return At{at.x, at.q ^ ((at.x >> shift & ((1 << bits) - 1)) << vector)}; }));
      }
    }
  }
}

void add_stale_tiles(const Scene& scene, Mistakes& mistakes) {
  const Index k = scene.truth.k;
  for (Index tile = scene.instruction().k; tile < k && tile <= 256; tile *= 2) {
    const std::vector<std::pair<const char*, KMap>> slips{
        {"is never advanced: every step reads the first", [=](Index at) { return at % tile; }},
        {"lags by one step: the first is read twice, and the last never",
         [=](Index at) { return at < tile ? at : at - tile; }},
        {"is one step ahead: the first is never read, and the last twice",
         [=](Index at) { return at + tile < k ? at + tile : at; }},
        {"is one step ahead, and wraps around", [=](Index at) { return (at + tile) % k; }},
        {"lags by one step, and wraps around", [=](Index at) { return (at + k - tile) % k; }},
        {"is one step ahead", [=](Index at) { return at + tile; }},
        {"is advanced only every second step", [=](Index at) { return at & ~tile; }},
    };
    for (const auto& [how, source] : slips) {
      for (const int side : kSides) {
        mistakes.push_back(
            {{CauseKind::kStaleKTile, fmt::format("{}'s tile of {} k {}.", side_name(side), tile, how),
              "Check the pointer's increment, and the buffer's turn and barrier if the loop is pipelined."},
             [side, map = source](Story& story) { story.move_k(side, map, story.k); }});
      }
    }
  }
}

}  // namespace

void add_load_mistakes(const Scene& scene, Mistakes& mistakes) {
  if (scene.truth.c.present()) {
    mistakes.push_back({{CauseKind::kCIgnored, "C is not added: the output is A x B alone.",
                         "Start the accumulator from C instead of zero, or add C before the store."},
                        [](Story& story) { story.c_factor = 0; },
                        true});
  }
  const auto& [a, b] = scene.truth.sides;
  if (a.values.lines == a.values.depth && b.values.lines == a.values.lines && *a.values.format == *b.values.format &&
      !a.scales.present() && !scene.instruction().sparse) {
    mistakes.push_back(
        {{CauseKind::kSwappedOperands, "The output is B x A.", "Exchange the two operands in the call or the launch."},
         [](Story& story) {
           std::swap(story.sides[kSideA], story.sides[kSideB]);
           for (Side& side : story.sides) side.values = side.values.moved([](At at) { return At{at.q, at.x}; });
         }});
  }
  add_reversals(scene, mistakes);
  add_run_lengths(scene, mistakes);
  for (const int side : kSides) {
    for (const auto feed : {&Side::values, &Side::scales, &Side::index})
      add_storage_orders(scene, side, feed, mistakes);
    add_swizzles(scene, side, mistakes);
  }
  add_stale_tiles(scene, mistakes);
}

}  // namespace wavemma::diagnosis
