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
void add_reversals(const GemmTest& test, Mistakes& mistakes) {
  std::vector<int> nibbles;
  for (const int side : kSides) {
    if (test.intended.sides[side].values.format->width() == 4) nibbles.push_back(side);
  }
  std::vector<std::vector<int>> choices;
  std::ranges::transform(nibbles, std::back_inserter(choices), [](int side) { return std::vector{side}; });
  if (nibbles.size() == 2 && test.instruction().sparse) choices.push_back(nibbles);
  for (const Index flip : {1, 7}) {
    for (const std::vector<int>& sides : choices) {
      mistakes.push_back({{CauseKind::kNibbleOrder,
                           fmt::format("In {}, the 4-bit values of each {} are packed from the high end.",
                                       sides_name(sides), flip == 1 ? "byte" : "word"),
                           "Put the first value of each pair, the even k, into the low four bits of its byte."},
                          [=](Dataflow& flow) {
                            for (const int side : sides) {
                              Loader& values = flow.sides[side].values;
                              values = values.moved([flip](Coord at) { return Coord{at.x, at.q ^ flip}; });
                            }
                          },
                          flip == 1});
    }
  }
  for (Index flip = nibbles.empty() ? 1 : 2; flip < std::min<Index>(2 * test.instruction().k, test.intended.k);
       ++flip) {
    const Index run = flip + (flip & -flip);
    const bool one_run_of_bits = (run & (run - 1)) == 0;
    if (!one_run_of_bits || (flip == 7 && !nibbles.empty())) continue;
    for (const int side : dense_sides(test))
      mistakes.push_back(k_mismatch(side, [flip](Index k) { return k ^ flip; }, run));
  }
}

/// Lanes that load runs of another length turn a field of k's bits.
void add_run_lengths(const GemmTest& test, Mistakes& mistakes) {
  const Instruction& i = test.instruction();
  const int own_bits = bits_for(i.k);
  for (const int top : {own_bits, own_bits + 1, own_bits - 1, own_bits + 2}) {
    for (int low = top - 2; low >= 0 && top <= bits_for(test.intended.k); --low) {
      const int width = top - low;
      const Index mask = ((Index{1} << width) - 1) << low;
      for (int turn = 1; turn < width; ++turn) {
        const KMap source = [=](Index k) {
          return (k & ~mask) | (((k & mask) << turn | (k & mask) >> (width - turn)) & mask);
        };
        for (const int side : dense_sides(test)) {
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
             [=](Dataflow& flow) {
               for (Side& side : flow.sides)
                 side.values = side.values.moved([=](Coord at) { return Coord{at.x, source(at.q)}; });
             }});
      }
    }
  }
}

/// One loader as it lies in memory, in `lines` lines of `depth` entries.
struct Storage {
  int side;
  Loader Side::* loader;
  Index lines;
  Index depth;

  [[nodiscard]] bool holds_values() const { return loader == &Side::values; }
  [[nodiscard]] std::string name() const {
    if (holds_values()) return side_name(side);
    return fmt::format("{}'s {}", side_name(side), loader == &Side::scales ? "scale matrix" : "index");
  }
  // The entry at an address, if k runs fastest, and if the line does.
  [[nodiscard]] Coord along_k(Index address) const { return {address / depth, address % depth}; }
  [[nodiscard]] Coord along_x(Index address) const { return {address % lines, address / lines}; }

  /// Misplaced scales and indices have one kind each, however they came to be so.
  template <class Source>
  [[nodiscard]] Mistake misread(PossibleCause cause, const Source& source, bool common = false) const {
    if (!holds_values()) cause.kind = loader == &Side::scales ? CauseKind::kScaleSelect : CauseKind::kIndexSelect;
    return moving(std::move(cause), side, loader, source, common);
  }
};

void add_transpositions(const GemmTest& test, Storage s, Mistakes& mistakes) {
  const auto cause = [&](std::string_view how) {
    return PossibleCause{CauseKind::kTransposedOperand, fmt::format("{} is {}.", s.name(), how),
                         "Exchange its strides in the kernel, or store it transposed."};
  };
  mistakes.push_back(s.misread(
      cause("stored with k running fastest, but read as if it were transposed"),
      [s](Coord at) { return s.along_k(at.q * s.lines + at.x); }, true));
  if (s.lines != s.depth) {
    mistakes.push_back(s.misread(
        cause("read with k running fastest, but is stored transposed"),
        [s](Coord at) { return s.along_x(at.x * s.depth + at.q); }, true));
  }
  for (Index size = 2; size <= kLargestOperandTile && size < std::max(s.lines, s.depth); size *= 2) {
    mistakes.push_back(s.misread(
        {CauseKind::kTransposedOperand, fmt::format("Each {0}x{0} tile of {1} is transposed in place.", size, s.name()),
         "Exchange the two indices in its load: a lane's low bits give the row of A, or the column of B."},
        [size](Coord at) {
          const Index step = (at.q & (size - 1)) - (at.x & (size - 1));
          return Coord{at.x + step, at.q - step};
        },
        s.holds_values() && size == test.tile(s.side)));
  }
}

void add_strides(const GemmTest& test, Storage s, Mistakes& mistakes) {
  for (const bool k_fastest : {true, false}) {
    const Index right = k_fastest ? s.depth : s.lines;
    const std::set<Index> strides{test.got.rows,        test.got.cols,      test.intended.k, test.tile(s.side),
                                  test.instruction().k, right / 2,          2 * right,       right + 1,
                                  round_up(right, 16),  round_up(right, 32)};
    for (const Index stride : strides) {
      if (stride == right || stride == 0) continue;
      mistakes.push_back(s.misread(
          {CauseKind::kWrongStride,
           fmt::format("{} is read with a leading dimension of {}, not {}.", s.name(), stride, right), kStrideFix},
          [=](Coord at) { return k_fastest ? s.along_k(at.x * stride + at.q) : s.along_x(at.q * stride + at.x); }));
    }
  }
}

void add_storage_orders(const GemmTest& test, int side, Loader Side::* loader, Mistakes& mistakes) {
  const Loader& given = test.intended.sides[side].*loader;
  if (!given.present()) return;
  const Storage storage{side, loader, given.lines, given.depth};
  add_transpositions(test, storage, mistakes);
  add_strides(test, storage, mistakes);
}

/// LDS is often written with k XORed by bits of the line, against bank conflicts.
void add_swizzles(const GemmTest& test, int side, Mistakes& mistakes) {
  for (int vector = 1; vector <= 5; ++vector) {
    for (int bits = 1; bits <= 4 && vector + bits <= bits_for(test.intended.k); ++bits) {
      for (int shift = 0; shift <= 2; ++shift) {
        mistakes.push_back(moving(
            {CauseKind::kSwizzle,
             fmt::format("{0} is read at k ^ ({1} / {2} % {3} * {4}): a swizzle is applied on one side of a copy only.",
                         side_name(side), line_name(side), 1 << shift, 1 << bits, 1 << vector),
             kSwizzleFix},
            side, &Side::values,
            [=](Coord at) { return Coord{at.x, at.q ^ ((at.x >> shift & ((1 << bits) - 1)) << vector)}; }));
      }
    }
  }
}

void add_stale_tiles(const GemmTest& test, Mistakes& mistakes) {
  const Index k = test.intended.k;
  for (Index tile = test.instruction().k; tile < k && tile <= kLargestBlockTile; tile *= 2) {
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
             [side, map = source](Dataflow& flow) { flow.move_k(side, map, flow.k); }});
      }
    }
  }
}

/// A bias has one value for each line of one side, and may be indexed by the other's.
void add_bias_axes(const GemmTest& test, Mistakes& mistakes) {
  for (const int side : kSides) {
    const auto add = [&](const std::string& text, const std::function<Index(Cell)>& line) {
      mistakes.push_back({{CauseKind::kAddedTerm, text, "Check the axis and the offset of the load of C, or the bias."},
                          [=](Dataflow& flow) {
                            flow.c = flow.c.moved([=](Coord at) {
                              const Cell source = crossing(side, line({at.x, at.q}), 0);
                              return Coord{source.row, source.col};
                            });
                          }});
    };
    add(fmt::format("The bias of each {} is added to the {} of that number.", line_name(side), line_name(1 - side)),
        [side](Cell cell) { return line_of(cell, 1 - side); });
    for (Index tile = test.tile(side); tile < test.intended.lines(side) && tile <= kLargestBlockTile; tile *= 2) {
      add(fmt::format("Every tile gets the bias of the first {} {}s.", tile, line_name(side)),
          [=](Cell cell) { return line_of(cell, side) % tile; });
    }
  }
}

}  // namespace

void add_load_mistakes(const GemmTest& test, Mistakes& mistakes) {
  if (test.intended.c.present()) add_bias_axes(test, mistakes);
  const auto& [a, b] = test.intended.sides;
  if (a.values.lines == a.values.depth && b.values.lines == a.values.lines && *a.values.format == *b.values.format &&
      !a.scales.present() && !b.scales.present() && !test.instruction().sparse) {
    mistakes.push_back(
        {{CauseKind::kSwappedOperands, "The output is B x A.", "Exchange the two operands in the call or the launch."},
         [](Dataflow& flow) {
           std::swap(flow.sides[kSideA], flow.sides[kSideB]);
           for (Side& side : flow.sides) side.values = side.values.moved([](Coord at) { return Coord{at.q, at.x}; });
         }});
  }
  add_reversals(test, mistakes);
  add_run_lengths(test, mistakes);
  for (const int side : kSides) {
    for (const auto loader : {&Side::values, &Side::scales, &Side::index})
      add_storage_orders(test, side, loader, mistakes);
    add_swizzles(test, side, mistakes);
  }
  add_stale_tiles(test, mistakes);
}

}  // namespace wavemma::diagnosis
