// The 4-bit float, alone and in twos and fours. Element 0 is in the lowest nibble.
#pragma once

#include <wavemma_hip/microscaling.h>

enum __hip_fp4_interpretation_t { __HIP_E2M1 };

using __hip_fp4_storage_t = unsigned char;
using __hip_fp4x2_storage_t = unsigned char;
using __hip_fp4x4_storage_t = unsigned short;

namespace wavemma_hip {

WAVEMMA_ANYWHERE constexpr MxFormat mx_format(__hip_fp4_interpretation_t) {
  return {.width = 4, .fraction_bits = 1, .bias = 1, .stride = 4};
}

}  // namespace wavemma_hip

WAVEMMA_MX_CONVERSIONS(fp4)
WAVEMMA_MX_TYPES(fp4, e2m1, __HIP_E2M1);
