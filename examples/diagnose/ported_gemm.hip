// A GEMM that was ported from gfx11 to gfx12, with one line left as it was. docs/diagnose.md finds it.
// Launch 64 work-items for each 16x32 tile of D. A is M x K, B is given as N x K, and K is a multiple of 16.
#include <hip/hip_runtime.h>

using Halves = _Float16 __attribute__((ext_vector_type(8)));
using Floats = float __attribute__((ext_vector_type(8)));

#ifndef LANE
#define LANE (threadIdx.x % 32)
#endif
#ifndef ROW
#define ROW(r, half) (2 * (r) + (half))
#endif

extern "C" __global__ void ported_gemm(const _Float16* a, const _Float16* b, float* d, int n, int k) {
  const int half = LANE / 16;
  const int x = LANE % 16;
  const int row = 16 * blockIdx.y;
  const int col = 32 * blockIdx.x + 16 * (threadIdx.x / 32);

  Floats sum = 0;
  for (int k0 = 0; k0 < k; k0 += 16) {
    Halves a_values;
    Halves b_values;
    for (int t = 0; t < 8; ++t) {
      a_values[t] = a[(row + x) * k + k0 + 8 * half + t];
      b_values[t] = b[(col + x) * k + k0 + 8 * half + t];
    }
    sum = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(a_values, b_values, sum);
  }
  for (int r = 0; r < 8; ++r) d[(row + ROW(r, half)) * n + col + x] = sum[r];
}
