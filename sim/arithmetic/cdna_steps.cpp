// The steps of CDNA2 to CDNA4, after Xie et al. (arXiv:2511.10909) and Khattak et al. (arXiv:2609.14845), and the
// rules that AMD's rocjitsu authors inferred from the outputs of an MI300X and an MI350X.

#include <array>

#include "wavemma/sim/arithmetic/exact_sum.h"
#include "wavemma/sim/arithmetic/groups.h"

namespace wavemma {
namespace {

/// An f32 operation's result; a subnormal one becomes the zero of its own sign.
WAVEMMA_PORTABLE Number f32_result(const Step& step, Group group, const Number& exact) {
  const Number rounded = decode(kPortable<kF32>, step.round(group, exact, kPortable<kF32>));
  return rounded.is_subnormal() ? step.becomes(group, Action::kFlush, {.negative = rounded.negative}) : rounded;
}

/// The step's length is a power of two. Each product closes the subtrees that end with it.
WAVEMMA_PORTABLE Number tree_sum(const FlushedTreeStep& model, const Step& step) {
  std::array<Number, 8> open_sums;
  int depth = 0;
  for (int p = 0; p < step.length(); ++p) {
    const Number product = multiply(flush_input(model, step.a[p]), flush_input(model, step.b[p]));
    Number sum = f32_result(step, only_product(p), step.becomes(only_product(p), Action::kFlush, product));
    for (int size = 2; (p + 1) % size == 0; size *= 2)
      sum = f32_result(step, {p + 1 - size, p + 1}, exact_add(open_sums[--depth], sum));
    open_sums[depth++] = sum;
  }
  return open_sums[0];
}

WAVEMMA_PORTABLE std::optional<Code> special_result(const AlignedStep& model, const Step& step) {
  SpecialValues specials;
  for (int p = 0; p < step.length(); ++p) {
    specials.add_product(step.a[p], step.b[p]);
    const Number product = step.product(p);
    if (!model.products_overflow || !product.is_finite() || product.is_zero() || product.leading_exponent() < 128)
      continue;
    const Number infinity{.negative = product.negative, .kind = Number::Kind::kInfinity};
    specials.add_product(step.becomes(only_product(p), Action::kOverflow, infinity));
  }
  return specials.result(step);
}

WAVEMMA_PORTABLE Code round_without_negative_zero(const Step& step, const Number& sum) {
  if (sum.is_zero()) return 0;
  const Code code = step.round(step.all(), sum, step.d_format);
  return code == step.d_format.sign_bit() ? 0 : code;
}

}  // namespace

WAVEMMA_PORTABLE Code run_step(const FlushedTreeStep& model, const Step& step) {
  const Number c = step.is_first ? step.becomes(kAccumulator, Action::kFlush, flush_input(model, step.c())) : step.c();
  const Number sum = f32_result(step, step.all(), exact_add(c, tree_sum(model, step)));
  return sum.is_nan() ? invalid_nan(step.nans, step.d_format) : step.round(step.all(), sum, step.d_format);
}

WAVEMMA_PORTABLE Code run_step(const AlignedStep& model, const Step& step) {
  if (const std::optional<Code> special = special_result(model, step)) return *special;
  const Number c = step.c();
  const Group all_products{0, step.length()};
  const std::optional<int> largest = largest_exponent(step, all_products);
  if (!largest) return round_without_negative_zero(step, c);

  // The largest exponent sets the grid even if the products cancel.
  const int grid = *largest - model.merge_bits;
  std::int64_t products = 0;
  for (int g = 0; g < model.groups; ++g) {
    const Group group =
        model.interleaved ? Group{g, step.length(), model.groups} : consecutive_group(step, g, model.groups);
    const Number sum = aligned_sum(step, group, model.product_bits, Toward::kZero);
    products += step.cut(group, sum, grid, Toward::kMinusInfinity);
  }
  const bool c_vanishes = model.accumulator_cutoff && c.exponent < *largest - *model.accumulator_cutoff;

  // Beside a much larger accumulator, the products' low bits would fall to the next cut anyway; dropping them now keeps
  // the sum within 64 bits.
  const int sum_grid = c.is_zero() ? grid : std::max(grid, c.exponent - 56);
  std::int64_t units = step.cut(all_products, Number::from_integer(products, grid), sum_grid, Toward::kMinusInfinity);
  units += c_vanishes ? step.becomes(kAccumulator, Action::kDiscard, 0, sum_grid)
                      : step.cut(kAccumulator, c, sum_grid, Toward::kMinusInfinity);
  if (units == 0) return 0;

  const Number sum = Number::from_integer(units, sum_grid);
  const int narrow_grid = std::max(sum.leading_exponent(), kF32.min_exponent()) - model.sum_bits;
  const std::int64_t narrow = step.cut(step.all(), sum, narrow_grid, Toward::kMinusInfinity);
  return round_without_negative_zero(step, Number::from_integer(narrow, narrow_grid));
}

}  // namespace wavemma
