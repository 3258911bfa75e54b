// hip_bfloat16, ROCm's older type, whose bits are public. It rounds to nearest even.
#pragma once

#include <wavemma_hip/float16.h>

struct hip_bfloat16 {
  using Native = __bf16;
  uint16_t data;

  hip_bfloat16() = default;
  template <wavemma_hip::Number T>
  WAVEMMA_ANYWHERE hip_bfloat16(T value) : data(__builtin_bit_cast(uint16_t, static_cast<__bf16>(float(value)))) {}
  WAVEMMA_ANYWHERE operator float() const { return __builtin_bit_cast(float, uint32_t{data} << 16); }

  static WAVEMMA_ANYWHERE hip_bfloat16 round_to_bfloat16(float value) { return value; }
};
