// Arguments and results as numbers and as packed items.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "wavemma/isa/formats/number.h"
#include "wavemma/sim/launch/builtin.h"

namespace wavemma {

/// The low `bits` bits as a signed number, for 1 to 64 bits.
[[nodiscard]] constexpr std::int64_t sign_extended(Code code, int bits) {
  return static_cast<std::int64_t>(code << (64 - bits)) >> (64 - bits);
}

[[nodiscard]] inline std::int64_t signed_argument(const LaneCall& call, int argument) {
  return sign_extended(call.code(argument), call.type(argument).element_bits);
}

[[nodiscard]] inline double real_argument(const LaneCall& call, int argument) {
  const Code code = call.code(argument);
  const Format& format = *call.type(argument).format;
  return &format == &kF32 ? std::bit_cast<float>(static_cast<std::uint32_t>(code)) : to_double(format, code);
}

/// Rounds to nearest even. Hosts disagree about a NaN's sign, so every NaN becomes the positive quiet one.
inline void set_real_result(const LaneCall& call, double value, int field = 0) {
  const Format& format = *call.result_type(field).format;
  if (std::isnan(value)) return call.set_result_code(format.nan(), field);
  call.set_result_code(
      &format == &kF32 ? std::bit_cast<std::uint32_t>(static_cast<float>(value)) : encode(format, value), field);
}

/// Item `index` of `bits` bits, at most 32, counted from the low end.
[[nodiscard]] inline Code packed_item(std::span<const std::byte> bytes, int bits, int index) {
  const int first = index * bits;
  Code window = 0;
  std::memcpy(&window, &bytes[first / 8], (first % 8 + bits + 7) / 8);
  return (window >> (first % 8)) & ((Code{1} << bits) - 1);
}

inline void set_packed_item(std::span<std::byte> bytes, int bits, int index, Code item) {
  const int first = index * bits;
  const int size = (first % 8 + bits + 7) / 8;
  const Code mask = ((Code{1} << bits) - 1) << (first % 8);
  Code window = 0;
  std::memcpy(&window, &bytes[first / 8], size);
  window = (window & ~mask) | ((item << (first % 8)) & mask);
  std::memcpy(&bytes[first / 8], &window, size);
}

/// `v_prng_b32`, which also steps the seed of a stochastic conversion from one item to the next.
[[nodiscard]] constexpr std::uint32_t next_random(std::uint32_t seed) { return seed << 1 ^ (seed >> 31) * 197; }

/// The smaller and the larger as IEEE 754's minimumNumber has them: a NaN loses, and -0 is below +0.
[[nodiscard]] inline double smaller_number(double a, double b) {
  return std::isnan(a) || b < a || (a == b && std::signbit(b)) ? b : a;
}
[[nodiscard]] inline double larger_number(double a, double b) { return -smaller_number(-a, -b); }
/// IEEE 754's minimum and maximum, in which a NaN wins.
[[nodiscard]] inline double smaller_or_nan(double a, double b) {
  return std::isunordered(a, b) ? a + b : smaller_number(a, b);
}
[[nodiscard]] inline double larger_or_nan(double a, double b) {
  return std::isunordered(a, b) ? a + b : larger_number(a, b);
}

}  // namespace wavemma
