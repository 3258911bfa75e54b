// What the 4-bit and 6-bit floats share. They have no infinity or NaN: both saturate, like any value out of range.
#pragma once

#include <hip/hip_fp8.h>

/// ROCm takes it and always rounds to nearest even.
enum hipRoundMode { hipRoundNearest, hipRoundZero, hipRoundPosInf, hipRoundMinInf };

namespace wavemma_hip {

struct MxFormat {
  int width;
  int fraction_bits;
  int bias;
  int stride;  ///< The bits from one packed element to the next.
};

WAVEMMA_ANYWHERE unsigned mx_code(float value, MxFormat format) {
  const int sign = 1 << (format.width - 1);
  const bool in_range = __builtin_fabsf(value) <= magnitude_of(sign - 1, format.fraction_bits, format.bias);
  return (__builtin_signbit(value) ? sign : 0) |
         (in_range ? nearest_size(value, format.fraction_bits, format.bias) : sign - 1);
}

/// Of packed element `index`.
WAVEMMA_ANYWHERE float mx_value(unsigned codes, int index, MxFormat format) {
  const unsigned code = codes >> index * format.stride;
  const unsigned sign = 1U << (format.width - 1);
  const float magnitude = magnitude_of(code & (sign - 1), format.fraction_bits, format.bias);
  return (code & sign) != 0 ? -magnitude : magnitude;
}

WAVEMMA_ANYWHERE unsigned mx_codes(float x, float y, MxFormat format) {
  return mx_code(x, format) | mx_code(y, format) << format.stride;
}

}  // namespace wavemma_hip

/// `fp` is fp4 or fp6. wavemma_hip::mx_format gives an interpretation's format. A double is first rounded to float.
#define WAVEMMA_TO_MX(fp, name, T, From, From2)                                                                      \
  WAVEMMA_ANYWHERE __hip_##fp##_storage_t __hip_cvt_##name##_to_##fp(From value, __hip_##fp##_interpretation_t kind, \
                                                                     hipRoundMode) {                                 \
    return wavemma_hip::mx_code(T(value), wavemma_hip::mx_format(kind));                                             \
  }                                                                                                                  \
  WAVEMMA_ANYWHERE __hip_##fp##x2_storage_t __hip_cvt_##name##2_to_##fp##x2(                                         \
      From2 pair, __hip_##fp##_interpretation_t kind, hipRoundMode) {                                                \
    return wavemma_hip::mx_codes(T(From{pair.x}), T(From{pair.y}), wavemma_hip::mx_format(kind));                    \
  }
#define WAVEMMA_MX_CONVERSIONS(fp)                                                                  \
  WAVEMMA_TO_MX(fp, float, float, float, float2)                                                    \
  WAVEMMA_TO_MX(fp, double, float, double, double2)                                                 \
  WAVEMMA_TO_MX(fp, halfraw, __half, __half_raw, __half2_raw)                                       \
  WAVEMMA_TO_MX(fp, bfloat16raw, __hip_bfloat16, __hip_bfloat16_raw, __hip_bfloat162_raw)           \
  WAVEMMA_ANYWHERE __half_raw __hip_cvt_##fp##_to_halfraw(__hip_##fp##_storage_t code,              \
                                                          __hip_##fp##_interpretation_t kind) {     \
    return __half(wavemma_hip::mx_value(code, 0, wavemma_hip::mx_format(kind)));                    \
  }                                                                                                 \
  WAVEMMA_ANYWHERE __half2_raw __hip_cvt_##fp##x2_to_halfraw2(__hip_##fp##x2_storage_t codes,       \
                                                              __hip_##fp##_interpretation_t kind) { \
    return __half2(wavemma_hip::mx_value(codes, 0, wavemma_hip::mx_format(kind)),                   \
                   wavemma_hip::mx_value(codes, 1, wavemma_hip::mx_format(kind)));                  \
  }

#define WAVEMMA_MX_TYPES(fp, name, kind)                                                                            \
  struct __hip_##fp##_##name {                                                                                      \
    __hip_##fp##_storage_t __x;                                                                                     \
    __hip_##fp##_##name() = default;                                                                                \
    WAVEMMA_ANYWHERE explicit __hip_##fp##_##name(float value)                                                      \
        : __x(wavemma_hip::mx_code(value, wavemma_hip::mx_format(kind))) {}                                         \
    WAVEMMA_ANYWHERE operator float() const { return wavemma_hip::mx_value(__x, 0, wavemma_hip::mx_format(kind)); } \
    WAVEMMA_ANYWHERE operator __half_raw() const { return __half(float(*this)); }                                   \
    WAVEMMA_ANYWHERE operator __hip_bfloat16_raw() const { return __hip_bfloat16(float(*this)); }                   \
  };                                                                                                                \
  struct __hip_##fp##x2_##name {                                                                                    \
    __hip_##fp##x2_storage_t __x;                                                                                   \
    __hip_##fp##x2_##name() = default;                                                                              \
    template <class Pair, class = decltype(Pair::y)>                                                                \
    WAVEMMA_ANYWHERE explicit __hip_##fp##x2_##name(Pair pair)                                                      \
        : __x(wavemma_hip::mx_codes(pair.x, pair.y, wavemma_hip::mx_format(kind))) {}                               \
    WAVEMMA_ANYWHERE operator float2() const { return __half22float2(__half2_raw(*this)); }                         \
    WAVEMMA_ANYWHERE operator __half2_raw() const { return __hip_cvt_##fp##x2_to_halfraw2(__x, kind); }             \
  };                                                                                                                \
  struct __hip_##fp##x4_##name {                                                                                    \
    __hip_##fp##x4_storage_t __x;                                                                                   \
    __hip_##fp##x4_##name() = default;                                                                              \
    template <class T>                                                                                              \
    WAVEMMA_ANYWHERE explicit __hip_##fp##x4_##name(HIP_vector_type<T, 4> values) {                                 \
      constexpr wavemma_hip::MxFormat kFormat = wavemma_hip::mx_format(kind);                                       \
      __x = wavemma_hip::mx_codes(values.x, values.y, kFormat) | wavemma_hip::mx_codes(values.z, values.w, kFormat) \
                                                                     << 2 * kFormat.stride;                         \
    }                                                                                                               \
    WAVEMMA_ANYWHERE operator float4() const {                                                                      \
      float4 values;                                                                                                \
      for (int i = 0; i < 4; ++i) values[i] = wavemma_hip::mx_value(__x, i, wavemma_hip::mx_format(kind));          \
      return values;                                                                                                \
    }                                                                                                               \
  }
