// Two f16 GEMMs for M = 8 on gfx942, as in decoding a small batch. Each wave computes 8x16 of D.
// Launch 256 work-items for each 8x64 tile, on a grid of (N / 64, M / 8). K is a multiple of 64.
//
// Both take 64 k a round, of which lane x of group g loads B[16g .. 16g + 15][x].
#include "fragment.h"

/// The matrix cores have 16 rows, so this one fills eight with zeros: four instructions a round, 64 cycles.
extern "C" __global__ __launch_bounds__(256) void padded_gemm(const _Float16* a, const _Float16* b, float* d, int n,
                                                              int k) {
  const int group = threadIdx.x % 64 / 16;
  const int x = threadIdx.x % 16;
  const int row = 8 * blockIdx.y;
  const int col = 64 * blockIdx.x + 16 * (threadIdx.x / 64);

  Fragment<float, 4> sum = 0;
  for (int k0 = 0; k0 < k; k0 += 64) {
    Fragment<_Float16, 16> a_values = 0;
    if (x < 8) a_values = load<16>(a + (row + x) * k + k0 + 16 * group);
    const auto b_values = load<16>(b + (col + x) * k + k0 + 16 * group);
    sum = __builtin_amdgcn_mfma_f32_16x16x16f16(a_values.s0123, b_values.s0123, sum, 0, 0, 0);
    sum = __builtin_amdgcn_mfma_f32_16x16x16f16(a_values.s4567, b_values.s4567, sum, 0, 0, 0);
    sum = __builtin_amdgcn_mfma_f32_16x16x16f16(a_values.s89ab, b_values.s89ab, sum, 0, 0, 0);
    sum = __builtin_amdgcn_mfma_f32_16x16x16f16(a_values.scdef, b_values.scdef, sum, 0, 0, 0);
  }
  if (group < 2) store_column(d + (row + 4 * group) * n + col + x, n, sum);
}

/// IREE's VDMFMA_F32_8x16x64x2_F16: two instructions a round, 32 cycles.
///
/// A sparse instruction covers twice the k in the same time, but each row meets only two of every four k. So two
/// sparse rows play one dense row: an even lane takes positions 0 and 1 of every four, and its odd neighbour 2 and 3.
extern "C" __global__ __launch_bounds__(256) void vdmfma_gemm(const _Float16* a, const _Float16* b, float* d, int n,
                                                              int k) {
  const int group = threadIdx.x % 64 / 16;
  const int x = threadIdx.x % 16;
  const int odd = x % 2;
  const int row = 8 * blockIdx.y;
  const int col = 64 * blockIdx.x + 16 * (threadIdx.x / 64);
  const int positions = odd ? 0b11'10'11'10 : 0b01'00'01'00;

  Fragment<float, 4> sum = 0;
  for (int k0 = 0; k0 < k; k0 += 64) {
    // Of the group's 16 k, the even lane has the first eight and the odd lane the rest. B is shuffled to match: each
    // four holds two of the even lane's k, then two of the odd lane's.
    const auto a_values = load<8>(a + (row + x / 2) * k + k0 + 16 * group + 8 * odd);
    const auto b_values = load<16>(b + (col + x) * k + k0 + 16 * group);
    sum = __builtin_amdgcn_smfmac_f32_16x16x32_f16(a_values.s0123, b_values.s018923ab, sum, positions, 0, 0);
    sum = __builtin_amdgcn_smfmac_f32_16x16x32_f16(a_values.s4567, b_values.s45cd67ef, sum, positions, 0, 0);
  }
  // Both halves of a dense row end up in one lane. They are added once, after the loop.
  store_column(d + (row + 2 * group) * n + col + x, n, sum.even + sum.odd);
}
