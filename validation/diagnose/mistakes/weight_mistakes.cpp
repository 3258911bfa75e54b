// Quantized weights that are unpacked wrongly, or that get the wrong scale or zero point.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "wavemma/validation/diagnose/mistakes/recoding.h"
#include "wavemma/validation/diagnose/weights.h"

namespace wavemma::diagnosis {
namespace {

/// Few array libraries have 4-bit integers, so these mostly come in bytes. Some of the lines tell.
const Format& packed_format(const Loader& codes) {
  constexpr Index kLines = 16;
  if (codes.format->width() == 4) return *codes.format;
  double least = 0;
  double most = 0;
  for (const Index x : spread_lines(codes.lines, kLines, kSideB)) {
    for (const double value : codes.values(x)) {
      least = std::min(least, value);
      most = std::max(most, value);
    }
  }
  return least == 0 && most < 16 ? kU4 : least >= -8 && most < 8 ? kI4 : *codes.format;
}

class WeightMistakes {
 public:
  WeightMistakes(const GemmTest& test, Mistakes& mistakes)
      : test_(test), given_(test.origins.weights), packed_(packed_format(given_.codes)), mistakes_(mistakes) {}

  void add_zero_points() {
    constexpr const char* kFix = "Subtract the zero point that the quantiser used, once; some formats store it less 1.";
    const auto add_zeros = [&](const std::string& text, const std::function<double(double)>& change) {
      add({CauseKind::kZeroPoint, text, kFix}, [&](WeightLoaders& weights) {
        Loader& zeros = weights.zeros.numbers;
        zeros = zeros.with([change, own = zeros](Coord at) { return encode(kF32, change(own.value(at))); });
        zeros.format = &kF32;
        zeros.padding = encode(kF32, change(0));
      });
    };
    const auto middle = static_cast<double>(1 << (packed_.width() - 1));
    if (given_.zeros.numbers.lines != 0) {
      add_zeros("The zero points are not subtracted.", [](double) { return 0; });
      add_zeros("The zero points are added, not subtracted.", [](double zero) { return -zero; });
    }
    for (const double shift : {1.0, -1.0, middle, -middle}) {
      add_zeros(
          fmt::format("Every zero point is {0:g} too {1}, so every weight is that many steps of its scale too {2}.",
                      std::abs(shift), shift > 0 ? "large" : "small", shift > 0 ? "small" : "large"),
          [shift](double zero) { return zero + shift; });
    }
    add_zeros(fmt::format("Every zero point is taken to be {:g}, as in symmetric quantisation.", middle),
              [middle](double) { return middle; });
    add_zeros(fmt::format("A zero point of 0 counts as {:g}: it is stored less 1, and wraps around.", 2 * middle),
              [middle](double zero) { return zero == 0 ? 2 * middle : zero; });
  }

  void add_rescalings() {
    if (given_.scales.numbers.lines == 0) return;
    for (const Rescaling& rescaling : rescalings(*given_.scales.numbers.format)) {
      add({rescaling.kind, fmt::format("The scales of the weights {}.", rescaling.how), rescaling.fix},
          [&](WeightLoaders& weights) { weights.scales.numbers = rescaling.of(weights.scales.numbers); });
    }
  }

  /// Other arithmetic than (code - zero) * scale, rounded to nearest.
  void add_formulas() {
    const Format& format = *test_.intended.sides[kSideB].values.format;
    add_values({CauseKind::kNarrowedInput,
                fmt::format("The dequantized weights are truncated to {}, not rounded to nearest.", format.name),
                kRoundingFix},
               given_.dequantized(format, [&format](double code, double zero, double scale) {
                 return rounded_in(format, (code - zero) * scale, Rounding::kTowardZero);
               }));
    if (given_.zeros.numbers.lines == 0) return;
    const auto add_formula = [&](CauseKind kind, const std::string& text, const auto& formula) {
      add_values(
          {kind, text, "Subtract the zero point from the code in a signed type, and then multiply by the scale."},
          given_.dequantized(format, formula));
    };
    add_formula(CauseKind::kZeroPoint, "The zero points are subtracted after the scales are applied.",
                [](double code, double zero, double scale) { return code * scale - zero; });
    for (const int bits : {4, 8}) {
      add_formula(
          CauseKind::kSignedness,
          fmt::format("The zero points are subtracted in {} unsigned bits, so negative weights wrap around.", bits),
          [range = std::ldexp(1.0, bits)](double code, double zero, double scale) {
            return (code - zero + (code < zero ? range : 0)) * scale;
          });
    }
  }

  void add_dense_reading(const ViewedMemory& view) {
    const Loader& given = given_.scales.numbers;
    if (view.operand != Operand::kScaleB || given.lines * given.depth != view.memory.rows * view.memory.cols) return;
    for (const bool k_fastest : {true, false}) {
      add(dense_reading_cause(view, given, k_fastest),
          [&](WeightLoaders& weights) { weights.scales.numbers = read_as_dense(view, given, k_fastest); });
    }
  }

  void add_signedness() {
    add_signedness(packed_);
    if (packed_ != *given_.codes.format) add_signedness(*given_.codes.format);
    if (!packed_.is_integer() || packed_.is_signed) return;
    for (const auto axis : {&Coord::q, &Coord::x}) add_unmasked_shift(axis);
  }

  /// Eight 4-bit values share a word, along K or along N. Zero points are packed along N.
  void add_nibble_orders() {
    struct Order {
      const char* text;
      std::array<Index, 8> sources;
    };
    constexpr std::array<Order, 4> kOrders{
        {{"with the halves of each byte exchanged", {1, 0, 3, 2, 5, 4, 7, 6}},
         {"from the high end of each word", {7, 6, 5, 4, 3, 2, 1, 0}},
         {"in AWQ's order, 0 2 4 6 1 3 5 7, but unpacked in plain order", {0, 2, 4, 6, 1, 3, 5, 7}},
         {"in plain order, but unpacked in AWQ's", {0, 4, 1, 5, 2, 6, 3, 7}}}};
    if (packed_.width() != 4) return;
    for (const Order& order : kOrders) {
      const auto add_order = [&](std::string_view what, Index Coord::* axis, bool codes, bool zeros) {
        const auto source = [axis, sources = order.sources](Coord at) {
          at.*axis += sources[at.*axis % 8] - at.*axis % 8;
          return at;
        };
        add({CauseKind::kNibbleOrder,
             fmt::format("{} are packed along {} {}.", what, axis == &Coord::q ? "K" : "N", order.text),
             "Pack and unpack the 4-bit values in the same order."},
            [&](WeightLoaders& weights) {
              if (codes) weights.codes = weights.codes.moved(source);
              if (zeros) weights.zeros.numbers = weights.zeros.numbers.moved(source);
            });
      };
      add_order("The weights", &Coord::q, true, false);
      add_order("The weights", &Coord::x, true, false);
      if (given_.zeros.numbers.lines <= 1) continue;
      add_order("The zero points", &Coord::x, false, true);
      add_order("The weights and their zero points", &Coord::x, true, true);
    }
  }

  void add_selections() {
    const Loader& scales = given_.scales.numbers;
    const Loader& zeros = given_.zeros.numbers;
    if (scales.lines != 0) {
      add({CauseKind::kScaleIgnored, "The scales of the weights are not applied: all count as 1.",
           "Multiply each weight, or each group's sum, by its scale."},
          [](WeightLoaders& weights) { weights.scales.numbers.lines = 0; });
    }
    if (scales.lines * scales.depth > 1) add_selections(CauseKind::kScaleSelect, "scales", {&WeightLoaders::scales});
    if (zeros.lines * zeros.depth <= 1) return;
    add_selections(CauseKind::kZeroPoint, "zero points", {&WeightLoaders::zeros});
    if (zeros.lines == scales.lines && zeros.depth == scales.depth)
      add_selections(CauseKind::kScaleSelect, "scales and zero points",
                     {&WeightLoaders::scales, &WeightLoaders::zeros});
  }

 private:
  void add(PossibleCause cause, const std::function<void(WeightLoaders&)>& change) {
    WeightLoaders weights = given_;
    change(weights);
    add_values(std::move(cause), weights.dequantized(*test_.intended.sides[kSideB].values.format));
  }

  void add_values(PossibleCause cause, const Loader& values) {
    mistakes_.push_back({std::move(cause), [values](Dataflow& flow) { flow.sides[kSideB].values = values; }});
  }

  /// A word's last code needs no mask after an unsigned shift, but does after a signed one.
  void add_unmasked_shift(Index Coord::* axis) {
    const Index per_word = 32 / packed_.width();
    add({CauseKind::kSignedness,
         fmt::format("The last of every {} weights along {} is read as signed: the shift of its word extends the sign.",
                     per_word, axis == &Coord::q ? "K" : "N"),
         "Mask each code after the shift, or shift an unsigned word."},
        [&](WeightLoaders& weights) {
          weights.codes = weights.codes.with([=, codes = weights.codes, range = 1 << packed_.width()](Coord at) {
            const double code = codes.value(at);
            return encode(kF32, at.*axis % per_word == per_word - 1 && 2 * code >= range ? code - range : code);
          });
          weights.codes.format = &kF32;
        });
  }

  void add_signedness(const Format& own) {
    const Format& other = own.width() == 4 ? (own.is_signed ? kU4 : kI4) : (own.is_signed ? kU8 : kI8);
    add({CauseKind::kSignedness, fmt::format("The weights are {}, but are read as {}.", own.name, other.name),
         "Extend the sign of signed weights only, when they are unpacked."},
        [&](WeightLoaders& weights) {
          weights.codes = weights.codes.with(
              [codes = weights.codes, mask = (Code{1} << other.width()) - 1](Coord at) { return codes(at) & mask; });
          weights.codes.format = &other;
        });
  }

  void add_selections(CauseKind kind, std::string_view things,
                      const std::vector<BlockLoader WeightLoaders::*>& members) {
    const auto add_change = [&](std::string_view how, const std::function<void(BlockLoader&)>& change) {
      add({kind, fmt::format("The {} of the weights {}.", things, how),
           "Check their strides, and the size of the groups by which the kernel indexes them."},
          [&](WeightLoaders& weights) {
            for (const auto member : members) change(weights.*member);
          });
    };
    const auto add_map = [&](std::string_view how, const std::function<Coord(Coord)>& source) {
      add_change(how, [&](BlockLoader& blocks) { blocks.numbers = blocks.numbers.moved(source); });
    };
    const Index group = (given_.*members.front()).block.q;
    const Index lines = (given_.*members.front()).numbers.lines;
    const Index depth = (given_.*members.front()).numbers.depth;
    add_map("are all taken to be the first", [](Coord) { return Coord{}; });
    add_map("are stored by column, but read by group",
            [=](Coord at) { return Coord{(at.q * lines + at.x) / depth, (at.q * lines + at.x) % depth}; });
    add_map("are stored by group, but read by column",
            [=](Coord at) { return Coord{(at.x * depth + at.q) % lines, (at.x * depth + at.q) / lines}; });
    add_map("lack Marlin's permutation, or have it once too often: every 64 columns are transposed as 8x8",
            [](Coord at) { return Coord{at.x - at.x % 64 + at.x % 8 * 8 + at.x / 8 % 8, at.q}; });
    for (const Index pitch : wrong_pitches(depth)) {
      add_map(fmt::format("are read with a leading dimension of {}, not {}", pitch, depth), with_pitch(pitch, depth));
    }
    for (const ShorterBlocks& shorter : shorter_blocks(group)) {
      add_change(shorter.text(group), [&](BlockLoader& blocks) {
        blocks.numbers = shorter.of(blocks.numbers);
        blocks.block.q /= shorter.factor;
      });
    }
    for (const auto axis : {&Coord::q, &Coord::x}) {
      const Index count = axis == &Coord::q ? depth : lines;
      for (const Selection& choice : selections(count)) {
        add_map(fmt::format("are the wrong ones: {} 0, 1, 2, ... get those of {}",
                            axis == &Coord::q ? "groups" : "columns", choice.text(count)),
                [axis, source = choice.source](Coord at) {
                  at.*axis = source(at.*axis);
                  return at;
                });
      }
    }
  }

  const GemmTest& test_;
  WeightLoaders given_;
  const Format& packed_;
  Mistakes& mistakes_;
};

}  // namespace

void add_weight_mistakes(const GemmTest& test, Mistakes& mistakes) {
  if (!test.origins.weights.values.present()) return;
  WeightMistakes list(test, mistakes);
  list.add_zero_points();
  list.add_rescalings();
  list.add_formulas();
  list.add_signedness();
  list.add_nibble_orders();
  for (const ViewedMemory& view : test.origins.views) list.add_dense_reading(view);
  list.add_selections();
}

}  // namespace wavemma::diagnosis
