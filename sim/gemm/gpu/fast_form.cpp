#include "wavemma/sim/gemm/gpu/fast_form.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "wavemma/isa/formats/number.h"
#include "wavemma/sim/arithmetic/fast_steps.h"
#include "wavemma/sim/datapath.h"

namespace wavemma::gpu {
namespace {

/// Up to this many bits, a step's sum stays well within its anchor's binade.
constexpr int kMostGridBits = 30;

double anchor_of_one(int bits) { return std::ldexp(1.5, 52 - bits); }

SumFormat sum_format(const Format& format, bool saturate) {
  const double largest = to_double(format, format.largest());
  return {.least_binade = power_word(format.min_exponent()),
          .anchor = anchor_of_one(format.fraction_bits),
          .narrow = format.width() == 16,
          .largest = largest,
          .overflow = saturate ? largest : 0x1p130};
}

/// RDNA's bf16 is its f32 result without the low half.
SumFormat rdna_sum_format(const Format& format, bool saturate) {
  if (format != kBf16) return sum_format(format, saturate);
  SumFormat sum = sum_format(kF32, saturate);
  sum.narrow = sum.truncates_to_bf16 = true;
  return sum;
}

/// The bits from a format's largest exponent down to its least unit.
int span_of(const Format& format) { return format.max_exponent() - format.min_exponent() + format.fraction_bits; }

/// Such a format's values are whole numbers of its least unit that fit a byte.
bool has_three_binades(const Format& format) { return format.max_exponent() - format.min_exponent() == 2; }

/// Each overload completes the form, or leaves it without a body.
struct BodyChoice {
  const Datapath& datapath;
  FastForm& form;
  bool positions_ascend;
  const Operation& op = datapath.operation;
  const Instruction& i = *op.instruction;
  int length = datapath.step_length();

  /// Whether each factor, with its scale, fits the high word of an f64.
  [[nodiscard]] bool short_factors() const { return std::max(op.a->fraction_bits, op.b->fraction_bits) <= 10; }
  [[nodiscard]] bool alignable(int bits) const {
    const bool plain_scales = !i.scaled() || (*op.scale_a == kE8m0 && *op.scale_b == kE8m0);
    return short_factors() && plain_scales && *datapath.d == *i.c && bits <= kMostGridBits && form.step_slots <= 64;
  }
  [[nodiscard]] bool whole_steps() const {
    return datapath.arithmetic.step_length == 0 || datapath.arithmetic.step_length == length;
  }
  [[nodiscard]] bool plain_f32() const { return !i.sparse && !i.scaled() && *i.c == kF32 && *datapath.d == kF32; }

  void operator()(const AlignedStep& model) const {
    if (!alignable(std::max(model.product_bits, model.merge_bits)) || *i.c != kF32 ||
        model.sum_bits < kLeastFastSumBits)
      return;
    if (model.groups > 1 && (!whole_steps() || length < model.groups)) return;
    form.product_shift = anchor_shift(model.merge_bits);
    form.group_shift = (model.merge_bits - model.product_bits) * kBinade;
    if (model.accumulator_cutoff) form.cutoff_binades = 52 - model.merge_bits + *model.accumulator_cutoff;
    form.sum_anchor = anchor_of_one(model.sum_bits);
    const bool one_scale = length == 32 && !i.sparse && (!i.scaled() || i.scale_block == length);
    if (one_scale && has_three_binades(*op.a) && has_three_binades(*op.b) &&
        span_of(*op.a) + span_of(*op.b) <= std::min(model.product_bits, model.merge_bits)) {
      form.body = BodyKind::kLossless;
      form.unit_shift = power_word(52 - op.a->fraction_bits - op.b->fraction_bits);
      form.slab_slots = 128;
      return;
    }
    if (model.interleaved && model.groups > 1) {
      if (i.scaled() && length > i.scale_block) return;
      form.interleaved_groups = model.groups;
      if (i.sparse) form.spread = positions_ascend && length / model.groups % 4 == 0 ? 3 : 4;
      form.step_slots = length * form.spread;
    }
    form.group_slots = form.step_slots / model.groups;
    if (form.group_slots % 4 != 0 || form.step_slots > 64) return;
    form.nudges = true;
    form.body = model.groups == 2 && form.group_slots % 8 == 0 ? BodyKind::kAlignedTwoGroups : BodyKind::kAlignedGroups;
    if (model.groups == 1 && form.group_shift == 0 && form.cutoff_binades == 0) form.body = BodyKind::kAligned;
  }

  void operator()(const FlooredStep& model) const {
    if (!alignable(std::max(model.product_bits, model.accumulator_bits)) || !whole_steps()) return;
    form.product_shift = anchor_shift(model.product_bits);
    form.accumulator_shift = anchor_shift(model.accumulator_bits);
    form.sum = rdna_sum_format(*i.c, op.saturate);
    form.group_slots = form.step_slots / model.groups;
    // The groups' floors together must stay below half a unit of an f32, or the largest could overflow.
    if (model.accumulator_bits - 24 <= std::ilogb(model.groups) || length < model.groups) return;
    if (form.step_slots == 4 && form.group_slots == 2 && !i.sparse && model.product_bits >= 20) {
      form.body = BodyKind::kFlooredPairs;
    } else if (form.group_slots % 4 == 0) {
      form.body = BodyKind::kFlooredGroups;
    }
  }

  void operator()(const OnesComplementStep& model) const {
    if (!alignable(std::max(model.product_bits, model.accumulator_bits)) || model.accumulator_bits < 24) return;
    if (length != 2 || i.sparse || i.scaled()) return;
    form.body = BodyKind::kOnesComplement;
    form.nudges = true;
    form.product_shift = anchor_shift(model.product_bits);
    form.accumulator_shift = anchor_shift(model.accumulator_bits);
    form.sum = rdna_sum_format(*i.c, op.saturate);
    if (*i.c != kF16) form.sum.flush_below = std::exchange(form.sum.least_binade, power_word(kLeastExponent));
    if (*i.c != kBf16) form.sum.plain_binades = power_word(i.c->max_exponent()) - form.sum.flush_below;
  }

  void operator()(const ExactStep& model) const {
    if (length == 1 && model.keeps_negative_zero && (plain_f32() || *i.c == kF64)) {
      form.body = *i.c == kF64 ? BodyKind::kFma64 : BodyKind::kFma32;
      form.slab_slots = 32;
      return;
    }
    if (!short_factors()) return;
    form.loses_negative_zero = true;
    form.least_unit = i.c->min_exponent() - i.c->fraction_bits;
    const bool narrow_range = !i.scaled() && std::max(span_of(*op.a), span_of(*op.b)) <= span_of(kF16);
    if (form.step_slots == 2 && plain_f32()) {
      form.body = BodyKind::kExactPairs;
    } else if (form.step_slots == 4 && narrow_range && *datapath.d == *i.c) {
      form.body = BodyKind::kExactFours;
    } else if (form.step_slots % 4 == 0) {
      form.slab_slots = 32;
      form.body = BodyKind::kExact;
      // The sum of 32 products, each below 16 times its nominal power of two, and the accumulator fit the anchor.
      form.group_slots = std::min(form.step_slots, 32);
      form.product_shift = anchor_shift(52 - 11);
      form.accumulator_shift = anchor_shift(52 - 3);
    }
  }

  void operator()(const FlushedTreeStep& /*model*/) const {
    if (plain_f32() && short_factors() && (length == 2 || length == 4)) form.body = BodyKind::kTree;
    form.slab_slots = 32;
  }

  void operator()(const IntegerStep& /*model*/) const {
    form.saturates = op.saturate;
    form.slab_slots = 32;
    if (!op.saturate || form.step_slots % 2 == 0) form.body = BodyKind::kInteger;
  }
};

}  // namespace

FastForm fast_form(const Datapath& datapath, bool positions_ascend) {
  const Operation& op = datapath.operation;
  const Instruction& i = *op.instruction;
  const int length = datapath.step_length();
  if (op.flush_denormals || op.signs.changes_c() || (i.sparse && length < 2)) return {};

  FastForm form{.spread = i.sparse ? 2 : 1, .top = *i.c == kF64 ? 950 : 90};
  form.step_slots = form.group_slots = length * form.spread;
  if (!i.c->is_integer()) {
    form.sum = sum_format(*i.c, op.saturate);
    form.last_sum = sum_format(*datapath.d, op.saturate);
  }
  std::visit(BodyChoice{datapath, form, positions_ascend}, datapath.arithmetic.algorithm);
  if (form.body != BodyKind::kExact && form.body != BodyKind::kInteger)
    form.slab_slots = std::max(form.slab_slots / form.step_slots, 1) * form.step_slots;
  form.instruction_slots = datapath.products() * form.spread;
  return form;
}

}  // namespace wavemma::gpu
