// hip_bfloat16, ROCm's older type, whose bits are public. It computes in float.
#pragma once

#include <wavemma_hip/bfloat16_bits.h>
#include <wavemma_hip/float16_operators.h>

struct hip_bfloat16 {
  enum truncate_t { truncate };
  uint16_t data;

  hip_bfloat16() = default;
  WAVEMMA_ANYWHERE constexpr explicit hip_bfloat16(float value) : data(wavemma_hip::nearest_bfloat16(value)) {}
  WAVEMMA_ANYWHERE constexpr explicit hip_bfloat16(float value, truncate_t)
      : data(wavemma_hip::truncated_bfloat16(value)) {}
  WAVEMMA_ANYWHERE hip_bfloat16& operator=(const float& value) { return *this = hip_bfloat16(value); }
  WAVEMMA_ANYWHERE constexpr operator float() const { return wavemma_hip::bfloat16_value(data); }

  static WAVEMMA_ANYWHERE hip_bfloat16 round_to_bfloat16(float value) { return hip_bfloat16(value); }
  static WAVEMMA_ANYWHERE hip_bfloat16 round_to_bfloat16(float value, truncate_t) {
    return hip_bfloat16(value, truncate);
  }
};

template <>
struct wavemma_hip::Float16<hip_bfloat16> {
  using Native = float;
  static WAVEMMA_ANYWHERE float native(hip_bfloat16 a) { return a; }
  static WAVEMMA_ANYWHERE hip_bfloat16 narrow(float a) { return hip_bfloat16(a); }
  static WAVEMMA_ANYWHERE hip_bfloat16 negated(hip_bfloat16 a) {
    a.data ^= 0x8000;
    return a;
  }
};

// As in ROCm, these two hold for a NaN. The other comparisons are float's.
WAVEMMA_COMPARISON_OPERATOR(hip_bfloat16, <=, !(float(a) > float(b)))
WAVEMMA_COMPARISON_OPERATOR(hip_bfloat16, >=, !(float(a) < float(b)))

namespace std {

WAVEMMA_ANYWHERE constexpr bool isinf(hip_bfloat16 a) { return (a.data & 0x7fff) == 0x7f80; }
WAVEMMA_ANYWHERE constexpr bool isnan(hip_bfloat16 a) { return (a.data & 0x7fff) > 0x7f80; }
WAVEMMA_ANYWHERE constexpr bool iszero(hip_bfloat16 a) { return (a.data & 0x7fff) == 0; }

}  // namespace std
