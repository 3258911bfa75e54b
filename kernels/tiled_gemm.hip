// An LDS-tiled, double-buffered WMMA GEMM for gfx120x in wave32, in f16, bf16, fp8 (E4M3) and int8.
// Launch 128 work-items for each 128x128 tile, on a grid of (N / 128, M / 128). K is a positive multiple of 32.
//
// The workgroup copies 32 k of A and B into LDS at a time. Each of its four waves keeps a 64x64 quarter of D in 4x4
// accumulators, so every fragment that it reads from LDS feeds four instructions.
//
// Lane x of half h of a wave passes k = 8h .. 8h + 7 of A's row x and B's column x, and gets D[8h .. 8h + 7][x]. For
// 16-bit inputs the ISA numbers those k differently. A and B agree, so the product is the same, but other k are added
// first: the model's schedule for this kernel is `--k-order 8`.
#include "fragment.h"

constexpr int kTile = 128;
constexpr int kDepth = 32;

// One instruction for each input type.
using Fp8 = uint8_t;
using Words = Fragment<int, 2>;

__device__ Fragment<float, 8> wmma(Fragment<_Float16, 8> a, Fragment<_Float16, 8> b, Fragment<float, 8> c) {
  return __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(a, b, c);
}
__device__ Fragment<float, 8> wmma(Fragment<__bf16, 8> a, Fragment<__bf16, 8> b, Fragment<float, 8> c) {
  using Codes = Fragment<short, 8>;
  return __builtin_amdgcn_wmma_f32_16x16x16_bf16_w32_gfx12(Codes(a), Codes(b), c);
}
__device__ Fragment<float, 8> wmma(Fragment<Fp8, 8> a, Fragment<Fp8, 8> b, Fragment<float, 8> c) {
  return __builtin_amdgcn_wmma_f32_16x16x16_fp8_fp8_w32_gfx12(Words(a), Words(b), c);
}
__device__ Fragment<int, 8> wmma(Fragment<int8_t, 8> a, Fragment<int8_t, 8> b, Fragment<int, 8> c) {
  return __builtin_amdgcn_wmma_i32_16x16x16_iu8_w32_gfx12(/*signed=*/true, Words(a), /*signed=*/true, Words(b), c,
                                                          /*clamp=*/false);
}

/// 32 k of 128 rows in LDS, in runs of 8. A spare run at each row's end spreads a wave's reads over the banks.
template <class T>
using Slab = Fragment<T, 8>[kTile][kDepth / 8 + 1];

/// One work-item's part of a slab, on its way from memory to LDS. Neighbours read neighbouring runs.
template <class T>
struct Transfer {
  Fragment<T, 8> runs[4];

  __device__ void fetch(const T* corner, int k) {
    for (int i = 0; i < 4; ++i) runs[i] = load<8>(corner + (32 * i + threadIdx.x / 4) * k + 8 * (threadIdx.x % 4));
  }
  __device__ void deliver(Slab<T>& slab) const {
    for (int i = 0; i < 4; ++i) slab[32 * i + threadIdx.x / 4][threadIdx.x % 4] = runs[i];
  }
};

template <class T, class Sum>
__device__ __forceinline__ void tiled_gemm(const T* a, const T* b, Sum* d, int n, int k) {
  __shared__ Slab<T> a_slabs[2], b_slabs[2];

  const int wave = threadIdx.x / 32;
  const int half = threadIdx.x % 32 / 16;
  const int x = threadIdx.x % 16;
  const int row = 64 * (wave / 2);  // Within the workgroup's tile.
  const int col = 64 * (wave % 2);
  a += kTile * blockIdx.y * k;
  b += kTile * blockIdx.x * k;
  d += kTile * (blockIdx.y * n + blockIdx.x);

  Transfer<T> next_a, next_b;
  next_a.fetch(a, k);
  next_b.fetch(b, k);
  next_a.deliver(a_slabs[0]);
  next_b.deliver(b_slabs[0]);
  __syncthreads();  // A wave reads rows that other waves delivered.

  Fragment<Sum, 8> sums[4][4] = {};
  for (int k0 = kDepth, current = 0;; k0 += kDepth, current ^= 1) {
    // The next slabs travel while the matrix cores work on the current ones.
    if (k0 < k) {
      next_a.fetch(a + k0, k);
      next_b.fetch(b + k0, k);
    }

#pragma unroll
    for (int step = 0; step < kDepth / 16; ++step) {
      Fragment<T, 8> a_values[4], b_values[4];
      for (int i = 0; i < 4; ++i) {
        a_values[i] = a_slabs[current][row + 16 * i + x][2 * step + half];
        b_values[i] = b_slabs[current][col + 16 * i + x][2 * step + half];
      }
      for (int i = 0; i < 4; ++i) {
        for (int j = 0; j < 4; ++j) sums[i][j] = wmma(a_values[i], b_values[j], sums[i][j]);
      }
    }
    if (k0 >= k) break;

    // With two buffers one barrier does both jobs: the next slabs are complete before any wave reads them, and all
    // waves have finished with the current ones before the next round overwrites them.
    next_a.deliver(a_slabs[current ^ 1]);
    next_b.deliver(b_slabs[current ^ 1]);
    __syncthreads();
  }

#pragma unroll
  for (int i = 0; i < 4; ++i) {
    for (int j = 0; j < 4; ++j) store_column(d + (row + 16 * i + 8 * half) * n + col + 16 * j + x, n, sums[i][j]);
  }
}

extern "C" {

__global__ __launch_bounds__(128) void tiled_gemm_f16(const _Float16* a, const _Float16* b, float* d, int n, int k) {
  tiled_gemm(a, b, d, n, k);
}
__global__ __launch_bounds__(128) void tiled_gemm_bf16(const __bf16* a, const __bf16* b, float* d, int n, int k) {
  tiled_gemm(a, b, d, n, k);
}
__global__ __launch_bounds__(128) void tiled_gemm_fp8(const Fp8* a, const Fp8* b, float* d, int n, int k) {
  tiled_gemm(a, b, d, n, k);
}
__global__ __launch_bounds__(128) void tiled_gemm_i8(const int8_t* a, const int8_t* b, int* d, int n, int k) {
  tiled_gemm(a, b, d, n, k);
}
}
