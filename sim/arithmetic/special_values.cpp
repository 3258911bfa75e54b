// Infinities and NaNs, which all floating-point steps treat alike but for the NaN's bits.

#include "wavemma/sim/arithmetic/steps.h"

namespace wavemma {
namespace {

/// 0xffc00a3d in f32, 0xfe3d in f16, 0xfffd in bf16: the low bits of one payload.
WAVEMMA_PORTABLE Code rdna_nan(const Format& format) {
  return format.sign_bit() | format.nan() | (0xa3d & ((Code{1} << format.fraction_bits) - 1));
}

/// The factor with its sign and the top bits of its payload, quieted.
WAVEMMA_PORTABLE Code propagated_nan(const Number& factor, const Format& format) {
  const int shift = format.fraction_bits - factor.fraction_bits;
  const Code payload = shift >= 0 ? factor.significand << shift : factor.significand >> -shift;
  return (factor.negative ? format.sign_bit() : 0) | format.nan() | payload;
}

WAVEMMA_PORTABLE Code factor_nan(NanRule rule, const Number& factor, const Format& format) {
  if (rule == NanRule::kPropagated) return propagated_nan(factor, format);
  return has_payloads(rule) ? rdna_nan(format) : invalid_nan(rule, format);
}

}  // namespace

WAVEMMA_PORTABLE Code invalid_nan(NanRule rule, const Format& format) {
  if (rule == NanRule::kRdnaFp8) return rdna_nan(format);
  return rule == NanRule::kPositiveQuiet ? format.nan() : format.sign_bit() | format.nan();
}

WAVEMMA_PORTABLE std::optional<Code> SpecialValues::result(const Step& step) const {
  const Format& format = step.d_format;
  if (nan_factor_) return factor_nan(step.nans, *nan_factor_, format);
  if (invalid_product_ || (plus_infinity_ && minus_infinity_)) return invalid_nan(step.nans, format);

  const Number c = step.c();
  if (c.is_nan()) {
    const Code quieted = (step.c_code | step.c_format.nan()) >> (step.c_format.width() - format.width());
    return has_payloads(step.nans) ? quieted : invalid_nan(step.nans, format);
  }
  const bool plus = plus_infinity_ || (c.is_infinity() && !c.negative);
  const bool minus = minus_infinity_ || (c.is_infinity() && c.negative);
  if (plus && minus) return invalid_nan(step.nans, format);
  if (plus || minus) return format.infinity() | (minus ? format.sign_bit() : 0);
  return std::nullopt;
}

WAVEMMA_PORTABLE std::optional<Code> special_result(const Step& step) {
  SpecialValues specials;
  for (int p = 0; p < step.length(); ++p) specials.add_product(step.a[p], step.b[p]);
  return specials.result(step);
}

}  // namespace wavemma
