// What the bodies need of a lane. CUDA has an instruction for each; HIP gets the same results from ordinary ones.
#pragma once

#include <array>
#include <cstdint>

#include "wavemma/sim/gemm/gpu/fast_form.h"

#define WAVEMMA_LANE __device__ __forceinline__
// For lambdas.
#define WAVEMMA_INLINE

namespace wavemma::gpu {

inline constexpr int kSignBit = INT32_MIN;
inline constexpr int kExponentField = 0x7ff * kBinade;

/// Calls visit(0) to visit(kCount - 1) without a loop, so that arrays stay in registers.
template <int kCount, class Visit>
WAVEMMA_LANE void unroll(const Visit& visit) {
#pragma unroll
  for (int at = 0; at < kCount; ++at) visit(at);
}

WAVEMMA_LANE int high_word(double x) { return __double2hiint(x); }
WAVEMMA_LANE double from_words(int high, int low = 0) { return __hiloint2double(high, low); }
/// `signs` is kSignBit or 0.
WAVEMMA_LANE double flip_sign(double x, int signs) { return from_words(high_word(x) ^ signs, __double2loint(x)); }
WAVEMMA_LANE int sign_of(double x) { return high_word(x) & kSignBit; }

// These work on high words, which costs less than f64 operations do.
WAVEMMA_LANE double with_sign_of(double sign, double x) { return copysign(x, sign); }
/// x without its sign and fraction.
WAVEMMA_LANE double binade_of(double x) { return from_words(high_word(x) & kExponentField); }
WAVEMMA_LANE double larger_binade(double x, double y) { return from_words(max(high_word(x), high_word(y))); }
WAVEMMA_LANE double times_power(double binade, int exponent) {
  return from_words(high_word(binade) + exponent * kBinade);
}
WAVEMMA_LANE double anchor_for(double binade, int bits) { return from_words(high_word(binade) + anchor_shift(bits)); }
WAVEMMA_LANE double zero_if_lower(double binade, double limit, double x) {
  return high_word(binade) < high_word(limit) ? 0 : x;
}

/// The high word of x's binade, or `least` if that is more.
WAVEMMA_LANE int binade_word(double x, int least) { return max(high_word(x) & kExponentField, least); }

WAVEMMA_LANE double negated(double x) { return -x; }
WAVEMMA_LANE double magnitude_of(double x) { return fabs(x); }

#ifdef __CUDACC__

WAVEMMA_LANE double add_down(double x, double y) { return __dadd_rd(x, y); }
WAVEMMA_LANE double add_up(double x, double y) { return __dadd_ru(x, y); }
WAVEMMA_LANE double add_toward_zero(double x, double y) { return __dadd_rz(x, y); }

// These are for products that f64 holds exactly.
WAVEMMA_LANE double fma_down(double a, double b, double c) { return __fma_rd(a, b, c); }
WAVEMMA_LANE double fma_up(double a, double b, double c) { return __fma_ru(a, b, c); }
WAVEMMA_LANE double fma_toward_zero(double a, double b, double c) { return __fma_rz(a, b, c); }

/// max(a + b, c) in each signed half.
WAVEMMA_LANE std::uint32_t add_max_halves(std::uint32_t a, std::uint32_t b, std::uint32_t c) {
  return __viaddmax_s16x2(a, b, c);
}

// A subnormal result becomes the zero of its sign. The operands are not subnormal.
WAVEMMA_LANE float flushed_product(float a, float b) {
  float product;
  asm("mul.rn.ftz.f32 %0, %1, %2;" : "=f"(product) : "f"(a), "f"(b));
  return product;
}
WAVEMMA_LANE float flushed_sum(float x, float y) {
  float sum;
  asm("add.rn.ftz.f32 %0, %1, %2;" : "=f"(sum) : "f"(x), "f"(y));
  return sum;
}

WAVEMMA_LANE float from_f16(std::uint16_t code) {
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(code));
  return value;
}
WAVEMMA_LANE std::uint16_t to_f16(float value) {
  std::uint16_t code;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(code) : "f"(value));
  return code;
}

/// The sum of c and the products of the signed bytes.
WAVEMMA_LANE int dot_bytes(int a, int b, int c) { return __dp4a(a, b, c); }

#else

WAVEMMA_LANE int dot_bytes(int a, int b, int c) {
  unroll<4>([&](int n) { c += static_cast<std::int8_t>(a >> 8 * n) * static_cast<std::int8_t>(b >> 8 * n); });
  return c;
}

/// Knuth's TwoSum shows on which side of the exact sum the rounded one lies. The sign of a zero is not IEEE's.
WAVEMMA_LANE double add_down(double x, double y) {
  const double sum = x + y;
  const double y_part = sum - x;
  const double error = (x - (sum - y_part)) + (y - y_part);
  return error < 0 ? __longlong_as_double(__double_as_longlong(sum) + (sum < 0 ? 1 : -1)) : sum;
}
WAVEMMA_LANE double add_up(double x, double y) { return -add_down(-x, -y); }
/// The sum has the sign of y.
WAVEMMA_LANE double add_toward_zero(double x, double y) {
  return flip_sign(add_down(flip_sign(x, sign_of(y)), fabs(y)), sign_of(y));
}

WAVEMMA_LANE double fma_down(double a, double b, double c) { return add_down(a * b, c); }
WAVEMMA_LANE double fma_up(double a, double b, double c) { return add_up(a * b, c); }
WAVEMMA_LANE double fma_toward_zero(double a, double b, double c) { return add_toward_zero(a * b, c); }

WAVEMMA_LANE std::uint32_t add_max_halves(std::uint32_t a, std::uint32_t b, std::uint32_t c) {
  using Halves = std::int16_t __attribute__((vector_size(4)));
  const Halves sum = __builtin_bit_cast(Halves, a) + __builtin_bit_cast(Halves, b);
  return __builtin_bit_cast(std::uint32_t, __builtin_elementwise_max(sum, __builtin_bit_cast(Halves, c)));
}

WAVEMMA_LANE float flushed(float x) { return fabsf(x) < 0x1p-126F ? copysignf(0, x) : x; }
WAVEMMA_LANE float flushed_product(float a, float b) { return flushed(a * b); }
WAVEMMA_LANE float flushed_sum(float x, float y) { return flushed(x + y); }

WAVEMMA_LANE float from_f16(std::uint16_t code) { return __builtin_bit_cast(_Float16, code); }
WAVEMMA_LANE std::uint16_t to_f16(float value) {
  return __builtin_bit_cast(std::uint16_t, static_cast<_Float16>(value));
}

#endif

// A copy from global to shared memory, which is complete once its thread has waited.
#if __CUDA_ARCH__ >= 800
WAVEMMA_LANE void start_copy(uint4* to, const uint4* from) {
  const auto shared = static_cast<unsigned>(__cvta_generic_to_shared(to));
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(shared), "l"(from) : "memory");
}
WAVEMMA_LANE void wait_for_copies() { asm volatile("cp.async.wait_all;" ::: "memory"); }
#else
WAVEMMA_LANE void start_copy(uint4* to, const uint4* from) { *to = *from; }
WAVEMMA_LANE void wait_for_copies() {}
#endif

using Doubles = double;
#include "wavemma/sim/arithmetic/fast_steps-inl.h"

}  // namespace wavemma::gpu
