// <cmath> for device code, which clang brings along, and HIP's functions on bits and integers.
#pragma once

#include <algorithm>
#include <cfloat>
#include <climits>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <utility>

// In the order of clang's own __clang_hip_runtime_wrapper.h, whose <complex> would double the compile time.
// clang-format off
#include <math.h>
#include <stdlib.h>
#include <__clang_hip_libdevice_declares.h>
#include <__clang_hip_math.h>
#include <__clang_cuda_math_forward_declares.h>
#include <__clang_hip_cmath.h>
// clang-format on

#ifdef WAVEMMA_OWN_DEVICE_LIBRARY
#include <wavemma_hip/device_library.h>
#endif

WAVEMMA_DEVICE int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
WAVEMMA_DEVICE unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
WAVEMMA_DEVICE float __int_as_float(int x) { return __builtin_bit_cast(float, x); }
WAVEMMA_DEVICE float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
WAVEMMA_DEVICE long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
WAVEMMA_DEVICE double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }

WAVEMMA_DEVICE int __float2int_rn(float x) { return __builtin_rintf(x); }
WAVEMMA_DEVICE int __float2int_rz(float x) { return x; }
WAVEMMA_DEVICE int __float2int_rd(float x) { return __builtin_floorf(x); }
WAVEMMA_DEVICE int __float2int_ru(float x) { return __builtin_ceilf(x); }
WAVEMMA_DEVICE unsigned __float2uint_rn(float x) { return __builtin_rintf(x); }
WAVEMMA_DEVICE unsigned __float2uint_rz(float x) { return x; }
WAVEMMA_DEVICE float __int2float_rn(int x) { return x; }
WAVEMMA_DEVICE float __uint2float_rn(unsigned x) { return x; }
WAVEMMA_DEVICE float __double2float_rn(double x) { return x; }

WAVEMMA_DEVICE unsigned __popc(unsigned x) { return __builtin_popcount(x); }
WAVEMMA_DEVICE unsigned __popcll(unsigned long long x) { return __builtin_popcountll(x); }
WAVEMMA_DEVICE int __clz(int x) { return __builtin_clzg(static_cast<unsigned>(x), 32); }
WAVEMMA_DEVICE int __clzll(long long x) { return __builtin_clzg(static_cast<unsigned long long>(x), 64); }
WAVEMMA_DEVICE unsigned __ffs(int x) { return __builtin_ffs(x); }
WAVEMMA_DEVICE unsigned __ffsll(long long x) { return __builtin_ffsll(x); }
WAVEMMA_DEVICE unsigned __brev(unsigned x) { return __builtin_bitreverse32(x); }
WAVEMMA_DEVICE unsigned long long __brevll(unsigned long long x) { return __builtin_bitreverse64(x); }
WAVEMMA_DEVICE int __mulhi(int a, int b) { return int64_t{a} * b >> 32; }
WAVEMMA_DEVICE unsigned __umulhi(unsigned a, unsigned b) { return uint64_t{a} * b >> 32; }
WAVEMMA_DEVICE int __mul24(int a, int b) { return int64_t{a << 8 >> 8} * (b << 8 >> 8); }
WAVEMMA_DEVICE unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }

/// Nibble i of the selector picks byte i of the result from the eight bytes of `low` and `high`.
WAVEMMA_DEVICE unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
  const uint64_t bytes = uint64_t{high} << 32 | low;
  unsigned result = 0;
  for (int i = 0; i < 4; ++i) result |= (bytes >> 8 * (selector >> 4 * i & 7) & 0xff) << 8 * i;
  return result;
}
