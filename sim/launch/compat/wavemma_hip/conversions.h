// Bit casts, and conversions whose suffix names the rounding: to nearest even, toward zero, down or up.
#pragma once

#include <wavemma_hip/traits.h>

#include <limits>

namespace wavemma_hip {

enum class Toward { kZero, kMinusInfinity, kPlusInfinity };

/// Converts an integer or a wider float to a float: the nearest one, or its neighbour if that lies on the wrong side.
template <class To, class From>
WAVEMMA_ANYWHERE To rounded(From value, Toward direction) {
  const To nearest = static_cast<To>(value);
  // The largest integers round up to a power of two that From cannot hold.
  const bool beyond = std::is_integral<From>::value && nearest >= static_cast<To>(std::numeric_limits<From>::max());
  const bool above = beyond || static_cast<From>(nearest) > value;
  const bool below = !beyond && static_cast<From>(nearest) < value;
  const bool up = direction == Toward::kZero ? value < 0 : direction == Toward::kPlusInfinity;
  if (!(up ? below : above)) return nearest;
  return bits_as<To>(static_cast<BitsOf<To>>(bits_as<BitsOf<To>>(nearest) + (up == (value > 0) ? 1 : -1)));
}

}  // namespace wavemma_hip

#define WAVEMMA_TO_FLOAT(name, To, From)                                                                           \
  WAVEMMA_DEVICE To name##_rn(From x) { return static_cast<To>(x); }                                               \
  WAVEMMA_DEVICE To name##_rz(From x) { return wavemma_hip::rounded<To>(x, wavemma_hip::Toward::kZero); }          \
  WAVEMMA_DEVICE To name##_rd(From x) { return wavemma_hip::rounded<To>(x, wavemma_hip::Toward::kMinusInfinity); } \
  WAVEMMA_DEVICE To name##_ru(From x) { return wavemma_hip::rounded<To>(x, wavemma_hip::Toward::kPlusInfinity); }
WAVEMMA_TO_FLOAT(__double2float, float, double)
WAVEMMA_TO_FLOAT(__int2float, float, int)
WAVEMMA_TO_FLOAT(__uint2float, float, unsigned)
WAVEMMA_TO_FLOAT(__ll2float, float, long long)
WAVEMMA_TO_FLOAT(__ull2float, float, unsigned long long)
WAVEMMA_TO_FLOAT(__ll2double, double, long long)
WAVEMMA_TO_FLOAT(__ull2double, double, unsigned long long)
#undef WAVEMMA_TO_FLOAT
WAVEMMA_DEVICE double __int2double_rn(int x) { return x; }
WAVEMMA_DEVICE double __uint2double_rn(unsigned x) { return x; }

#define WAVEMMA_TO_INTEGER(name, To, From)                                                            \
  WAVEMMA_DEVICE To name##_rn(From x) { return static_cast<To>(__builtin_elementwise_roundeven(x)); } \
  WAVEMMA_DEVICE To name##_rz(From x) { return static_cast<To>(x); }                                  \
  WAVEMMA_DEVICE To name##_rd(From x) { return static_cast<To>(__builtin_elementwise_floor(x)); }     \
  WAVEMMA_DEVICE To name##_ru(From x) { return static_cast<To>(__builtin_elementwise_ceil(x)); }
WAVEMMA_TO_INTEGER(__float2int, int, float)
WAVEMMA_TO_INTEGER(__float2uint, unsigned, float)
WAVEMMA_TO_INTEGER(__float2ll, long long, float)
WAVEMMA_TO_INTEGER(__float2ull, unsigned long long, float)
WAVEMMA_TO_INTEGER(__double2int, int, double)
WAVEMMA_TO_INTEGER(__double2uint, unsigned, double)
WAVEMMA_TO_INTEGER(__double2ll, long long, double)
WAVEMMA_TO_INTEGER(__double2ull, unsigned long long, double)
#undef WAVEMMA_TO_INTEGER

WAVEMMA_DEVICE int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
WAVEMMA_DEVICE unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
WAVEMMA_DEVICE float __int_as_float(int x) { return __builtin_bit_cast(float, x); }
WAVEMMA_DEVICE float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
WAVEMMA_DEVICE long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
WAVEMMA_DEVICE double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }
WAVEMMA_DEVICE int __double2hiint(double x) { return __double_as_longlong(x) >> 32; }
WAVEMMA_DEVICE int __double2loint(double x) { return __double_as_longlong(x); }
WAVEMMA_DEVICE double __hiloint2double(int high, int low) {
  return __longlong_as_double(uint64_t{static_cast<unsigned>(high)} << 32 | static_cast<unsigned>(low));
}
