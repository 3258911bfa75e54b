// The plainest WMMA GEMM, for gfx11 in wave32: f16 inputs, f32 output, one 16x16 tile of D for each wave.
// Launch 128 work-items for each 32x32 tile, on a grid of (N / 32, M / 32). K is a multiple of 16.
//
// v_wmma_f32_16x16x16_f16 wants its inputs twice: lanes x and x + 16 both hold all 16 k of A's row x and of B's
// column x. The two halves of the wave share out D: lane x gets the even rows of column x, lane x + 16 the odd ones.
#include "fragment.h"

extern "C" __global__ __launch_bounds__(128) void wmma_gemm(const _Float16* a, const _Float16* b, float* d, int n,
                                                            int k) {
  const int wave = threadIdx.x / 32;
  const int half = threadIdx.x % 32 / 16;
  const int x = threadIdx.x % 16;
  const int row = 32 * blockIdx.y + 16 * (wave / 2);
  const int col = 32 * blockIdx.x + 16 * (wave % 2);

  Fragment<float, 8> sum = 0;
  for (int k0 = 0; k0 < k; k0 += 16) {
    const auto a_values = load<16>(a + (row + x) * k + k0);
    const auto b_values = load<16>(b + (col + x) * k + k0);
    sum = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(a_values, b_values, sum);
  }
  store_column(d + (row + half) * n + col + x, 2 * n, sum);
}
