// Exact values of codes, and correctly rounded codes of values. Integer arithmetic only, so the host's rounding and
// flush-to-zero modes play no part.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <string>

#include "wavemma/isa/formats/format.h"
#include "wavemma/support/portable.h"

namespace wavemma {

/// A value, exactly: +-significand * 2^(exponent - fraction_bits). It is never normalised, because matrix hardware
/// aligns by the exponent that the code carries. The f16 subnormal 0x0001 is {1, exponent -14, 10 fraction bits}.
struct Number {
  enum class Kind : std::uint8_t { kFinite, kInfinity, kNan };

  std::uint64_t significand = 0;
  int exponent = 0;  ///< The nominal exponent. Zeros and subnormals have the format's smallest.
  std::int16_t fraction_bits = 0;
  bool negative = false;
  Kind kind = Kind::kFinite;

  [[nodiscard]] constexpr bool is_finite() const { return kind == Kind::kFinite; }
  [[nodiscard]] constexpr bool is_infinity() const { return kind == Kind::kInfinity; }
  [[nodiscard]] constexpr bool is_nan() const { return kind == Kind::kNan; }
  [[nodiscard]] constexpr bool is_zero() const { return is_finite() && significand == 0; }
  [[nodiscard]] constexpr bool is_subnormal() const {
    return is_finite() && significand != 0 && (significand >> fraction_bits) == 0;
  }
  /// The exponent of the significand's lowest bit.
  [[nodiscard]] constexpr int unit_exponent() const { return exponent - fraction_bits; }
  /// floor(log2 |value|), for a finite value that is not zero.
  [[nodiscard]] constexpr int leading_exponent() const { return unit_exponent() + 63 - leading_zeros(significand); }
  /// The significand with its sign, if it has at most 63 bits.
  [[nodiscard]] constexpr std::int64_t signed_significand() const {
    return static_cast<std::int64_t>(negative ? 0 - significand : significand);
  }

  /// units * 2^exponent.
  [[nodiscard]] static constexpr Number from_integer(std::int64_t units, int exponent = 0) {
    const auto bits = static_cast<std::uint64_t>(units);
    return {.significand = units < 0 ? 0 - bits : bits, .exponent = exponent, .negative = units < 0};
  }
};

enum class Rounding { kNearestEven, kTowardZero };

/// What becomes of a finite value beyond the format's range.
enum class Overflow {
  kInfinity,  ///< Infinity; NaN if the format has no infinity; the largest value if it has neither.
  kSaturate,  ///< The largest value of that sign.
};

struct EncodeOptions {
  Rounding rounding = Rounding::kNearestEven;
  Overflow overflow = Overflow::kInfinity;
};

struct Encoded {
  Code code = 0;
  bool inexact = false;
  bool overflowed = false;  ///< The rounded value lay outside the format's range.
};

[[nodiscard]] constexpr Number decode(const Format& format, Code code) {
  const bool negative = (code & format.sign_bit()) != 0;
  if (format.is_integer()) {
    return {.significand = (negative ? 0 - code : code) & format.code_mask(), .negative = negative};
  }
  const Code all_ones = format.code_mask() & ~format.sign_bit();
  const Code magnitude = (code & all_ones) >> format.ignored_bits;
  if (magnitude > (format.largest() >> format.ignored_bits)) {
    const bool infinite = format.has_infinity() && magnitude == (format.infinity() >> format.ignored_bits);
    return {.negative = negative, .kind = infinite ? Number::Kind::kInfinity : Number::Kind::kNan};
  }
  if (format.specials == Specials::kNanAtNegativeZero && negative && magnitude == 0) {
    return {.kind = Number::Kind::kNan};
  }
  const Code hidden_bit = Code{1} << format.fraction_bits;
  const int field = static_cast<int>(magnitude >> format.fraction_bits);
  const bool normal = field != 0 || !format.has_zero;
  return {.significand = (magnitude & (hidden_bit - 1)) | (normal ? hidden_bit : 0),
          .exponent = (normal ? field : 1) - format.bias,
          .fraction_bits = static_cast<std::int16_t>(format.fraction_bits),
          .negative = negative};
}

/// Rounds once, with gradual underflow, and says what was lost.
/// - A value that rounds to zero keeps its sign where the format has -0.
/// - An infinity stays one where it can; otherwise it overflows. NaN becomes the format's quiet NaN, with its sign.
/// - The unsigned scale formats give NaN for a negative value. E8M0 gives it for zero too, and 2^-127 for less.
/// - Integer formats always saturate.
/// Throws Error for a NaN if the format has none.
[[nodiscard]] WAVEMMA_PORTABLE Encoded encode_checked(const Format& format, const Number& value,
                                                      EncodeOptions options = {});

[[nodiscard]] WAVEMMA_PORTABLE inline Code encode(const Format& format, const Number& value,
                                                  EncodeOptions options = {}) {
  return encode_checked(format, value, options).code;
}

[[nodiscard]] WAVEMMA_PORTABLE inline Code encode(const Format& format, double value, EncodeOptions options = {}) {
  return encode(format, decode(kPortable<kF64>, std::bit_cast<Code>(value)), options);
}

/// Exact for every format but the 64-bit integers.
[[nodiscard]] WAVEMMA_PORTABLE inline double to_double(const Format& format, Code code) {
  return std::bit_cast<double>(encode(kPortable<kF64>, decode(format, code)));
}

/// The exact product, for significands that together have at most 64 bits. Its nominal exponent is the sum of the
/// factors': 1.5 * 1.5 has exponent 0. Infinity times zero is NaN.
[[nodiscard]] constexpr Number multiply(const Number& a, const Number& b) {
  const bool invalid = (a.is_infinity() && b.is_zero()) || (a.is_zero() && b.is_infinity());
  return {.significand = a.significand * b.significand,
          .exponent = a.exponent + b.exponent,
          .fraction_bits = static_cast<std::int16_t>(a.fraction_bits + b.fraction_bits),
          .negative = a.negative != b.negative,
          .kind = invalid ? Number::Kind::kNan : std::max(a.kind, b.kind)};
}

/// Throws the Error for a NaN that is to be encoded in a format without one.
[[noreturn]] void refuse_nan(const Format& format);

/// The code as lower-case hex of the format's full width, without `0x`.
[[nodiscard]] std::string to_hex(const Format& format, Code code);

/// The value in decimal, with enough digits to encode back to the same value.
[[nodiscard]] std::string to_decimal(const Format& format, Code code);

}  // namespace wavemma
