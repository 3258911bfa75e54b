// Rounding a value to a code. The GPU module compiles this file too.

#include "wavemma/isa/formats/number.h"

namespace wavemma {
namespace {

struct Rounded {
  std::uint64_t units;
  bool inexact;
};

/// magnitude / 2^count, for any count > 0.
WAVEMMA_PORTABLE Rounded round_off_low_bits(std::uint64_t magnitude, int count, Rounding rounding) {
  if (count > 64) return {0, magnitude != 0};
  constexpr std::uint64_t kHalf = std::uint64_t{1} << 63;
  const std::uint64_t kept = count == 64 ? 0 : magnitude >> count;
  const std::uint64_t dropped = magnitude << (64 - count);
  const bool up = rounding == Rounding::kNearestEven && dropped > kHalf - (kept & 1);
  return {kept + (up ? 1 : 0), dropped != 0};
}

WAVEMMA_PORTABLE Code signed_code(const Format& format, Code magnitude, bool negative) {
  const bool no_negative_zero = format.specials == Specials::kNanAtNegativeZero;
  return negative && !(no_negative_zero && magnitude == 0) ? magnitude | format.sign_bit() : magnitude;
}

WAVEMMA_PORTABLE Encoded overflow(const Format& format, bool negative, bool saturate) {
  const Code beyond = format.has_infinity() ? format.infinity() : format.nan();
  const Code magnitude = saturate || !format.has_nan() ? format.largest() : beyond;
  return {.code = signed_code(format, magnitude, negative), .inexact = true, .overflowed = true};
}

WAVEMMA_PORTABLE Encoded encode_integer(const Format& format, const Number& value, Rounding rounding) {
  const Code limit = value.negative ? format.sign_bit() : format.largest();
  const Encoded saturated{.code = limit, .inexact = true, .overflowed = true};
  if (value.is_zero()) return {};
  if (value.is_infinity() || value.leading_exponent() >= 64) return saturated;
  const int shift = value.unit_exponent();
  const Rounded rounded =
      shift >= 0 ? Rounded{value.significand << shift, false} : round_off_low_bits(value.significand, -shift, rounding);
  if (rounded.units > limit) return saturated;
  return {.code = (value.negative ? 0 - rounded.units : rounded.units) & format.code_mask(),
          .inexact = rounded.inexact};
}

WAVEMMA_PORTABLE Encoded encode_finite(const Format& format, const Number& value, EncodeOptions options) {
  const bool saturate = options.overflow == Overflow::kSaturate || options.rounding == Rounding::kTowardZero;
  const int leading = value.leading_exponent();
  if (leading > format.max_exponent()) return overflow(format, value.negative, saturate);
  if (leading < format.min_exponent() && !format.has_zero) return {.code = 0, .inexact = true};

  const int exponent = std::max(leading, format.min_exponent());
  const int excess = exponent - format.fraction_bits - value.unit_exponent();
  const Rounded rounded = excess <= 0 ? Rounded{value.significand << -excess, false}
                                      : round_off_low_bits(value.significand, excess, options.rounding);
  // The hidden bit adds one to the exponent field, and so does a carry out of the fraction.
  const auto field_below = static_cast<Code>(exponent + format.bias - 1);
  const Code magnitude = ((field_below << format.fraction_bits) + rounded.units) << format.ignored_bits;
  if (magnitude > format.largest()) return overflow(format, value.negative, saturate);
  return {.code = signed_code(format, magnitude, value.negative), .inexact = rounded.inexact};
}

}  // namespace

[[gnu::noinline]] WAVEMMA_PORTABLE Encoded encode_checked(const Format& format, const Number& value,
                                                          EncodeOptions options) {
  if (value.is_nan()) {
#if !WAVEMMA_ON_GPU
    if (!format.has_nan()) refuse_nan(format);
#endif
    return {.code = signed_code(format, format.nan(), value.negative)};
  }
  if (format.is_integer()) return encode_integer(format, value, options.rounding);
  if (value.is_zero() && format.has_zero) return {.code = signed_code(format, 0, value.negative)};
  if (value.is_zero() || (value.negative && !format.is_signed)) return {.code = format.nan(), .inexact = true};
  if (value.is_infinity()) {
    if (format.has_infinity()) return {.code = signed_code(format, format.infinity(), value.negative)};
    return overflow(format, value.negative, options.overflow == Overflow::kSaturate);
  }
  return encode_finite(format, value, options);
}

}  // namespace wavemma
