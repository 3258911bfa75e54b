// __hip_bfloat16 and __hip_bfloat162. They compute in float, and round to nearest even.
#pragma once

#include <wavemma_hip/bfloat16_bits.h>
#include <wavemma_hip/float16_functions.h>

struct __hip_bfloat16_raw {
  unsigned short x;
};

struct alignas(4) __hip_bfloat162_raw {
  unsigned short x, y;
};

struct __hip_bfloat16 {
  __hip_bfloat16() = default;
  WAVEMMA_ANYWHERE constexpr __hip_bfloat16(__hip_bfloat16_raw raw) : __x(raw.x) {}
  template <class T, wavemma_hip::If<wavemma_hip::kIsNumber<T>> = 0>
  WAVEMMA_ANYWHERE constexpr __hip_bfloat16(T value)
      : __x(wavemma_hip::nearest_bfloat16(static_cast<Exact<T>>(value))) {}
  template <class T, wavemma_hip::IfOtherFloat<T, __hip_bfloat16> = 0>
  WAVEMMA_ANYWHERE explicit __hip_bfloat16(const T& value) : __hip_bfloat16(static_cast<float>(value)) {}

  /// Unlike the constructor, it first rounds to float, as in ROCm 6.3.
  template <class T, wavemma_hip::If<wavemma_hip::kIsNumber<T>> = 0>
  WAVEMMA_ANYWHERE __hip_bfloat16& operator=(T value) {
    return *this = __hip_bfloat16(static_cast<float>(value));
  }
  template <class = void>  // A template leaves the type trivially copyable.
  WAVEMMA_ANYWHERE void operator=(__hip_bfloat16 other) volatile {
    __x = other.__x;
  }

  WAVEMMA_ANYWHERE constexpr operator float() const { return wavemma_hip::bfloat16_value(__x); }
  WAVEMMA_ANYWHERE operator float() const volatile { return wavemma_hip::bfloat16_value(__x); }
  WAVEMMA_ANYWHERE constexpr operator __hip_bfloat16_raw() const { return {__x}; }
  WAVEMMA_ANYWHERE operator __hip_bfloat16_raw() const volatile { return {__x}; }

 protected:
  template <class T>
  using Exact = std::conditional_t<sizeof(T) <= 2 || std::is_same<T, float>::value, float, double>;
  unsigned short __x;
};

struct alignas(4) __hip_bfloat162 {
  __hip_bfloat16 x, y;

  __hip_bfloat162() = default;
  WAVEMMA_ANYWHERE constexpr __hip_bfloat162(__hip_bfloat16 x, __hip_bfloat16 y) : x(x), y(y) {}
  WAVEMMA_ANYWHERE constexpr __hip_bfloat162(__hip_bfloat162_raw raw)
      : x(__hip_bfloat16_raw{raw.x}), y(__hip_bfloat16_raw{raw.y}) {}
  WAVEMMA_ANYWHERE operator __hip_bfloat162_raw() const { return wavemma_hip::bits_as<__hip_bfloat162_raw>(*this); }
  WAVEMMA_ANYWHERE operator float2() const { return {x, y}; }
};

template <>
struct wavemma_hip::Float16<__hip_bfloat16> {
  using Native = float;
  static WAVEMMA_ANYWHERE float native(__hip_bfloat16 a) { return a; }
  static WAVEMMA_ANYWHERE __hip_bfloat16 narrow(float a) { return a; }
  static WAVEMMA_ANYWHERE __hip_bfloat16 negated(__hip_bfloat16 a) {
    return __hip_bfloat16_raw{static_cast<uint16_t>(bits_as<uint16_t>(a) ^ 0x8000)};
  }
};

template <>
struct wavemma_hip::Float16<__hip_bfloat162> {
  using Native = float2;
  static WAVEMMA_ANYWHERE float2 native(__hip_bfloat162 a) { return a; }
  static WAVEMMA_ANYWHERE __hip_bfloat162 narrow(float2 a) { return {a.x, a.y}; }
  static WAVEMMA_ANYWHERE __hip_bfloat162 negated(__hip_bfloat162 a) { return {-a.x, -a.y}; }
};

#define HIPRT_ZERO_BF16 __ushort_as_bfloat16(0x0000)
#define HIPRT_NEG_ZERO_BF16 __ushort_as_bfloat16(0x8000)
#define HIPRT_MIN_DENORM_BF16 __ushort_as_bfloat16(0x0001)
#define HIPRT_ONE_BF16 __ushort_as_bfloat16(0x3f80)
#define HIPRT_MAX_NORMAL_BF16 __ushort_as_bfloat16(0x7f7f)
#define HIPRT_INF_BF16 __ushort_as_bfloat16(0x7f80)
#define HIPRT_NAN_BF16 __ushort_as_bfloat16(0x7fff)

WAVEMMA_FLOAT16_PACKING(__hip_bfloat16, __hip_bfloat162, bfloat16)
WAVEMMA_FLOAT16_FUNCTIONS(__hip_bfloat16, __hip_bfloat162)

WAVEMMA_ANYWHERE int __hisinf(__hip_bfloat16 a) { return __builtin_isinf(float(a)) != 0; }

#ifdef __HIP_DEVICE_COMPILE__
WAVEMMA_BINARY(WAVEMMA_ANYWHERE, __hip_bfloat16, __hip_bfloat162, __hmin, __hmin2, __builtin_fminf(a, b))
WAVEMMA_BINARY(WAVEMMA_ANYWHERE, __hip_bfloat16, __hip_bfloat162, __hmax, __hmax2, __builtin_fmaxf(a, b))
#else
WAVEMMA_BINARY(WAVEMMA_ANYWHERE, __hip_bfloat16, __hip_bfloat162, __hmin, __hmin2, __hlt(b, a) ? b : a)
WAVEMMA_BINARY(WAVEMMA_ANYWHERE, __hip_bfloat16, __hip_bfloat162, __hmax, __hmax2, __hlt(a, b) ? b : a)
#endif

WAVEMMA_BOTH(__hip_bfloat162, equ, equ)
WAVEMMA_BOTH(__hip_bfloat162, ltu, ltu)
WAVEMMA_BOTH(__hip_bfloat162, leu, leu)
WAVEMMA_BOTH(__hip_bfloat162, gtu, gtu)
WAVEMMA_BOTH(__hip_bfloat162, geu, geu)
WAVEMMA_COMPARISON_OPERATOR(__hip_bfloat162, ==, __hbeq2(a, b))
WAVEMMA_COMPARISON_OPERATOR(__hip_bfloat162, !=, !__hbeq2(a, b))

// The rest of the comparisons look like slips, but are what ROCm 6.3 computes: one element is enough for __hbneu2,
// two functions always give 1 in y, and the operators compare a.x with both elements of b.
WAVEMMA_ANYWHERE bool __hbneu2(__hip_bfloat162 a, __hip_bfloat162 b) { return !__hbeq2(a, b); }
WAVEMMA_ANYWHERE __hip_bfloat162 __hgt2(__hip_bfloat162 a, __hip_bfloat162 b) { return {float(__hgt(a.x, b.x)), 1.F}; }
WAVEMMA_ANYWHERE __hip_bfloat162 __hisnan2(__hip_bfloat162 a) { return {float(__hisnan(a.x)), 1.F}; }
WAVEMMA_COMPARISON_OPERATOR(__hip_bfloat162, <, __hblt2(__low2bfloat162(a), b))
WAVEMMA_COMPARISON_OPERATOR(__hip_bfloat162, <=, __hble2(__low2bfloat162(a), b))
WAVEMMA_COMPARISON_OPERATOR(__hip_bfloat162, >, __hbgt2(__low2bfloat162(a), b))
WAVEMMA_COMPARISON_OPERATOR(__hip_bfloat162, >=, __hbge2(__low2bfloat162(a), b))

#ifdef __HIP__
WAVEMMA_FLOAT16_DEVICE_FUNCTIONS(__hip_bfloat16, __hip_bfloat162, float, f32)

WAVEMMA_DEVICE __hip_bfloat162 unsafeAtomicAdd(__hip_bfloat162* address, __hip_bfloat162 value) {
#if defined(__HIP_DEVICE_COMPILE__) && __has_builtin(__builtin_amdgcn_flat_atomic_fadd_v2bf16)
  using Words = short2::Native_vec_;
  return wavemma_hip::bits_as<__hip_bfloat162>(
      __builtin_amdgcn_flat_atomic_fadd_v2bf16(reinterpret_cast<Words*>(address), wavemma_hip::bits_as<Words>(value)));
#else
  return wavemma_hip::add_by_exchange(address, value);
#endif
}
#endif
