// Scales and sparse indices that come from the wrong byte, lane or set.
//
// Kernels pack those of neighbouring blocks, K tiles or row tiles into one register. Reading the wrong part of it
// fixes, flips or shifts some bits of the entry's number.

#include <fmt/core.h>

#include <algorithm>

#include "wavemma/validation/diagnose/mistakes/mistakes.h"

namespace wavemma::diagnosis {
namespace {

struct Wording {
  CauseKind kind;
  const char* things;  ///< What is selected.
  const char* units;   ///< What has one of them along K.
  const char* fix;
};
constexpr Wording kIndices{CauseKind::kIndexSelect, "sparse indices", "K tiles",
                           "Select the set that holds this tile's indices, with abid (and cbsz 0) or index_key; "
                           "`wavemma layout --operand index` shows the sets."};

/// `unit` entries along K are selected together.
void add_selections(const GemmTest& test, const Wording& words, const std::vector<int>& sides, Loader Side::* loader,
                    Index unit, Mistakes& mistakes) {
  const std::string owner = sides_name(sides);
  const auto add = [&](std::string_view what, Index count, const Selection& choice,
                       const std::function<Coord(Coord)>& source, bool common) {
    mistakes.push_back({{words.kind,
                         fmt::format("The {} of {} are the wrong ones: {} 0, 1, 2, ... get those of {}.", words.things,
                                     owner, what, choice.text(count)),
                         words.fix},
                        [=](Dataflow& flow) {
                          for (const int side : sides)
                            flow.sides[side].*loader = (flow.sides[side].*loader).moved(source);
                        },
                        common});
  };
  const Loader& given = test.intended.sides[sides.front()].*loader;
  const Index units = (given.depth + unit - 1) / unit;
  for (const Selection& choice : selections(units)) {
    add(
        words.units, units, choice,
        [unit, source = choice.source](Coord at) { return Coord{at.x, source(at.q / unit) * unit + at.q % unit}; },
        choice.common);
  }
  const bool in_blocks = loader == &Side::scales && test.intended.sides[sides.front()].lines_per_scale != 1;
  const std::string lines = (in_blocks ? "the blocks of " : "") +
                            (sides.size() == 2 ? "rows and columns" : fmt::format("{}s", line_name(sides.front())));
  for (const Selection& choice : selections(given.lines)) {
    const bool between_tiles =
        choice.source(1) == choice.source(0) + 1 && choice.period >= 4 * test.tile(sides.front());
    add(
        lines, given.lines, choice, [source = choice.source](Coord at) { return Coord{source(at.x), at.q}; },
        choice.common && between_tiles);
  }
}

bool is_all_zero(const Loader& loader) {
  for (Index x = 0; x < loader.lines; ++x) {
    for (Index q = 0; q < loader.depth; ++q) {
      if (loader({x, q}) != 0) return false;
    }
  }
  return true;
}

void add_constant_scales(const GemmTest& test, const std::vector<int>& sides, Mistakes& mistakes) {
  const std::string owner = sides_name(sides);
  const Loader& given = test.intended.sides[sides.front()].scales;
  const std::string fix =
      fmt::format("For no scaling pass {:#x}, the code of 1, in the byte that the instruction reads.", given.padding);
  const auto filling = [sides](bool zero) {
    return [=](Dataflow& flow) {
      for (const int side : sides) {
        Loader& scales = flow.sides[side].scales;
        scales = scales.filled(zero ? 0 : scales.padding);
      }
      flow.may_be_constant = zero;
    };
  };
  mistakes.push_back({{CauseKind::kZeroScale,
                       fmt::format("The scales of {} are the byte 0, which in {} is {}, not 1.", owner,
                                   given.format->name, given.format->has_zero ? "zero" : "2^-127"),
                       fix},
                      filling(true),
                      true});
  const PossibleCause hidden{
      CauseKind::kZeroScale,
      fmt::format("The scales of {} are the byte 0, but the output is unscaled, as when a compiler or the "
                  "hardware takes a constant 0 for 1.",
                  owner),
      fix};
  const PossibleCause ignored{
      CauseKind::kScaleIgnored, fmt::format("The scales of {} are not applied: all count as 1.", owner),
      "Pass them in registers to the scaled instruction, and check which byte its modifiers select."};
  mistakes.push_back({is_all_zero(given) ? hidden : ignored, filling(false), true});
}

void add_float_constants(const GemmTest& test, const std::vector<int>& sides, Mistakes& mistakes) {
  const auto filling = [sides](Coord source) {
    return [=](Dataflow& flow) {
      for (const int side : sides)
        flow.sides[side].scales = flow.sides[side].scales.filled(flow.sides[side].scales(source));
    };
  };
  mistakes.push_back(
      {{CauseKind::kScaleIgnored, fmt::format("The scales of {} are not applied: all count as 1.", sides_name(sides)),
        "Multiply each sum by both scales before the store."},
       filling(kNowhere),
       true});
  const auto has_several = [&](int side) {
    const Loader& scales = test.intended.sides[side].scales;
    return scales.lines * scales.depth > 1;
  };
  if (!std::ranges::all_of(sides, has_several)) return;
  mistakes.push_back({{CauseKind::kScaleSelect,
                       fmt::format("The first scale of {} is applied to every {}, as if it were the whole tensor's.",
                                   sides.size() == 2 ? "each of A and B" : sides_name(sides),
                                   sides.size() == 2 ? "row and column" : line_name(sides.front())),
                       "Call the kernel that takes a scale for each row, column or block."},
                      filling({0, 0}),
                      true});
}

void add_scale_mistakes(const GemmTest& test, Mistakes& mistakes) {
  const std::vector<std::vector<int>> choices = scaled_sides(test.intended);
  const Wording words{CauseKind::kScaleSelect, "scales", "K blocks", scale_fix(test)};
  for (const std::vector<int>& sides : choices)
    (test.intended.float_scales ? add_float_constants : add_constant_scales)(test, sides, mistakes);
  for (const std::vector<int>& sides : choices) add_selections(test, words, sides, &Side::scales, 1, mistakes);
  if (choices.size() == 1) return;
  mistakes.push_back({{words.kind, "A gets the scales of B, and B those of A.", "Exchange the two scale operands."},
                      [](Dataflow& flow) { std::swap(flow.sides[kSideA].scales, flow.sides[kSideB].scales); }});
  // A register's other half wave, or other byte, may hold the other operand's scales.
  for (const int side : kSides) {
    mistakes.push_back(
        {{words.kind, fmt::format("{} gets the scales of {}.", side_name(side), side_name(1 - side)), words.fix},
         [side](Dataflow& flow) { flow.sides[side].scales = flow.sides[1 - side].scales; }});
  }
}

void add_index_mistakes(const GemmTest& test, Mistakes& mistakes) {
  const int side = 1 - dense_side(test);
  add_selections(test, kIndices, {side}, &Side::index, test.instruction().products(), mistakes);
  Wording within_tile = kIndices;
  within_tile.units = "stored values";
  Mistakes rarer;
  add_selections(test, within_tile, {side}, &Side::index, 1, rarer);
  for (Mistake& mistake : rarer) mistake.common = false;
  mistakes.insert(mistakes.end(), rarer.begin(), rarer.end());

  for (Code first = 0; first < 4; ++first) {
    for (Code second = 0; second < 4; ++second) {
      mistakes.push_back(
          {{kIndices.kind,
            fmt::format("The indices given are not used: every group of four k has the positions {} and {}.", first,
                        second),
            kIndices.fix},
           [=](Dataflow& flow) {
             Loader& index = flow.sides[side].index;
             index = index.with([=](Coord at) { return at.q % 2 == 0 ? first : second; });
           },
           first == 0 && second <= 1});
    }
  }
}

}  // namespace

std::vector<Selection> selections(Index count) {
  constexpr int kMostBits = 6;
  const int bits = std::min(bits_for(count), kMostBits);
  std::vector<Selection> all;
  for (int low = 0; low < bits; ++low) {
    for (int width = 1; width <= std::min(3, bits - low); ++width) {
      const Index mask = ((Index{1} << width) - 1) << low;
      const Index period = Index{2} << (low + width);
      for (Index fixed = 0; fixed <= mask; fixed += Index{1} << low) {
        all.push_back({[=](Index i) { return (i & ~mask) | fixed; }, period, fixed == 0 && width <= 2});
        if (width == 3) continue;
        if (fixed >> (low + width - 1) == 1 && (fixed >> low & 1) == 1)
          all.push_back({[=](Index i) { return i ^ fixed; }, period, width == 1});
        if (fixed != 0 && width == 2)
          all.push_back({[=](Index i) { return (i & ~mask) | ((i + fixed) & mask); }, period});
      }
    }
    const Index step = Index{1} << low;
    all.push_back({[=](Index i) { return i % step; }, 4 * step});
    all.push_back({[=](Index i) { return (i + step) % count; }, 4 * step});
    all.push_back({[=](Index i) { return (i + count - step) % count; }, 4 * step});
    all.push_back({[=](Index i) { return std::min(i + step, count - 1); }, 4 * step});
    all.push_back({[=](Index i) { return std::max<Index>(i - step, 0); }, 4 * step});
  }
  // An index that lacks the offset of its workgroup's tile.
  for (Index tile = Index{1} << kMostBits; tile < count && tile <= kLargestBlockTile; tile *= 2)
    all.push_back({[=](Index i) { return i % tile; }, 2 * tile});
  // Blocks that are taken to be longer than they are.
  for (Index factor = 2; factor == 2 || (factor <= 8 && factor < count); factor *= 2)
    all.push_back({[=](Index i) { return i / factor; }, 4 * factor});
  all.push_back({[=](Index i) { return 2 * i % count; }, 8});
  return all;
}

const char* scale_fix(const GemmTest& test) {
  return test.instruction().scaled()
             ? "Put each scale in the byte and lane that the instruction reads, or select these with its modifiers; "
               "`wavemma layout --operand scale_a` shows them."
             : "Check the strides of the scales, and the size of the blocks by which the kernel indexes them.";
}

void add_selection_mistakes(const GemmTest& test, Mistakes& mistakes) {
  if (test.intended.scale_block != 0) add_scale_mistakes(test, mistakes);
  if (test.instruction().sparse) add_index_mistakes(test, mistakes);
}

}  // namespace wavemma::diagnosis
