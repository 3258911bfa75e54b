// The four 8-bit floats, alone and in twos and fours. Element 0 is in the lowest byte. The constructors saturate.
#pragma once

#include <wavemma_hip/fp8_conversions.h>

namespace wavemma_hip {

template <__hip_fp8_interpretation_t kKind, class Storage>
struct Fp8Storage {
  static constexpr __hip_saturation_t __default_saturation = __HIP_SATFINITE;
  static constexpr __hip_fp8_interpretation_t __default_interpret = kKind;
  static constexpr unsigned __wm = fp8_format(kKind).fraction_bits;
  static constexpr unsigned __we = 7 - __wm;
  Storage __x;
};

template <__hip_fp8_interpretation_t kKind>
struct Fp8 : Fp8Storage<kKind, __hip_fp8_storage_t> {
  Fp8() = default;
  template <class T, If<kIsNumber<T> || std::is_same<T, __half>::value || std::is_same<T, __hip_bfloat16>::value> = 0>
  WAVEMMA_ANYWHERE Fp8(T value) {
    this->__x = std::is_same<T, double>::value ? __hip_cvt_double_to_fp8(value, __HIP_SATFINITE, kKind)
                                               : __hip_cvt_float_to_fp8(value, __HIP_SATFINITE, kKind);
  }
  template <class T, IfOtherFloat<T, Fp8> = 0,
            If<!std::is_same<T, __half>::value && !std::is_same<T, __hip_bfloat16>::value> = 0>
  WAVEMMA_ANYWHERE explicit Fp8(const T& value) : Fp8(static_cast<float>(value)) {}

  WAVEMMA_ANYWHERE operator float() const { return fp8_value(this->__x, kKind); }
  WAVEMMA_ANYWHERE operator __half() const { return __hip_cvt_fp8_to_halfraw(this->__x, kKind); }
  WAVEMMA_ANYWHERE operator __hip_bfloat16() const { return fp8_value(this->__x, kKind); }
  template <class T, If<std::is_same<T, double>::value> = 0>
  WAVEMMA_ANYWHERE explicit operator T() const {
    return fp8_value_in_software<double>(this->__x, __HIP_SATFINITE, kKind);
  }

  /// NaN gives 0, and the rest is clamped to the integer's range.
  template <class T, If<std::is_integral<T>::value && !std::is_same<T, bool>::value> = 0>
  WAVEMMA_ANYWHERE explicit operator T() const {
    using Limits = std::numeric_limits<T>;
    const float value = *this;
    if (__builtin_isnan(value)) return 0;
    if (value <= static_cast<float>(Limits::min())) return Limits::min();
    return value >= static_cast<float>(Limits::max()) ? Limits::max() : static_cast<T>(value);
  }
};

template <__hip_fp8_interpretation_t kKind>
struct Fp8x2 : Fp8Storage<kKind, __hip_fp8x2_storage_t> {
  Fp8x2() = default;
  WAVEMMA_ANYWHERE Fp8x2(double2 values) { this->__x = __hip_cvt_double2_to_fp8x2(values, __HIP_SATFINITE, kKind); }
  WAVEMMA_ANYWHERE Fp8x2(float2 values) { this->__x = __hip_cvt_float2_to_fp8x2(values, __HIP_SATFINITE, kKind); }
  WAVEMMA_ANYWHERE Fp8x2(__half2 values) : Fp8x2(__half22float2(values)) {}
  WAVEMMA_ANYWHERE Fp8x2(__hip_bfloat162 values) : Fp8x2(__bfloat1622float2(values)) {}

  WAVEMMA_ANYWHERE operator float2() const { return {fp8_value(this->__x, kKind), fp8_value(this->__x >> 8, kKind)}; }
  WAVEMMA_ANYWHERE operator __half2() const { return __hip_cvt_fp8x2_to_halfraw2(this->__x, kKind); }
};

template <__hip_fp8_interpretation_t kKind>
struct Fp8x4 : Fp8Storage<kKind, __hip_fp8x4_storage_t> {
  Fp8x4() = default;
  WAVEMMA_ANYWHERE Fp8x4(double4 values) { pack(values); }
  WAVEMMA_ANYWHERE Fp8x4(float4 values) { pack(values); }
  /// As in ROCm 6.3, the first pair goes to the high bytes.
  template <class Pair, If<std::is_same<Pair, __half2>::value || std::is_same<Pair, __hip_bfloat162>::value> = 0>
  WAVEMMA_ANYWHERE Fp8x4(Pair first, Pair second) {
    this->__x = unsigned{Fp8x2<kKind>(first).__x} << 16 | Fp8x2<kKind>(second).__x;
  }

  WAVEMMA_ANYWHERE operator float4() const { return {at(0), at(1), at(2), at(3)}; }

 private:
  template <class Vector>
  WAVEMMA_ANYWHERE void pack(Vector values) {
    this->__x = 0;
    for (int i = 0; i < 4; ++i) this->__x |= unsigned{Fp8<kKind>(values[i]).__x} << 8 * i;
  }
  WAVEMMA_ANYWHERE float at(int i) const { return fp8_value(this->__x >> 8 * i, kKind); }
};

}  // namespace wavemma_hip

// Structs and not aliases, so that kernels get the symbol names that they have with ROCm.
#define WAVEMMA_FP8_TYPES(name, kind)                    \
  struct __hip_fp8_##name : wavemma_hip::Fp8<kind> {     \
    using Fp8::Fp8;                                      \
  };                                                     \
  struct __hip_fp8x2_##name : wavemma_hip::Fp8x2<kind> { \
    using Fp8x2::Fp8x2;                                  \
  };                                                     \
  struct __hip_fp8x4_##name : wavemma_hip::Fp8x4<kind> { \
    using Fp8x4::Fp8x4;                                  \
  }
WAVEMMA_FP8_TYPES(e4m3, __HIP_E4M3);
WAVEMMA_FP8_TYPES(e5m2, __HIP_E5M2);
WAVEMMA_FP8_TYPES(e4m3_fnuz, __HIP_E4M3_FNUZ);
WAVEMMA_FP8_TYPES(e5m2_fnuz, __HIP_E5M2_FNUZ);
#undef WAVEMMA_FP8_TYPES
