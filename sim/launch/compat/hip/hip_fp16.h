// __half and __half2. Conversions round to nearest even unless their name says otherwise.
#pragma once

#include <wavemma_hip/float16.h>

struct __half_raw {
  union {
    _Float16 data;
    unsigned short x;
  };
};

struct __half {
  using Native = _Float16;
  _Float16 data;

  __half() = default;
  template <wavemma_hip::Number T>
  WAVEMMA_ANYWHERE constexpr __half(T value) : data(static_cast<_Float16>(value)) {}
  WAVEMMA_ANYWHERE __half(__half_raw raw) : data(raw.data) {}
  WAVEMMA_ANYWHERE constexpr operator float() const { return data; }
  WAVEMMA_ANYWHERE operator float() const volatile { return data; }
  template <class = void>  // A template leaves the type trivially copyable.
  WAVEMMA_ANYWHERE void operator=(__half other) volatile {
    data = other.data;
  }
  WAVEMMA_ANYWHERE operator __half_raw() const { return {data}; }
};

struct __half2_raw {
  __half_raw x, y;
};

struct alignas(4) __half2 {
  using Element = __half;
  __half x, y;

  __half2() = default;
  WAVEMMA_ANYWHERE constexpr __half2(__half x, __half y) : x(x), y(y) {}
  WAVEMMA_ANYWHERE __half2(__half2_raw raw) : x(raw.x), y(raw.y) {}
  WAVEMMA_ANYWHERE operator __half2_raw() const { return {x, y}; }
};

using half = __half;
using half2 = __half2;

WAVEMMA_ANYWHERE float __half2float(__half a) { return a; }
WAVEMMA_ANYWHERE __half __float2half(float a) { return a; }
WAVEMMA_ANYWHERE __half __float2half_rn(float a) { return a; }
WAVEMMA_DEVICE __half __float2half_rz(float a) { return static_cast<float>(__builtin_amdgcn_cvt_pkrtz(a, 0)[0]); }
WAVEMMA_ANYWHERE __half __double2half(double a) { return a; }
WAVEMMA_ANYWHERE __half __int2half_rn(int a) { return a; }
WAVEMMA_ANYWHERE __half __uint2half_rn(unsigned a) { return a; }
WAVEMMA_ANYWHERE int __half2int_rn(__half a) { return __builtin_rintf(a); }
WAVEMMA_ANYWHERE int __half2int_rz(__half a) { return a; }

WAVEMMA_ANYWHERE short __half_as_short(__half a) { return __builtin_bit_cast(short, a); }
WAVEMMA_ANYWHERE unsigned short __half_as_ushort(__half a) { return __builtin_bit_cast(unsigned short, a); }
WAVEMMA_ANYWHERE __half __short_as_half(short a) { return __builtin_bit_cast(__half, a); }
WAVEMMA_ANYWHERE __half __ushort_as_half(unsigned short a) { return __builtin_bit_cast(__half, a); }

WAVEMMA_ANYWHERE __half2 make_half2(__half x, __half y) { return {x, y}; }
WAVEMMA_ANYWHERE __half2 __halves2half2(__half x, __half y) { return {x, y}; }
WAVEMMA_ANYWHERE __half2 __half2half2(__half a) { return {a, a}; }
WAVEMMA_ANYWHERE __half2 __float2half2_rn(float a) { return {a, a}; }
WAVEMMA_ANYWHERE __half2 __floats2half2_rn(float x, float y) { return {x, y}; }
WAVEMMA_ANYWHERE __half2 __float22half2_rn(float2 a) { return {a.x, a.y}; }
WAVEMMA_ANYWHERE float2 __half22float2(__half2 a) { return {a.x, a.y}; }
WAVEMMA_ANYWHERE __half __low2half(__half2 a) { return a.x; }
WAVEMMA_ANYWHERE __half __high2half(__half2 a) { return a.y; }
WAVEMMA_ANYWHERE __half2 __low2half2(__half2 a) { return {a.x, a.x}; }
WAVEMMA_ANYWHERE __half2 __high2half2(__half2 a) { return {a.y, a.y}; }
