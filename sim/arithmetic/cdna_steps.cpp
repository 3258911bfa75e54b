// The steps of CDNA2 to CDNA4, after Xie et al. (arXiv:2511.10909) and Khattak et al. (arXiv:2609.14845), and the
// rules that AMD's rocjitsu authors inferred from the outputs of an MI300X and an MI350X.

#include "wavemma/sim/arithmetic/exact_sum.h"
#include "wavemma/sim/arithmetic/groups.h"

namespace wavemma {
namespace {

/// An input whose exponent field is 0 becomes +0, whatever its sign.
Number flush_input(const Number& x) { return x.is_zero() || x.is_subnormal() ? Number{} : x; }

/// An f32 operation's result; a subnormal one becomes the zero of its own sign.
Number f32_result(const Step& step, Group group, const Number& exact) {
  const Number rounded = decode(kF32, step.round(group, exact, kF32));
  return rounded.is_subnormal() ? step.becomes(group, Action::kFlush, {.negative = rounded.negative}) : rounded;
}

Number tree_sum(const Step& step, int first, int count) {
  const Group group{first, first + count};
  if (count == 1) {
    const Number product = multiply(flush_input(step.a[first]), flush_input(step.b[first]));
    return f32_result(step, group, step.becomes(group, Action::kFlush, product));
  }
  const Number left = tree_sum(step, first, count / 2);
  const Number right = tree_sum(step, first + count / 2, count - count / 2);
  return f32_result(step, group, exact_add(left, right));
}

std::optional<Code> special_result(const AlignedStep& model, const Step& step) {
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

Code round_without_negative_zero(const Step& step, const Number& sum) {
  if (sum.is_zero()) return 0;
  const Code code = step.round(step.all(), sum, step.d_format);
  return code == step.d_format.sign_bit() ? 0 : code;
}

}  // namespace

Code run_step(const FlushedTreeStep& /*model*/, const Step& step) {
  const Number c = step.is_first ? step.becomes(kAccumulator, Action::kFlush, flush_input(step.c())) : step.c();
  const Number sum = f32_result(step, step.all(), exact_add(c, tree_sum(step, 0, step.length())));
  return sum.is_nan() ? invalid_nan(step.nans, step.d_format) : step.round(step.all(), sum, step.d_format);
}

Code run_step(const AlignedStep& model, const Step& step) {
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
