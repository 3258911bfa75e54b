// __hip_bfloat16 and __hip_bfloat162. Conversions round to nearest even.
#pragma once

#include <wavemma_hip/float16.h>

struct __hip_bfloat16_raw {
  unsigned short x;
};

struct __hip_bfloat16 {
  using Native = __bf16;
  __bf16 data;

  __hip_bfloat16() = default;
  template <wavemma_hip::Number T>
  WAVEMMA_ANYWHERE constexpr __hip_bfloat16(T value) : data(static_cast<__bf16>(value)) {}
  WAVEMMA_ANYWHERE __hip_bfloat16(__hip_bfloat16_raw raw) : data(__builtin_bit_cast(__bf16, raw)) {}
  WAVEMMA_ANYWHERE constexpr operator float() const { return data; }
  WAVEMMA_ANYWHERE operator __hip_bfloat16_raw() const { return __builtin_bit_cast(__hip_bfloat16_raw, data); }
};

struct alignas(4) __hip_bfloat162 {
  using Element = __hip_bfloat16;
  __hip_bfloat16 x, y;

  __hip_bfloat162() = default;
  WAVEMMA_ANYWHERE constexpr __hip_bfloat162(__hip_bfloat16 x, __hip_bfloat16 y) : x(x), y(y) {}
};

WAVEMMA_ANYWHERE float __bfloat162float(__hip_bfloat16 a) { return a; }
WAVEMMA_ANYWHERE __hip_bfloat16 __float2bfloat16(float a) { return a; }
WAVEMMA_ANYWHERE __hip_bfloat16 __float2bfloat16_rn(float a) { return a; }
WAVEMMA_ANYWHERE __hip_bfloat16 __double2bfloat16(double a) { return a; }

WAVEMMA_ANYWHERE short __bfloat16_as_short(__hip_bfloat16 a) { return __builtin_bit_cast(short, a); }
WAVEMMA_ANYWHERE unsigned short __bfloat16_as_ushort(__hip_bfloat16 a) { return __builtin_bit_cast(unsigned short, a); }
WAVEMMA_ANYWHERE __hip_bfloat16 __short_as_bfloat16(short a) { return __builtin_bit_cast(__hip_bfloat16, a); }
WAVEMMA_ANYWHERE __hip_bfloat16 __ushort_as_bfloat16(unsigned short a) { return __builtin_bit_cast(__hip_bfloat16, a); }

WAVEMMA_ANYWHERE __hip_bfloat162 make_bfloat162(__hip_bfloat16 x, __hip_bfloat16 y) { return {x, y}; }
WAVEMMA_ANYWHERE __hip_bfloat162 __halves2bfloat162(__hip_bfloat16 x, __hip_bfloat16 y) { return {x, y}; }
WAVEMMA_ANYWHERE __hip_bfloat162 __bfloat162bfloat162(__hip_bfloat16 a) { return {a, a}; }
WAVEMMA_ANYWHERE __hip_bfloat162 __float2bfloat162_rn(float a) { return {a, a}; }
WAVEMMA_ANYWHERE __hip_bfloat162 __floats2bfloat162_rn(float x, float y) { return {x, y}; }
WAVEMMA_ANYWHERE __hip_bfloat162 __float22bfloat162_rn(float2 a) { return {a.x, a.y}; }
WAVEMMA_ANYWHERE float2 __bfloat1622float2(__hip_bfloat162 a) { return {a.x, a.y}; }
WAVEMMA_ANYWHERE __hip_bfloat16 __low2bfloat16(__hip_bfloat162 a) { return a.x; }
WAVEMMA_ANYWHERE __hip_bfloat16 __high2bfloat16(__hip_bfloat162 a) { return a.y; }
