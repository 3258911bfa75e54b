// The two 6-bit floats, alone and in twos and fours. Each element has a byte, and element 0 the lowest.
#pragma once

#include <wavemma_hip/microscaling.h>

enum __hip_fp6_interpretation_t { __HIP_E3M2, __HIP_E2M3 };

using __hip_fp6_storage_t = unsigned char;
using __hip_fp6x2_storage_t = unsigned short;
using __hip_fp6x4_storage_t = unsigned;

namespace wavemma_hip {

WAVEMMA_ANYWHERE constexpr MxFormat mx_format(__hip_fp6_interpretation_t kind) {
  if (kind == __HIP_E3M2) return {.width = 6, .fraction_bits = 2, .bias = 3, .stride = 8};
  return {.width = 6, .fraction_bits = 3, .bias = 1, .stride = 8};
}

}  // namespace wavemma_hip

WAVEMMA_MX_CONVERSIONS(fp6)
WAVEMMA_MX_TYPES(fp6, e2m3, __HIP_E2M3);
WAVEMMA_MX_TYPES(fp6, e3m2, __HIP_E3M2);
