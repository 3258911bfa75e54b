// A 2:4 sparse f16 GEMM for gfx942, one 16x16 tile of D for each wave.
// Launch 256 work-items for each 32x32 tile, on a grid of (N / 32, M / 32). K is a multiple of 32.
//
// Of every four k, a row of A keeps two values: `a` is M x K/2. `index` says where they belong, in two bits for each
// value, the first value lowest: it is M x K/8 bytes.
//
// In v_smfmac_f32_16x16x32_f16, lane x of group g covers k = 8g .. 8g + 7: eight values of B's column x, four of A's
// row x, and one byte of that row's index.
#include "fragment.h"

extern "C" __global__ __launch_bounds__(256) void sparse_gemm(const _Float16* a, const _Float16* b,
                                                              const uint8_t* index, float* d, int n, int k) {
  const int wave = threadIdx.x / 64;
  const int group = threadIdx.x % 64 / 16;
  const int x = threadIdx.x % 16;
  const int row = 32 * blockIdx.y + 16 * (wave / 2);
  const int col = 32 * blockIdx.x + 16 * (wave % 2);

  Fragment<float, 4> sum = 0;
  for (int k0 = 0; k0 < k; k0 += 32) {
    const int dense = (row + x) * k + k0 + 8 * group;  // Where the lane's eight k would be in a dense A.
    const auto a_values = load<4>(a + dense / 2);
    const auto b_values = load<8>(b + (col + x) * k + k0 + 8 * group);
    // The index register has room for four such bytes; `abid` says which one counts.
    sum = __builtin_amdgcn_smfmac_f32_16x16x32_f16(a_values, b_values, sum, index[dense / 8], /*cbsz=*/0, /*abid=*/0);
  }
  store_column(d + (row + 4 * group) * n + col + x, n, sum);
}
