// The plainest MFMA GEMM, for gfx942: f16 inputs, f32 output, one 16x16 tile of D for each wave.
// Launch 256 work-items for each 32x32 tile, on a grid of (N / 32, M / 32). K is a multiple of 16.
//
// v_mfma_f32_16x16x16_f16 sees a wave as four groups of 16 lanes. Lane x of group g holds
//   A[x][4g .. 4g + 3],   B[4g .. 4g + 3][x],   D[4g .. 4g + 3][x].
// So the lane's number picks a row of A, but a column of D.
#include "fragment.h"

extern "C" __global__ __launch_bounds__(256) void mfma_gemm(const _Float16* a, const _Float16* b, float* d, int n,
                                                            int k) {
  const int wave = threadIdx.x / 64;
  const int group = threadIdx.x % 64 / 16;
  const int x = threadIdx.x % 16;
  const int row = 32 * blockIdx.y + 16 * (wave / 2);
  const int col = 32 * blockIdx.x + 16 * (wave % 2);

  Fragment<float, 4> sum = 0;
  for (int k0 = 0; k0 < k; k0 += 16) {
    const auto a_values = load<4>(a + (row + x) * k + k0 + 4 * group);
    const auto b_values = load<4>(b + (col + x) * k + k0 + 4 * group);
    sum = __builtin_amdgcn_mfma_f32_16x16x16f16(a_values, b_values, sum, /*cbsz=*/0, /*abid=*/0, /*blgp=*/0);
  }
  store_column(d + (row + 4 * group) * n + col + x, n, sum);
}
