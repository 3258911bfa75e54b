// The ordinary arithmetic around the matrix instructions, for one element: on the CPU and on a GPU.
// On the CPU these need a DefaultFloatEnvironment. The bits of a NaN never depend on the processor.
#pragma once

#include <bit>
#include <cmath>
#include <type_traits>

#include "wavemma/sim/arithmetic/exact_sum.h"
#include "wavemma/sim/gemm/scale_rule.h"

namespace wavemma {

template <class T>
using BitsOf = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;

template <class T>
[[nodiscard]] constexpr T native_value(Code code) {
  return std::bit_cast<T>(static_cast<BitsOf<T>>(code));
}
template <class T>
[[nodiscard]] constexpr Code native_code(T value) {
  return std::bit_cast<BitsOf<T>>(value);
}

/// A NaN keeps the high bits of its payload between IEEE formats, as it does in a conversion instruction.
[[nodiscard]] WAVEMMA_PORTABLE inline Code convert_code(const Format& from, const Format& to, Code code,
                                                        EncodeOptions options = {}) {
  if (&from == &to) return code;
#if !WAVEMMA_ON_GPU
  if (from == to) return code;  // Each shared library has its own constants.
#endif
  const Number value = decode(from, code);
  const Code converted = encode(to, value, options);
  if (!value.is_nan() || !from.has_infinity() || !to.has_infinity()) return converted;
  const Code payload = code << (64 - from.fraction_bits - from.ignored_bits);
  return converted | payload >> (64 - to.fraction_bits) << to.ignored_bits;
}

/// add_codes, for the format that T has.
template <class T>
[[nodiscard]] WAVEMMA_PORTABLE Code add_native(const Format& format, Code x, Code y) {
  const T sum = native_value<T>(x) + native_value<T>(y);
  if constexpr (std::is_floating_point_v<T>) {
    if (std::isnan(sum)) return nan_result(format, x, y);
  }
  return native_code(sum);
}

/// Calls `body` with a zero of the type that computes in a working format: f32, f64 or wrapping i32.
template <class Body>
constexpr decltype(auto) with_working_type(const Format& working, const Body& body) {
  if (working.is_integer()) return body(std::uint32_t{});
  return working.width() == 64 ? body(double{}) : body(float{});
}

/// A code of up to 32 bits as an f32, rounded to nearest even.
[[nodiscard]] WAVEMMA_PORTABLE inline std::uint32_t to_f32_code(const Format& format, Code code) {
  if (format.integer_bits == 32 && format.is_signed) return native_code(static_cast<float>(native_value<int>(code)));
  return format.fraction_bits == 23 ? code : encode(kPortable<kF32>, decode(format, code));
}

/// An f32 rounded to nearest even in `format`. It stays an f32.
[[nodiscard]] WAVEMMA_PORTABLE inline std::uint32_t rounded_through(const Format& format, Code code) {
  return format.width() == 32 ? code : to_f32_code(format, encode(format, decode(kPortable<kF32>, code)));
}

/// `promoted` on f32 codes. A NaN is nan_result's of the sum and the total.
[[nodiscard]] WAVEMMA_PORTABLE inline std::uint32_t promoted_code(ScaleRule rule, Code total, Code sum, float a,
                                                                  float b) {
  const float result = promoted(rule, native_value<float>(total), native_value<float>(sum), a, b);
  return std::isnan(result) ? nan_result(kPortable<kF32>, sum, total) : native_code(result);
}

/// An Epilogue for sums of one format.
struct EpilogueRule {
  const Format* sum_format = nullptr;
  const Format* working = nullptr;
  const Format* c_format = nullptr;  ///< Null unless C is added afterwards.
  const Format* d_format = nullptr;
  Code alpha = 0;  ///< In the working format.
  Code beta = 0;
  bool computes = false;  ///< Otherwise the sum is only rounded.
  bool fused = false;
  EncodeOptions rounding;

  [[nodiscard]] constexpr const Format& unrounded_format() const { return computes ? *working : *sum_format; }

  /// alpha * sum + beta * c.
  [[nodiscard]] WAVEMMA_PORTABLE Code unrounded(Code sum, Code c) const {
    if (!computes) return sum;
    sum = convert_code(*sum_format, *working, sum);
    c = c_format != nullptr ? convert_code(*c_format, *working, c) : 0;
    return with_working_type(*working, [&]<class T>(T) { return scale_and_add<T>(sum, c); });
  }

  [[nodiscard]] WAVEMMA_PORTABLE Code rounded(Code value) const {
    return convert_code(unrounded_format(), *d_format, value, rounding);
  }

 private:
  template <class T>
  [[nodiscard]] WAVEMMA_PORTABLE Code scale_and_add(Code sum, Code c) const {
    const T scaled_c = native_value<T>(beta) * native_value<T>(c);
    T result = native_value<T>(alpha) * native_value<T>(sum);
    if (c_format != nullptr) result += scaled_c;
    if constexpr (std::is_floating_point_v<T>) {
      if (c_format != nullptr && fused) result = std::fma(native_value<T>(alpha), native_value<T>(sum), scaled_c);
      if (std::isnan(result)) return nan_result(*working, sum, c);
    }
    return native_code(result);
  }
};

}  // namespace wavemma
