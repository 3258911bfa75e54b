// Values and small functions that the scalar ALU, the vector ALU and the atomics share.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <type_traits>

#include "wavemma/sim/launch/program/op.h"

namespace wavemma::engine {

using U16 = std::uint16_t;
using I16 = std::int16_t;
using U32 = std::uint32_t;
using I32 = std::int32_t;
using U64 = std::uint64_t;
using I64 = std::int64_t;

/// A result and a second one of one bit: a carry, or SCC.
template <class T>
struct WithCarry {
  T value;
  bool carry;
};

template <class T>
T value_of(T);
template <class T>
T value_of(WithCarry<T>);
template <class T>
using ValueOf = decltype(value_of(std::declval<T>()));

template <class T>
[[nodiscard]] constexpr Type type_of() {
  if (std::is_same_v<T, bool>) return Type::kMask;
  if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? Type::kF32 : Type::kF64;
  if (std::is_signed_v<T>) return sizeof(T) == 2 ? Type::kI16 : sizeof(T) == 4 ? Type::kI32 : Type::kI64;
  return sizeof(T) == 2 ? Type::kU16 : sizeof(T) == 4 ? Type::kU32 : Type::kU64;
}

template <class T>
inline constexpr int kWidth = 8 * sizeof(T);
/// An unsigned type in which arithmetic on T wraps, and is not promoted to int.
template <class T>
using Wrapping = std::conditional_t<sizeof(T) == 8, U64, U32>;

template <class T>
[[nodiscard]] constexpr T saturated(I64 value) {
  return static_cast<T>(std::clamp<I64>(value, std::numeric_limits<T>::min(), std::numeric_limits<T>::max()));
}

/// A shift count wraps at the width of what is shifted.
template <class T>
[[nodiscard]] constexpr T shifted_left(T value, U32 count) {
  return static_cast<T>(static_cast<Wrapping<T>>(value) << count % kWidth<T>);
}
template <class T>
[[nodiscard]] constexpr T shifted_right(T value, U32 count) {
  return static_cast<T>(value >> count % kWidth<T>);
}

/// `width` bits from `offset` on, extended as T is signed. A field that reaches past the top has all that is there.
template <class T>
[[nodiscard]] constexpr T bit_field(T value, U32 offset, U32 width) {
  const T shifted = shifted_right(value, offset);
  const U32 above = kWidth<T> - std::min<U32>(width, kWidth<T>);
  return width == 0 ? 0 : shifted_right(shifted_left(shifted, above), above);
}

template <class T>
[[nodiscard]] constexpr T bit_mask(U32 width, U32 offset) {
  return shifted_left<T>(shifted_left<T>(1, width) - 1, offset);
}

template <class T>
[[nodiscard]] constexpr T reversed_bits(T value) {
  for (int step = 1; step < kWidth<T>; step *= 2) {
    const T low = ~T{0} / ((T{1} << step) + 1);  // The lower of each two runs of `step` bits.
    value = (value & low) << step | (value >> step & low);
  }
  return value;
}

// These give -1 if they find no bit.
template <class T>
[[nodiscard]] constexpr I32 first_one_from_bottom(T value) {
  return value == 0 ? -1 : std::countr_zero(value);
}
/// For a signed T, the first that differs from the sign.
template <class T>
[[nodiscard]] constexpr I32 first_one_from_top(T value) {
  const auto bits = static_cast<Wrapping<T>>(std::cmp_less(value, 0) ? ~value : value);
  return bits == 0 ? -1 : std::countl_zero(bits);
}

[[nodiscard]] constexpr WithCarry<U32> add_with_carry(U32 a, U32 b, bool carry) {
  const U32 sum = a + b + static_cast<U32>(carry);
  return {sum, ((a & b) | ((a | b) & ~sum)) >> 31 != 0};
}
[[nodiscard]] constexpr WithCarry<U32> subtract_with_borrow(U32 a, U32 b, bool borrow) {
  const U32 difference = a - b - static_cast<U32>(borrow);
  return {difference, ((~a & b) | ((~a | b) & difference)) >> 31 != 0};
}

/// `v_prng_b32`, which also steps the seed of a stochastic conversion.
[[nodiscard]] constexpr U32 next_random(U32 seed) { return seed << 1 ^ (seed >> 31) * 197; }

template <class T>
[[nodiscard]] constexpr Wrapping<T> bits_of(T value) {
  return std::bit_cast<Wrapping<T>>(value);
}
template <class T>
inline constexpr Wrapping<T> kQuietBit = Wrapping<T>{1} << (std::numeric_limits<T>::digits - 2);
/// What an invalid operation gives. The guides' examples have its sign set.
template <class T>
inline constexpr T kInvalid = std::bit_cast<T>(bits_of(-std::numeric_limits<T>::infinity()) | kQuietBit<T>);

template <class T>
[[nodiscard]] constexpr T quieted(T nan) {
  return std::bit_cast<T>(bits_of(nan) | kQuietBit<T>);
}

template <class T>
[[nodiscard]] T flushed(T value) {
  return std::abs(value) < std::numeric_limits<T>::min() ? std::copysign(T{0}, value) : value;
}

/// To a whole number, in any rounding mode. GCC makes no SIMD code of its own roundeven.
template <class T>
[[nodiscard, gnu::always_inline]] inline T nearest_even(T value) {
  const T whole = std::trunc(value);
  const T rest = std::abs(value - whole);
  const bool is_odd = std::trunc(whole / 2) != whole / 2;
  return rest > T{0.5} || (rest == T{0.5} && is_odd) ? whole + std::copysign(T{1}, value) : whole;
}

/// IEEE 754's minimumNumber and maximumNumber: a NaN loses, and -0 is below +0.
template <class T>
[[nodiscard]] T minimum_number(T a, T b) {
  const T tie = std::bit_cast<T>(bits_of(a) | bits_of(b));
  return a == b ? tie : a < b || std::isnan(b) ? a : b;
}
template <class T>
[[nodiscard]] T maximum_number(T a, T b) {
  const T tie = std::bit_cast<T>(bits_of(a) & bits_of(b));
  return a == b ? tie : a > b || std::isnan(b) ? a : b;
}

/// Exact. A signalling NaN stays one.
[[nodiscard]] inline float widened_f16(Word code) {
  const Word magnitude = (code & 0x7fff) << 13;
  const Word subnormal = bits_of(std::bit_cast<float>(magnitude + (113 << 23)) - 0x1p-14F) & 0x7fffffff;
  const Word rebiased = magnitude + (magnitude >= 31 << 23 ? 224 << 23 : 112 << 23);
  return std::bit_cast<float>((magnitude < 1 << 23 ? subnormal : rebiased) | (code & 0x8000) << 16);
}
[[nodiscard]] inline float widened_bf16(Word code) { return std::bit_cast<float>(code << 16); }

/// To nearest even, as the host must then round too. A NaN keeps the top of its payload, and is quiet.
[[nodiscard]] inline Word narrowed_to_f16(float value) {
  const Word magnitude = bits_of(value) & 0x7fffffff;
  // The last place of 0.5 is that of the subnormals, so the host's addition rounds to them.
  const Word subnormal = bits_of(std::abs(value) + 0.5F) - bits_of(0.5F);
  const Word normal = std::min<Word>((magnitude - (112 << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13, 0x7c00);
  const Word number = magnitude < 113 << 23 ? subnormal : normal;
  return (magnitude > 0x7f800000 ? 0x7e00 | (magnitude >> 13 & 0x1ff) : number) | (bits_of(value) >> 16 & 0x8000);
}
[[nodiscard]] inline Word narrowed_to_bf16(float value) {
  const Word bits = bits_of(value);
  return (std::isnan(value) ? bits | kQuietBit<float> : bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

/// To an f32 whose last bit says whether anything was lost. Rounding that to 16 bits is as good as rounding once.
[[nodiscard]] inline float rounded_to_odd(double value, double error = 0) {
  const auto near = static_cast<float>(value);
  const double lost = (value - near) + error;
  const bool is_inexact = lost < 0 || lost > 0;
  const Word toward_zero = bits_of(near) - static_cast<Word>((lost < 0) != (value < 0));
  return is_inexact ? std::bit_cast<float>(toward_zero | 1) : near;
}

}  // namespace wavemma::engine
