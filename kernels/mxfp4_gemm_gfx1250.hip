// An MXFP4 GEMM for gfx1250, a 32x32 tile of D for each wave. The buffers are those of mxfp4_gemm_gfx950.hip.
// Launch 128 work-items for each 64x64 tile, on a grid of (N / 64, M / 64). K is a multiple of 128.
//
// In v_wmma_scale_f32_16x16x128_f8f6f4 with fp4 inputs, lane x of half h holds blocks h and h + 2 of A's row x and of
// B's column x. A row's four scales are the bytes of one register of one lane, so an instruction reads the scales of
// only half the wave, and a modifier says which. One register thus serves 32 rows, and two instructions.
#include "fragment.h"

constexpr int kFp4 = 4;   // MATRIX_FMT_FP4
constexpr int kE8m0 = 0;  // MATRIX_SCALE_FMT_E8

/// A block and the next but one. The builtin always takes 16 registers, of which fp4 uses eight.
__device__ Fragment<int, 16> load_blocks(const int* matrix, int block) {
  Fragment<int, 16> registers = 0;
  registers.s0123 = load<4>(matrix + 4 * block);
  registers.s4567 = load<4>(matrix + 4 * (block + 2));
  return registers;
}

/// The halves of the wave that hold the scales must be constants.
template <int kHalfA, int kHalfB>
__device__ void multiply(Fragment<float, 8>& sum, Fragment<int, 16> a, int scales_a, Fragment<int, 16> b,
                         int scales_b) {
  sum = __builtin_amdgcn_wmma_scale_f32_16x16x128_f8f6f4(kFp4, a, kFp4, b, /*modify_c=*/0, sum, kHalfA, kE8m0, scales_a,
                                                         kHalfB, kE8m0, scales_b, /*reuse_a=*/false, /*reuse_b=*/false);
}

extern "C" __global__ __launch_bounds__(128) void mxfp4_gemm_gfx1250(const int* a, const int* b, const int* scale_a,
                                                                     const int* scale_b, float* d, int n, int k) {
  const int wave = threadIdx.x / 32;
  const int lane = threadIdx.x % 32;
  const int half = lane / 16;
  const int x = lane % 16;
  const int row = 64 * blockIdx.y + 32 * (wave / 2);
  const int col = 64 * blockIdx.x + 32 * (wave % 2);
  const int blocks = k / 32;

  Fragment<float, 8> sums[2][2] = {};
  for (int first = 0; first < blocks; first += 4) {
    const int scales_a = scale_a[((row + lane) * blocks + first) / 4];
    const int scales_b = scale_b[((col + lane) * blocks + first) / 4];
    Fragment<int, 16> a_values[2], b_values[2];
    for (int i = 0; i < 2; ++i) {
      a_values[i] = load_blocks(a, (row + 16 * i + x) * blocks + first + half);
      b_values[i] = load_blocks(b, (col + 16 * i + x) * blocks + first + half);
    }
    multiply<0, 0>(sums[0][0], a_values[0], scales_a, b_values[0], scales_b);
    multiply<0, 1>(sums[0][1], a_values[0], scales_a, b_values[1], scales_b);
    multiply<1, 0>(sums[1][0], a_values[1], scales_a, b_values[0], scales_b);
    multiply<1, 1>(sums[1][1], a_values[1], scales_a, b_values[1], scales_b);
  }
  for (int i = 0; i < 2; ++i) {
    for (int j = 0; j < 2; ++j) store_column(d + (row + 16 * i + 8 * half) * n + col + 16 * j + x, n, sums[i][j]);
  }
}
