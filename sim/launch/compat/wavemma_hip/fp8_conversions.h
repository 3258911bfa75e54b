// Conversions to and from the four 8-bit floats. They round to nearest even.
// ROCm uses the target's instructions where it has them and software elsewhere, and the two differ at the edges.
#pragma once

#include <hip/hip_bf16.h>
#include <hip/hip_fp16.h>

// Which types the target's own instructions take. Unlike ROCm's, the others work in device code too.
#if defined(__gfx942__)
#define HIP_FP8_TYPE_FNUZ 1
#define HIP_FP8_TYPE_OCP 0
#elif defined(__gfx1200__) || defined(__gfx1201__)
#define HIP_FP8_TYPE_FNUZ 0
#define HIP_FP8_TYPE_OCP 1
#else
#define HIP_FP8_TYPE_FNUZ 1
#define HIP_FP8_TYPE_OCP 1
#endif
#define HIP_FP8_CVT_FAST_PATH (HIP_FP8_TYPE_FNUZ != HIP_FP8_TYPE_OCP)

enum __hip_fp8_interpretation_t { __HIP_E4M3, __HIP_E5M2, __HIP_E4M3_FNUZ, __HIP_E5M2_FNUZ };
/// Whether a value that is too large becomes the largest one, or else infinity or, without one, NaN.
enum __hip_saturation_t { __HIP_NOSAT, __HIP_SATFINITE };

using __hip_fp8_storage_t = unsigned char;
using __hip_fp8x2_storage_t = unsigned short;
using __hip_fp8x4_storage_t = unsigned;

namespace wavemma_hip {

struct Fp8Format {
  int fraction_bits;
  int bias;
  int largest;  ///< The code of the largest finite value. The next one is infinity or NaN.
  bool fnuz;    ///< 0x80 is the only NaN, so there is no -0.
};

WAVEMMA_ANYWHERE constexpr Fp8Format fp8_format(__hip_fp8_interpretation_t kind) {
  if (kind == __HIP_E4M3) return {.fraction_bits = 3, .bias = 7, .largest = 0x7e, .fnuz = false};
  if (kind == __HIP_E5M2) return {.fraction_bits = 2, .bias = 15, .largest = 0x7b, .fnuz = false};
  if (kind == __HIP_E4M3_FNUZ) return {.fraction_bits = 3, .bias = 8, .largest = 0x7f, .fnuz = true};
  return {.fraction_bits = 2, .bias = 16, .largest = 0x7f, .fnuz = true};
}

/// The value of a finite code without its sign.
WAVEMMA_ANYWHERE float magnitude_of(int size, int fraction_bits, int bias) {
  const int binade = std::max(size >> fraction_bits, 1);  // Subnormals have the spacing of binade 1.
  const int units = size - ((binade - 1) << fraction_bits);
  return __builtin_ldexpf(static_cast<float>(units), binade - bias - fraction_bits);
}

/// The nearest code without its sign, for a value within the format's range.
WAVEMMA_ANYWHERE int nearest_size(double value, int fraction_bits, int bias) {
  const int exponent = static_cast<int>(bits_as<uint64_t>(value) >> 52 & 0x7ff) - 1023;
  const int binade = std::max(exponent + bias, 1);
  const double units = __builtin_rint(__builtin_ldexp(__builtin_fabs(value), fraction_bits + bias - binade));
  return ((binade - 1) << fraction_bits) + static_cast<int>(units);
}

WAVEMMA_ANYWHERE float largest_value(Fp8Format format) {
  return magnitude_of(format.largest, format.fraction_bits, format.bias);
}

/// Every NaN becomes the positive signalling one with payload 1. As in ROCm 6.3, infinity can saturate here too.
template <class T>
WAVEMMA_ANYWHERE T fp8_value_in_software(__hip_fp8_storage_t code, __hip_saturation_t saturation,
                                         __hip_fp8_interpretation_t kind) {
  const Fp8Format format = fp8_format(kind);
  const int size = code & 0x7f;
  const auto infinity = static_cast<T>(INFINITY);
  if (kind == __HIP_E5M2 && size == format.largest + 1) {
    const T limit = saturation == __HIP_NOSAT ? infinity : static_cast<T>(largest_value(format));
    return code == size ? limit : -limit;
  }
  if (format.fnuz ? code == 0x80 : size > format.largest) {
    return bits_as<T>(static_cast<BitsOf<T>>(bits_as<BitsOf<T>>(infinity) + 1));
  }
  const float magnitude = magnitude_of(size, format.fraction_bits, format.bias);
  return static_cast<T>(code == size ? magnitude : -magnitude);
}

/// Anything above the largest value overflows, even if it would round down to it. As in ROCm 6.3, infinity
/// saturates too, and in a FNUZ format so does NaN.
template <class T>
WAVEMMA_ANYWHERE __hip_fp8_storage_t fp8_code_in_software(T value, __hip_saturation_t saturation,
                                                          __hip_fp8_interpretation_t kind) {
  const Fp8Format format = fp8_format(kind);
  const int sign = __builtin_signbit(value) ? 0x80 : 0;
  if (__builtin_isnan(value) && !format.fnuz) return sign | 0x7f;
  if (!(__builtin_fabs(value) <= largest_value(format))) return sign | (format.largest + (saturation == __HIP_NOSAT));
  const int size = nearest_size(value, format.fraction_bits, format.bias);
  return format.fnuz && size == 0 ? 0 : sign | size;
}

#if HIP_FP8_CVT_FAST_PATH
WAVEMMA_DEVICE constexpr bool has_instructions(__hip_fp8_interpretation_t kind) {
  return fp8_format(kind).fnuz == HIP_FP8_TYPE_FNUZ;
}

WAVEMMA_DEVICE __hip_fp8x2_storage_t fp8_codes_by_instruction(float x, float y, __hip_fp8_interpretation_t kind) {
  return fp8_format(kind).fraction_bits == 3 ? __builtin_amdgcn_cvt_pk_fp8_f32(x, y, 0, false)
                                             : __builtin_amdgcn_cvt_pk_bf8_f32(x, y, 0, false);
}
#endif

WAVEMMA_ANYWHERE float fp8_value(__hip_fp8_storage_t code, __hip_fp8_interpretation_t kind) {
#if HIP_FP8_CVT_FAST_PATH
  if (has_instructions(kind)) {
    return fp8_format(kind).fraction_bits == 3 ? __builtin_amdgcn_cvt_f32_fp8(code, 0)
                                               : __builtin_amdgcn_cvt_f32_bf8(code, 0);
  }
#endif
  return fp8_value_in_software<float>(code, __HIP_SATFINITE, kind);
}

}  // namespace wavemma_hip

#define WAVEMMA_TO_FP8(Result, name, From) \
  WAVEMMA_ANYWHERE Result __hip_cvt_##name(From value, __hip_saturation_t saturation, __hip_fp8_interpretation_t kind)

WAVEMMA_TO_FP8(__hip_fp8_storage_t, double_to_fp8, double) {
  return wavemma_hip::fp8_code_in_software(value, saturation, kind);
}

WAVEMMA_TO_FP8(__hip_fp8_storage_t, float_to_fp8, float) {
#if HIP_FP8_CVT_FAST_PATH
  if (wavemma_hip::has_instructions(kind)) {
    const float limit = wavemma_hip::largest_value(wavemma_hip::fp8_format(kind));
    if (saturation == __HIP_SATFINITE && __builtin_isfinite(value))
      value = __builtin_amdgcn_fmed3f(value, limit, -limit);
    return wavemma_hip::fp8_codes_by_instruction(value, value, kind);
  }
#endif
  return wavemma_hip::fp8_code_in_software(value, saturation, kind);
}

WAVEMMA_TO_FP8(__hip_fp8x2_storage_t, double2_to_fp8x2, double2) {
  return __hip_cvt_double_to_fp8(value.x, saturation, kind) | __hip_cvt_double_to_fp8(value.y, saturation, kind) << 8;
}

/// As in ROCm 6.3, with the target's instructions a pair does not saturate.
WAVEMMA_TO_FP8(__hip_fp8x2_storage_t, float2_to_fp8x2, float2) {
#if HIP_FP8_CVT_FAST_PATH
  if (wavemma_hip::has_instructions(kind)) return wavemma_hip::fp8_codes_by_instruction(value.x, value.y, kind);
#endif
  return __hip_cvt_float_to_fp8(value.x, saturation, kind) | __hip_cvt_float_to_fp8(value.y, saturation, kind) << 8;
}

WAVEMMA_TO_FP8(__hip_fp8_storage_t, halfraw_to_fp8, __half_raw) {
  return __hip_cvt_float_to_fp8(__half(value), saturation, kind);
}
WAVEMMA_TO_FP8(__hip_fp8_storage_t, bfloat16raw_to_fp8, __hip_bfloat16_raw) {
  return __hip_cvt_float_to_fp8(__hip_bfloat16(value), saturation, kind);
}
WAVEMMA_TO_FP8(__hip_fp8x2_storage_t, halfraw2_to_fp8x2, __half2_raw) {
  return __hip_cvt_float2_to_fp8x2(__half22float2(value), saturation, kind);
}
WAVEMMA_TO_FP8(__hip_fp8x2_storage_t, bfloat16raw2_to_fp8x2, __hip_bfloat162_raw) {
  return __hip_cvt_float2_to_fp8x2(__bfloat1622float2(value), saturation, kind);
}
#undef WAVEMMA_TO_FP8

WAVEMMA_ANYWHERE __half_raw __hip_cvt_fp8_to_halfraw(__hip_fp8_storage_t code, __hip_fp8_interpretation_t kind) {
  return __half(wavemma_hip::fp8_value_in_software<_Float16>(code, __HIP_NOSAT, kind));
}
WAVEMMA_ANYWHERE __half2_raw __hip_cvt_fp8x2_to_halfraw2(__hip_fp8x2_storage_t codes, __hip_fp8_interpretation_t kind) {
  return __half2(__hip_cvt_fp8_to_halfraw(codes & 0xff, kind), __hip_cvt_fp8_to_halfraw(codes >> 8, kind));
}
