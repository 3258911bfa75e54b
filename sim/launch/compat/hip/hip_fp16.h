// __half and __half2. They compute in _Float16, so the compiler may fuse a product with a sum.
#pragma once

#include <wavemma_hip/float16_functions.h>

#ifdef __clang__
using _Float16_2 = _Float16 __attribute__((ext_vector_type(2)));
#else
using _Float16_2 = _Float16 __attribute__((vector_size(4)));
#endif

struct __half_raw {
  union {
    _Float16 data;
    unsigned short x;
  };
};

struct __half2_raw {
  union {
    __extension__ struct {
      __half_raw x, y;
    };
    _Float16_2 data;
  };
};

struct __half {
  __half() = default;
  WAVEMMA_ANYWHERE __half(__half_raw raw) : data(raw.data) {}
  template <class T, wavemma_hip::If<wavemma_hip::kIsNumber<T>> = 0>
  WAVEMMA_ANYWHERE constexpr __half(T value) : data(static_cast<_Float16>(value)) {}
  template <class T, wavemma_hip::IfOtherFloat<T, __half> = 0>
  WAVEMMA_ANYWHERE explicit __half(const T& value) : __half(static_cast<float>(value)) {}

  template <class = void>  // A template leaves the type trivially copyable.
  WAVEMMA_ANYWHERE void operator=(__half other) volatile {
    data = other.data;
  }

  WAVEMMA_ANYWHERE constexpr operator float() const { return data; }
  WAVEMMA_ANYWHERE operator float() const volatile { return data; }
  WAVEMMA_ANYWHERE operator __half_raw() const { return {{data}}; }
  WAVEMMA_ANYWHERE operator __half_raw() const volatile { return {{data}}; }

 protected:
  union {
    _Float16 data;
    unsigned short __x;
  };
};

struct alignas(4) __half2 {
#ifdef __clang__
  union {
    __extension__ struct {
      __half x, y;
    };
    _Float16_2 data;
  };
#else
  __half x, y;  // GCC allows no constructors in an anonymous struct.
#endif

  __half2() = default;
  WAVEMMA_ANYWHERE constexpr __half2(__half x, __half y) : x(x), y(y) {}
  WAVEMMA_ANYWHERE __half2(__half2_raw raw) : x(raw.x), y(raw.y) {}
  WAVEMMA_ANYWHERE __half2(_Float16_2 both) : __half2(wavemma_hip::bits_as<__half2>(both)) {}
  WAVEMMA_ANYWHERE operator __half2_raw() const { return wavemma_hip::bits_as<__half2_raw>(*this); }
  WAVEMMA_ANYWHERE operator _Float16_2() const { return wavemma_hip::bits_as<_Float16_2>(*this); }
};

#ifndef HIP_NO_HALF
using half = __half;
using half2 = __half2;
#endif

template <>
struct wavemma_hip::Float16<__half> {
  using Native = _Float16;
  static WAVEMMA_ANYWHERE _Float16 native(__half a) { return bits_as<_Float16>(a); }
  static WAVEMMA_ANYWHERE __half narrow(_Float16 a) { return a; }
  static WAVEMMA_ANYWHERE __half negated(__half a) { return -native(a); }
};

template <>
struct wavemma_hip::Float16<__half2> {
  using Native = _Float16_2;
  static WAVEMMA_ANYWHERE _Float16_2 native(__half2 a) { return a; }
  static WAVEMMA_ANYWHERE __half2 narrow(_Float16_2 a) { return a; }
  static WAVEMMA_ANYWHERE __half2 negated(__half2 a) { return -native(a); }
};

#define HIPRT_ZERO_FP16 __ushort_as_half(0x0000)
#define HIPRT_NEG_ZERO_FP16 __ushort_as_half(0x8000)
#define HIPRT_MIN_DENORM_FP16 __ushort_as_half(0x0001)
#define HIPRT_ONE_FP16 __ushort_as_half(0x3c00)
#define HIPRT_MAX_NORMAL_FP16 __ushort_as_half(0x7bff)
#define HIPRT_INF_FP16 __ushort_as_half(0x7c00)
#define HIPRT_NAN_FP16 __ushort_as_half(0x7fff)

WAVEMMA_FLOAT16_PACKING(__half, __half2, half)
WAVEMMA_FLOAT16_FUNCTIONS(__half, __half2)
WAVEMMA_EACH(__half2, gt)
WAVEMMA_ANYWHERE bool __hisinf(__half a) { return __builtin_isinf(float(a)); }

// What follows has surprises, and is what ROCm 6.3 computes.

// True is -1 in these two.
WAVEMMA_ANYWHERE __half2 __hisinf2(__half2 a) { return {-int{__hisinf(a.x)}, -int{__hisinf(a.y)}}; }
WAVEMMA_ANYWHERE __half2 __hisnan2(__half2 a) { return {-int{__hisnan(a.x)}, -int{__hisnan(a.y)}}; }

// These ignore their u.
WAVEMMA_BOTH(__half2, equ, eq)
WAVEMMA_BOTH(__half2, neu, ne)
WAVEMMA_BOTH(__half2, ltu, lt)
WAVEMMA_BOTH(__half2, leu, le)
WAVEMMA_BOTH(__half2, gtu, gt)
WAVEMMA_BOTH(__half2, geu, ge)

// <= and >= are the negations of > and <, so they hold for a NaN, and for a pair if they do for one element.
WAVEMMA_COMPARISON_OPERATOR(__half, <=, __hleu(a, b))
WAVEMMA_COMPARISON_OPERATOR(__half, >=, __hgeu(a, b))
WAVEMMA_COMPARISON_OPERATOR(__half2, ==, __hbeq2(a, b))
WAVEMMA_COMPARISON_OPERATOR(__half2, !=, !__hbeq2(a, b))
WAVEMMA_COMPARISON_OPERATOR(__half2, <, __hblt2(a, b))
WAVEMMA_COMPARISON_OPERATOR(__half2, >, __hbgt2(a, b))
WAVEMMA_COMPARISON_OPERATOR(__half2, <=, !__hbgt2(a, b))
WAVEMMA_COMPARISON_OPERATOR(__half2, >=, !__hblt2(a, b))

// Whatever the suffix says, a conversion to an integer truncates, and one from an integer rounds to nearest even.
#define WAVEMMA_INTEGER(name, T, suffix)                                                                           \
  WAVEMMA_ANYWHERE T __half2##name##suffix(__half a) { return static_cast<T>(wavemma_hip::bits_as<_Float16>(a)); } \
  WAVEMMA_ANYWHERE __half __##name##2half##suffix(T a) { return a; }
#define WAVEMMA_INTEGERS(name, T) \
  WAVEMMA_INTEGER(name, T, _rn)   \
  WAVEMMA_INTEGER(name, T, _rz) WAVEMMA_INTEGER(name, T, _rd) WAVEMMA_INTEGER(name, T, _ru)
WAVEMMA_INTEGERS(short, short)
WAVEMMA_INTEGERS(ushort, unsigned short)
WAVEMMA_INTEGERS(int, int)
WAVEMMA_INTEGERS(uint, unsigned)
WAVEMMA_INTEGERS(ll, long long)
WAVEMMA_INTEGERS(ull, unsigned long long)
#undef WAVEMMA_INTEGERS
#undef WAVEMMA_INTEGER

// The host rounds these to nearest even too.
#ifdef __HIP_DEVICE_COMPILE__
#define WAVEMMA_DIRECTED(a, direction) wavemma_hip::rounded<_Float16>(a, wavemma_hip::Toward::direction)
#else
#define WAVEMMA_DIRECTED(a, direction) (a)
#endif
WAVEMMA_ANYWHERE __half __float2half_rz(float a) { return WAVEMMA_DIRECTED(a, kZero); }
WAVEMMA_ANYWHERE __half __float2half_rd(float a) { return WAVEMMA_DIRECTED(a, kMinusInfinity); }
WAVEMMA_ANYWHERE __half __float2half_ru(float a) { return WAVEMMA_DIRECTED(a, kPlusInfinity); }
#undef WAVEMMA_DIRECTED

WAVEMMA_BINARY(WAVEMMA_ANYWHERE, __half, __half2, __hmin, __hmin2, __builtin_fminf(a, b))
WAVEMMA_BINARY(WAVEMMA_ANYWHERE, __half, __half2, __hmax, __hmax2, __builtin_fmaxf(a, b))
WAVEMMA_BINARY(WAVEMMA_ANYWHERE, __half, __half2, __hmin_nan, __hmin2_nan,
               __hisnan(a)   ? a
               : __hisnan(b) ? b
                             : __hmin(a, b))
WAVEMMA_BINARY(WAVEMMA_ANYWHERE, __half, __half2, __hmax_nan, __hmax2_nan,
               __hisnan(a)   ? a
               : __hisnan(b) ? b
                             : __hmax(a, b))

#ifdef __HIP__
WAVEMMA_FLOAT16_DEVICE_FUNCTIONS(__half, __half2, _Float16, f16)

extern "C" __device__ float __ockl_fdot2(_Float16_2, _Float16_2, float, bool);
WAVEMMA_DEVICE float amd_mixed_dot(__half2 a, __half2 b, float sum, bool saturate) {
  return __ockl_fdot2(a, b, sum, saturate);
}

WAVEMMA_DEVICE __half2 unsafeAtomicAdd(__half2* address, __half2 value) {
#if defined(__HIP_DEVICE_COMPILE__) && __has_builtin(__builtin_amdgcn_flat_atomic_fadd_v2f16)
  return __builtin_amdgcn_flat_atomic_fadd_v2f16(&address->data, value.data);
#else
  return wavemma_hip::add_by_exchange(address, value);
#endif
}
#endif
