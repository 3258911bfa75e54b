// The storage types that examples of gfx950's scaled instructions use.
#pragma once

#include <hip/hip_fp8.h>

using __amd_fp8_storage_t = uint8_t;
using __amd_fp8x2_storage_t = uint16_t;
using __amd_fp4x2_storage_t = uint8_t;
using __amd_scale_t = int8_t;

WAVEMMA_ANYWHERE uint8_t __amd_extract_fp4(__amd_fp4x2_storage_t pair, size_t index) {
  return index == 0 ? pair & 0xf : pair >> 4;
}
WAVEMMA_ANYWHERE __amd_fp4x2_storage_t __amd_create_fp4x2(uint8_t low, uint8_t high) { return low | high << 4; }
