// An MXFP4 GEMM for gfx950, one 16x16 tile of D for each wave.
// Launch 256 work-items for each 32x32 tile, on a grid of (N / 32, M / 32). K is a multiple of 128.
//
// A value is four bits (E2M1), with the even k in a byte's low half. Each block of 32 k shares one E8M0 scale:
// `scale_a` is M x K/32 and `scale_b` N x K/32.
//
// In v_mfma_scale_f32_16x16x128_f8f6f4 with fp4 inputs, lane x of group g holds block g of A's row x and of B's column
// x, and those two blocks' scales. (With 8-bit inputs a lane's values are not one block.)
#include "fragment.h"

constexpr int kFp4 = 4;  // The format's number in `cbsz` and `blgp`.

/// The builtin always takes eight registers, of which fp4 uses four.
__device__ Fragment<int, 8> load_block(const int* matrix, int block) {
  Fragment<int, 8> registers = 0;
  registers.lo = load<4>(matrix + 4 * block);
  return registers;
}

extern "C" __global__ __launch_bounds__(256) void mxfp4_gemm_gfx950(const int* a, const int* b, const uint8_t* scale_a,
                                                                    const uint8_t* scale_b, float* d, int n, int k) {
  const int wave = threadIdx.x / 64;
  const int group = threadIdx.x % 64 / 16;
  const int x = threadIdx.x % 16;
  const int row = 32 * blockIdx.y + 16 * (wave / 2);
  const int col = 32 * blockIdx.x + 16 * (wave % 2);
  const int blocks = k / 32;

  Fragment<float, 4> sum = 0;
  for (int first = 0; first < blocks; first += 4) {
    const int a_block = (row + x) * blocks + first + group;
    const int b_block = (col + x) * blocks + first + group;
    sum = __builtin_amdgcn_mfma_scale_f32_16x16x128_f8f6f4(load_block(a, a_block), load_block(b, b_block), sum, kFp4,
                                                           kFp4, /*byte=*/0, scale_a[a_block], /*byte=*/0,
                                                           scale_b[b_block]);
  }
  store_column(d + (row + 4 * group) * n + col + x, n, sum);
}
