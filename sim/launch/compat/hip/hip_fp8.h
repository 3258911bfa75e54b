// The four 8-bit floats, alone and in twos and fours. All are available on every target, and round to nearest even.
#pragma once

#include <hip/hip_bf16.h>
#include <hip/hip_fp16.h>

enum __hip_fp8_interpretation_t { __HIP_E4M3, __HIP_E5M2, __HIP_E4M3_FNUZ, __HIP_E5M2_FNUZ };
/// Whether a finite value that is too large becomes the largest one, or else infinity or, without one, NaN.
enum __hip_saturation_t { __HIP_NOSAT, __HIP_SATFINITE };

using __hip_fp8_storage_t = unsigned char;
using __hip_fp8x2_storage_t = unsigned short;
using __hip_fp8x4_storage_t = unsigned;

namespace wavemma_hip {

struct Fp8Format {
  int fraction_bits;
  int bias;
  int largest;  ///< The code of the largest finite value.
  bool fnuz;    ///< 0x80 is the only NaN, so there is no -0.
};

WAVEMMA_ANYWHERE constexpr Fp8Format fp8_format(__hip_fp8_interpretation_t kind) {
  if (kind == __HIP_E4M3) return {.fraction_bits = 3, .bias = 7, .largest = 0x7e, .fnuz = false};
  if (kind == __HIP_E5M2) return {.fraction_bits = 2, .bias = 15, .largest = 0x7b, .fnuz = false};
  if (kind == __HIP_E4M3_FNUZ) return {.fraction_bits = 3, .bias = 8, .largest = 0x7f, .fnuz = true};
  return {.fraction_bits = 2, .bias = 16, .largest = 0x7f, .fnuz = true};
}

WAVEMMA_ANYWHERE float fp8_to_float(__hip_fp8_storage_t code, __hip_fp8_interpretation_t kind) {
  const Fp8Format format = fp8_format(kind);
  const int size = code & 0x7f;
  const float sign = code == size ? 1 : -1;
  if (kind == __HIP_E5M2 && size == format.largest + 1) return sign * INFINITY;
  if (format.fnuz ? code == 0x80 : size > format.largest) return NAN;
  const int binade = std::max(size >> format.fraction_bits, 1);  // Subnormals have the spacing of binade 1.
  const int units = size - ((binade - 1) << format.fraction_bits);
  return sign * __builtin_ldexpf(units, binade - format.bias - format.fraction_bits);
}

}  // namespace wavemma_hip

WAVEMMA_ANYWHERE __hip_fp8_storage_t __hip_cvt_double_to_fp8(double value, __hip_saturation_t saturation,
                                                             __hip_fp8_interpretation_t kind) {
  const wavemma_hip::Fp8Format format = wavemma_hip::fp8_format(kind);
  const int sign = __builtin_signbit(value) ? 0x80 : 0;
  if (__builtin_isnan(value)) return format.fnuz ? 0x80 : sign | 0x7f;

  // The code after the largest is infinity or NaN in all four formats.
  int size = format.largest + 1;
  if (!__builtin_isinf(value)) {
    const int exponent = static_cast<int>(__builtin_bit_cast(uint64_t, value) >> 52 & 0x7ff) - 1023;
    const int binade = std::max(exponent + format.bias, 1);
    const int units =
        __builtin_rint(__builtin_ldexp(__builtin_fabs(value), format.fraction_bits + format.bias - binade));
    size = std::min(((binade - 1) << format.fraction_bits) + units, format.largest + (saturation == __HIP_NOSAT));
  }
  return format.fnuz && size == 0 ? 0 : sign | size;
}

WAVEMMA_ANYWHERE __hip_fp8_storage_t __hip_cvt_float_to_fp8(float value, __hip_saturation_t saturation,
                                                            __hip_fp8_interpretation_t kind) {
  return __hip_cvt_double_to_fp8(value, saturation, kind);
}
WAVEMMA_ANYWHERE __hip_fp8x2_storage_t __hip_cvt_float2_to_fp8x2(float2 values, __hip_saturation_t saturation,
                                                                 __hip_fp8_interpretation_t kind) {
  return __hip_cvt_float_to_fp8(values.x, saturation, kind) | __hip_cvt_float_to_fp8(values.y, saturation, kind) << 8;
}
WAVEMMA_ANYWHERE __hip_fp8_storage_t __hip_cvt_halfraw_to_fp8(__half_raw value, __hip_saturation_t saturation,
                                                              __hip_fp8_interpretation_t kind) {
  return __hip_cvt_float_to_fp8(__half(value), saturation, kind);
}
WAVEMMA_ANYWHERE __hip_fp8_storage_t __hip_cvt_bfloat16raw_to_fp8(__hip_bfloat16_raw value,
                                                                  __hip_saturation_t saturation,
                                                                  __hip_fp8_interpretation_t kind) {
  return __hip_cvt_float_to_fp8(__hip_bfloat16(value), saturation, kind);
}
WAVEMMA_ANYWHERE __half_raw __hip_cvt_fp8_to_halfraw(__hip_fp8_storage_t code, __hip_fp8_interpretation_t kind) {
  return __half(wavemma_hip::fp8_to_float(code, kind));
}
WAVEMMA_ANYWHERE __half2_raw __hip_cvt_fp8x2_to_halfraw2(__hip_fp8x2_storage_t codes, __hip_fp8_interpretation_t kind) {
  return {__hip_cvt_fp8_to_halfraw(codes, kind), __hip_cvt_fp8_to_halfraw(codes >> 8, kind)};
}

namespace wavemma_hip {

/// The constructors saturate.
template <__hip_fp8_interpretation_t kKind>
struct Fp8 {
  static constexpr __hip_saturation_t __default_saturation = __HIP_SATFINITE;
  static constexpr __hip_fp8_interpretation_t __default_interpret = kKind;
  __hip_fp8_storage_t __x;

  Fp8() = default;
  template <class T>
    requires Number<T> || Scalar<T>
  WAVEMMA_ANYWHERE Fp8(T value) : __x(__hip_cvt_double_to_fp8(value, __HIP_SATFINITE, kKind)) {}
  WAVEMMA_ANYWHERE operator float() const { return fp8_to_float(__x, kKind); }
  template <Scalar T>
  WAVEMMA_ANYWHERE operator T() const {
    return fp8_to_float(__x, kKind);
  }
};

/// Element 0 is in the lowest byte.
template <__hip_fp8_interpretation_t kKind, class Storage>
struct PackedFp8 {
  using Floats = HIP_vector_type<float, sizeof(Storage)>;
  Storage __x;

  PackedFp8() = default;
  WAVEMMA_ANYWHERE PackedFp8(Floats values) : __x(0) {
    for (unsigned i = 0; i < sizeof(Storage); ++i) __x |= Storage{Fp8<kKind>(values[i]).__x} << 8 * i;
  }
  WAVEMMA_ANYWHERE operator Floats() const {
    Floats values;
    for (unsigned i = 0; i < sizeof(Storage); ++i) values[i] = fp8_to_float(__x >> 8 * i, kKind);
    return values;
  }
};

}  // namespace wavemma_hip

// Structs and not aliases, so that kernels get the symbol names that they have with ROCm.
#define WAVEMMA_FP8_TYPES(name, kind)                                               \
  struct __hip_fp8_##name : wavemma_hip::Fp8<kind> {                                \
    using Fp8::Fp8;                                                                 \
  };                                                                                \
  struct __hip_fp8x2_##name : wavemma_hip::PackedFp8<kind, __hip_fp8x2_storage_t> { \
    using PackedFp8::PackedFp8;                                                     \
  };                                                                                \
  struct __hip_fp8x4_##name : wavemma_hip::PackedFp8<kind, __hip_fp8x4_storage_t> { \
    using PackedFp8::PackedFp8;                                                     \
  }
WAVEMMA_FP8_TYPES(e4m3, __HIP_E4M3);
WAVEMMA_FP8_TYPES(e5m2, __HIP_E5M2);
WAVEMMA_FP8_TYPES(e4m3_fnuz, __HIP_E4M3_FNUZ);
WAVEMMA_FP8_TYPES(e5m2_fnuz, __HIP_E5M2_FNUZ);
#undef WAVEMMA_FP8_TYPES
