// The steps of RDNA3 and RDNA4, as AMD's rocjitsu authors inferred them from the outputs of a W7900 and an R9700.

#include "wavemma/sim/arithmetic/groups.h"

namespace wavemma {
namespace {

WAVEMMA_PORTABLE bool has_f32_range(const Format& format) { return format.min_exponent() == kF32.min_exponent(); }

/// f16 is rounded directly. bf16 is the f32 result without its low half. A result that rounds to zero is +0.
WAVEMMA_PORTABLE Code round_result(const Number& value, const Step& step) {
  const bool is_bf16 = has_f32_range(step.d_format) && step.d_format.width() == 16;
  const Format& rounded_format = is_bf16 ? kPortable<kF32> : step.d_format;
  const Code code = step.round(step.all(), value, rounded_format);
  if (code == rounded_format.sign_bit()) return 0;
  return is_bf16 ? step.becomes(step.all(), Action::kTruncate, step.d_format, code >> 16) : code;
}

/// Whether the value is below 2^-126 even after rounding to 24 bits with an unbounded exponent.
WAVEMMA_PORTABLE bool underflows_f32(Number value) {
  if (value.leading_exponent() != kF32.min_exponent() - 1) return value.leading_exponent() < kF32.min_exponent();
  ++value.exponent;
  return decode(kPortable<kF32>, encode(kPortable<kF32>, value)).leading_exponent() == kF32.min_exponent();
}

}  // namespace

WAVEMMA_PORTABLE Code run_step(const OnesComplementStep& model, const Step& step) {
  const auto product = [&](int p) { return multiply(flush_input(model, step.a[p]), flush_input(model, step.b[p])); };
  SpecialValues specials;
  for (int p = 0; p < step.length(); ++p) {
    specials.add_product(flush_input(model, step.a[p]), flush_input(model, step.b[p]));
    if (step.trace != nullptr) step.becomes(only_product(p), Action::kFlush, product(p));
  }
  if (const std::optional<Code> special = specials.result(step)) return *special;

  const Number c = step.becomes(kAccumulator, Action::kFlush, flush_input(model, step.c()));
  std::optional<int> grid;
  if (!c.is_zero()) grid = c.leading_exponent() - model.accumulator_bits;
  for (int p = 0; p < step.length(); ++p) {
    if (!product(p).is_zero()) grid = std::max(grid, std::optional(product(p).exponent - model.product_bits));
  }
  if (!grid) return 0;
  if (!has_f32_range(step.d_format)) grid = std::max(*grid, step.d_format.min_exponent() - model.accumulator_bits);

  // The one that a ones' complement lacks is never made good, not even for a zero: (2, -1) . (1, 1) is 1 - 2^-23.
  const int c_sign = c.negative ? -1 : 1;
  std::int64_t units = step.cut(kAccumulator, c, *grid, Toward::kZero);
  for (int p = 0; p < step.length(); ++p) {
    const Number value = product(p);
    const std::int64_t term = step.cut(only_product(p), value, *grid, Toward::kZero);
    units += value.negative == c.negative
                 ? term
                 : step.becomes(only_product(p), Action::kComplement, c_sign * ~std::abs(term), *grid);
  }
  const Number sum = Number::from_integer(units, *grid);
  if (sum.is_zero()) return 0;
  if (has_f32_range(step.d_format) && underflows_f32(sum))
    return step.becomes(step.all(), Action::kFlush, step.d_format, 0);
  return round_result(sum, step);
}

WAVEMMA_PORTABLE Code run_step(const FlooredStep& model, const Step& step) {
  if (const std::optional<Code> special = special_result(step)) return *special;
  const Number c = step.c();
  const int min_exponent = step.d_format.min_exponent();
  int grid = (c.is_zero() ? min_exponent : std::max(min_exponent, c.leading_exponent())) - model.accumulator_bits;
  if (const std::optional<int> largest = largest_exponent(step, {0, step.length()})) {
    grid = std::max(grid, *largest - model.product_bits);
  }

  // A negative accumulator wholly below the grid vanishes, except on the finest grids. A negative group never does.
  const bool c_vanishes = cut(c, grid, Toward::kZero) == 0 && grid > min_exponent;
  std::int64_t units = c_vanishes ? step.becomes(kAccumulator, Action::kDiscard, 0, grid)
                                  : step.cut(kAccumulator, c, grid, Toward::kMinusInfinity);
  for (int g = 0; g < model.groups; ++g) {
    const Group group = consecutive_group(step, g, model.groups);
    const Number sum = aligned_sum(step, group, model.product_bits, Toward::kMinusInfinity);
    units += step.cut(group, sum, grid, Toward::kMinusInfinity);
  }
  return round_result(Number::from_integer(units, grid), step);
}

}  // namespace wavemma
