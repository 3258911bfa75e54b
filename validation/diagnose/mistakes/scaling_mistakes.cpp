// Float scales that are the right ones, but are applied in the wrong way.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "wavemma/validation/diagnose/mistakes/recoding.h"

namespace wavemma::diagnosis {
namespace {

/// `value(at)` takes the place of each scale.
template <class Value>
Loader in_f32(const Loader& given, const Value& value) {
  Loader scales = given.with([value](Coord at) { return encode(kF32, value(at)); });
  scales.format = &kF32;
  scales.padding = encode(kF32, 1.0);
  return scales;
}

/// Each scale times those of the later blocks.
Loader compounded(const Loader& scales) {
  return in_f32(scales, [scales](Coord at) {
    double product = 1;
    for (; at.q < scales.depth; ++at.q) product *= scales.value(at);
    return product;
  });
}

void add_other_values(const Dataflow& intended, const std::vector<int>& sides, Mistakes& mistakes) {
  const auto add = [&](CauseKind kind, std::string_view how, const char* fix, const auto& change) {
    mistakes.push_back({{kind, fmt::format("The scales of {} {}.", sides_name(sides), how), fix}, [=](Dataflow& flow) {
                          for (const int side : sides) flow.sides[side].scales = change(flow.sides[side].scales);
                        }});
  };
  for (const Rescaling& rescaling : rescalings(*intended.sides[sides.front()].scales.format))
    add(rescaling.kind, rescaling.how, rescaling.fix, std::bind_front(&Rescaling::of, rescaling));
  if (intended.scale_block == kWholeSide) return;
  add(CauseKind::kScaleMisapplied, "multiply the whole running sum, not only their own block's products",
      "Sum each block of K from zero, scale that, and add it to the total.", &compounded);
}

void add_other_heights(const GemmTest& test, int side, Mistakes& mistakes) {
  const Side& own = test.intended.sides[side];
  if (!own.scales.present() || own.scales.lines == 1) return;
  for (Index height = 1; height <= kLargestBlockTile && height < own.values.lines; height *= 2) {
    if (height == own.lines_per_scale) continue;
    mistakes.push_back({{CauseKind::kScaleSelect,
                         fmt::format("Each scale of {} serves {} {}s, not {}.", side_name(side), height,
                                     line_name(side), own.lines_per_scale),
                         scale_fix(test)},
                        [=](Dataflow& flow) {
                          Side& changed = flow.sides[side];
                          changed.lines_per_scale = height;
                          changed.scales = changed.scales_by_line();
                          changed.lines_per_scale = 1;
                        }});
  }
}

void add_other_depths(const GemmTest& test, const std::vector<int>& sides, Mistakes& mistakes) {
  const Index block = test.intended.scale_block;
  for (const ShorterBlocks& shorter : shorter_blocks(block)) {
    mistakes.push_back({{CauseKind::kScaleSelect,
                         fmt::format("The scales of {} {}.", sides_name(sides), shorter.text(block)), scale_fix(test)},
                        [=](Dataflow& flow) {
                          flow.scale_block /= shorter.factor;
                          for (const int side : kSides) {
                            Loader& scales = flow.sides[side].scales;
                            if (!scales.present()) continue;
                            if (std::ranges::count(sides, side) != 0) {
                              scales = shorter.of(scales);
                              continue;
                            }
                            scales = scales.moved([=](Coord at) { return Coord{at.x, at.q / shorter.factor}; });
                            scales.depth *= shorter.factor;
                          }
                        }});
  }
}

void add_scaled_c(const Dataflow& intended, const std::vector<int>& sides, Mistakes& mistakes) {
  if (!intended.c.present() || intended.scale_block != kWholeSide) return;
  mistakes.push_back(
      {{CauseKind::kScaleMisapplied, fmt::format("C is multiplied by the scales of {} too.", sides_name(sides)),
        "Add C, or the bias, after the sums are scaled."},
       [sides](Dataflow& flow) {
         flow.c = flow.c.with([sides, c = flow.c, scaled = flow.sides](Coord at) {
           double value = c.value(at);
           for (const int side : sides)
             value *= scaled[side].scales.value({line_of({at.x, at.q}, side) / scaled[side].lines_per_scale, 0});
           return encode(kF32, value);
         });
         flow.c.format = &kF32;
       }});
}

}  // namespace

Loader Rescaling::of(const Loader& scales) const {
  return in_f32(scales, [scales, changed = change](Coord at) { return changed(scales.value(at)); });
}

std::vector<Rescaling> rescalings(const Format& format) {
  constexpr const char* kSameScales = "Give the kernel, the quantiser and the reference scales of the same type.";
  std::vector<Rescaling> all{
      {"divide, where they should multiply", "Pass the scale that dequantizes, not the one that quantizes.",
       [](double scale) { return 1 / scale; }},
      {"are applied twice", "Apply them either to the operand or to the sums.",
       [](double scale) { return scale * scale; }},
      {"are rounded up to powers of two", kSameScales,
       [](double scale) { return std::exp2(std::ceil(std::log2(scale))); }},
      {"are rounded down to powers of two", kSameScales,
       [](double scale) { return std::exp2(std::floor(std::log2(scale))); }}};
  for (const Format* other : {&kBf16, &kF16}) {
    if (*other == format) continue;
    all.push_back({fmt::format("are rounded to {}", other->name), kSameScales,
                   [other](double scale) { return rounded_in(*other, scale); }});
    if (format.width() != 16) continue;
    all.push_back({fmt::format("are {}, but are read as {}", format.name, other->name), kSameScales,
                   [other, &format](double scale) { return to_double(*other, encode(format, scale)); },
                   CauseKind::kWrongFormat});
  }
  return all;
}

void add_scaling_mistakes(const GemmTest& test, Mistakes& mistakes) {
  if (!test.intended.float_scales) return;
  for (const std::vector<int>& sides : scaled_sides(test.intended)) {
    add_other_values(test.intended, sides, mistakes);
    add_other_depths(test, sides, mistakes);
    add_scaled_c(test.intended, sides, mistakes);
  }
  for (const int side : kSides) add_other_heights(test, side, mistakes);
}

}  // namespace wavemma::diagnosis
