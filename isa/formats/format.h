// Number formats, one row each. number.h decodes and encodes all of them from these fields.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace wavemma {

/// The bits of one number, right-aligned.
using Code = std::uint64_t;

/// Which codes of a floating-point format are not finite numbers.
enum class Specials {
  kIeee,               ///< An all-ones exponent is infinity, or NaN if the fraction is not zero.
  kNanAtAllOnes,       ///< Only the all-ones magnitude, which is NaN.
  kNanAtNegativeZero,  ///< Only the code of -0, which is NaN.
  kNone,
};

/// Formats are the constants below; hold them by pointer or reference.
struct Format {
  std::string_view name;
  bool is_signed = true;
  int integer_bits = 0;  ///< Zero for floating point.
  int exponent_bits = 0;
  int fraction_bits = 0;
  int ignored_bits = 0;  ///< Low bits of the code that carry no value.
  int bias = 0;
  Specials specials = Specials::kNone;
  bool has_zero = true;  ///< If not, exponent field 0 is an ordinary binade and there are no subnormals.

  [[nodiscard]] constexpr bool is_integer() const { return integer_bits != 0; }
  [[nodiscard]] constexpr int width() const {
    return is_integer() ? integer_bits : (is_signed ? 1 : 0) + exponent_bits + fraction_bits + ignored_bits;
  }
  /// Bytes that one code takes in an array: 1, 2, 4 or 8.
  [[nodiscard]] constexpr int storage_bytes() const { return (width() + 7) / 8; }
  [[nodiscard]] constexpr int hex_digits() const { return (width() + 3) / 4; }
  [[nodiscard]] constexpr Code code_mask() const { return ~Code{0} >> (64 - width()); }
  [[nodiscard]] constexpr Code sign_bit() const { return is_signed ? Code{1} << (width() - 1) : 0; }
  [[nodiscard]] constexpr bool has_infinity() const { return specials == Specials::kIeee; }
  [[nodiscard]] constexpr bool has_nan() const { return specials != Specials::kNone; }
  /// The exponent of the smallest normal number, which subnormals share.
  [[nodiscard]] constexpr int min_exponent() const { return (has_zero ? 1 : 0) - bias; }
  /// The exponent of the largest finite number.
  [[nodiscard]] constexpr int max_exponent() const {
    return static_cast<int>(largest() >> (fraction_bits + ignored_bits)) - bias;
  }

  /// The code of +infinity, for a format that has one.
  [[nodiscard]] constexpr Code infinity() const {
    return ((Code{1} << exponent_bits) - 1) << (fraction_bits + ignored_bits);
  }
  /// The usual quiet NaN, positive where there is a choice, for a format that has one.
  [[nodiscard]] constexpr Code nan() const {
    if (specials == Specials::kIeee) return infinity() | (Code{1} << (fraction_bits + ignored_bits - 1));
    return specials == Specials::kNanAtNegativeZero ? sign_bit() : code_mask() & ~sign_bit();
  }
  /// The code of the largest finite value.
  [[nodiscard]] constexpr Code largest() const {
    if (specials == Specials::kIeee) return infinity() - (Code{1} << ignored_bits);
    return (code_mask() & ~sign_bit()) - (specials == Specials::kNanAtAllOnes ? 1 : 0);
  }

  friend constexpr bool operator==(const Format& a, const Format& b) { return a.name == b.name; }
};

inline constexpr Format kF64{
    .name = "f64", .exponent_bits = 11, .fraction_bits = 52, .bias = 1023, .specials = Specials::kIeee};
inline constexpr Format kF32{
    .name = "f32", .exponent_bits = 8, .fraction_bits = 23, .bias = 127, .specials = Specials::kIeee};
/// An f32 word of which the top 19 bits are read. The NaN 0x7f800001 is therefore +infinity.
inline constexpr Format kXf32{.name = "xf32",
                              .exponent_bits = 8,
                              .fraction_bits = 10,
                              .ignored_bits = 13,
                              .bias = 127,
                              .specials = Specials::kIeee};
inline constexpr Format kF16{
    .name = "f16", .exponent_bits = 5, .fraction_bits = 10, .bias = 15, .specials = Specials::kIeee};
inline constexpr Format kBf16{
    .name = "bf16", .exponent_bits = 8, .fraction_bits = 7, .bias = 127, .specials = Specials::kIeee};

/// OCP FP8. Largest 448; no infinity.
inline constexpr Format kE4m3Fn{
    .name = "e4m3fn", .exponent_bits = 4, .fraction_bits = 3, .bias = 7, .specials = Specials::kNanAtAllOnes};
/// OCP BF8. Largest 57344.
inline constexpr Format kE5m2{
    .name = "e5m2", .exponent_bits = 5, .fraction_bits = 2, .bias = 15, .specials = Specials::kIeee};
/// gfx942's FP8. An ordinary code is worth half its OCP value, and 0x80 is NaN, not -0. Largest 240.
inline constexpr Format kE4m3Fnuz{
    .name = "e4m3fnuz", .exponent_bits = 4, .fraction_bits = 3, .bias = 8, .specials = Specials::kNanAtNegativeZero};
/// gfx942's BF8, likewise. Largest 57344.
inline constexpr Format kE5m2Fnuz{
    .name = "e5m2fnuz", .exponent_bits = 5, .fraction_bits = 2, .bias = 16, .specials = Specials::kNanAtNegativeZero};
/// FP6. Largest 7.5.
inline constexpr Format kE2m3{.name = "e2m3", .exponent_bits = 2, .fraction_bits = 3, .bias = 1};
/// BF6. Largest 28.
inline constexpr Format kE3m2{.name = "e3m2", .exponent_bits = 3, .fraction_bits = 2, .bias = 3};
/// FP4. Largest 6.
inline constexpr Format kE2m1{.name = "e2m1", .exponent_bits = 2, .fraction_bits = 1, .bias = 1};

/// The MX scale, 2^(code - 127). So 0x7f is 1, and 0x00 is 2^-127, not zero.
inline constexpr Format kE8m0{.name = "e8m0",
                              .is_signed = false,
                              .exponent_bits = 8,
                              .bias = 127,
                              .specials = Specials::kNanAtAllOnes,
                              .has_zero = false};
/// gfx1250's unsigned scale. 0x78 is 1; largest 114688.
inline constexpr Format kE5m3{.name = "e5m3",
                              .is_signed = false,
                              .exponent_bits = 5,
                              .fraction_bits = 3,
                              .bias = 15,
                              .specials = Specials::kNanAtAllOnes};

inline constexpr Format kI4{.name = "i4", .integer_bits = 4};
inline constexpr Format kU4{.name = "u4", .is_signed = false, .integer_bits = 4};
inline constexpr Format kI8{.name = "i8", .integer_bits = 8};
inline constexpr Format kU8{.name = "u8", .is_signed = false, .integer_bits = 8};
inline constexpr Format kI32{.name = "i32", .integer_bits = 32};
/// A sparsity index: a stored value's position within its group of four.
inline constexpr Format kU2{.name = "u2", .is_signed = false, .integer_bits = 2};

// No instruction reads these; arrays in files have them.
inline constexpr Format kI16{.name = "i16", .integer_bits = 16};
inline constexpr Format kU16{.name = "u16", .is_signed = false, .integer_bits = 16};
inline constexpr Format kU32{.name = "u32", .is_signed = false, .integer_bits = 32};
inline constexpr Format kI64{.name = "i64", .integer_bits = 64};
inline constexpr Format kU64{.name = "u64", .is_signed = false, .integer_bits = 64};

static_assert(kXf32.width() == 32 && kE4m3Fnuz.width() == 8 && kE3m2.width() == 6 && kE8m0.width() == 8);
static_assert(kF16.largest() == 0x7bff && kE4m3Fn.largest() == 0x7e && kE4m3Fnuz.largest() == 0x7f);

[[nodiscard]] std::span<const Format* const> all_formats();

/// The format with this name, in any letter case. Also takes the ISA's names (`fp8` and `bf8` are OCP's; `fp6`, `bf6`,
/// `fp4`) and those of NumPy and ml_dtypes (`float32`, `bfloat16`, `float8_e4m3fnuz`). Throws Error for any other.
[[nodiscard]] const Format& find_format(std::string_view name);

/// The format that arrays hold values of `format` in: f32 for xf32, whose low bits only the instruction drops.
[[nodiscard]] constexpr const Format& container_format(const Format& format) {
  return format == kXf32 ? kF32 : format;  // NOLINT(bugprone-return-const-ref-from-parameter): formats are constants.
}

/// The unsigned integer format whose arrays hold one raw code of `format` per entry.
[[nodiscard]] const Format& code_format(const Format& format);

}  // namespace wavemma
