// Kernels whose result the code generator or the hardware decides, for gfx942.
#include <hip/hip_runtime.h>

// An f32 fma and a conversion, which round twice.
__global__ void fused(float* y, __bf16 a, __bf16 b, __bf16 c) { *y = __builtin_elementwise_fma(a, b, c); }

// The product is fused into both sums.
__global__ void two_uses(const float* x, float* out) {
  const float product = x[0] * x[1];
  out[0] = product + x[2];
  out[1] = product - x[3];
}

// A wave spins on a flag in LDS that a later wave sets.
__global__ void hand_over(int* y) {
  __shared__ volatile int ready, slot[64];
  if (threadIdx.x == 0) ready = 0;
  __syncthreads();
  if (threadIdx.x < 64) {
    while (ready == 0) asm volatile("s_sleep 0");
    y[threadIdx.x] = slot[threadIdx.x];
  } else {
    slot[threadIdx.x - 64] = 36 + threadIdx.x;
    ready = 1;
  }
}

// cbsz 7 and abid 1 are ignored.
using Two = int __attribute__((ext_vector_type(2)));
using Four = int __attribute__((ext_vector_type(4)));
using Sums = float __attribute__((ext_vector_type(4)));
__global__ void sparse(float* y) {
  constexpr int kOnes = 0x40404040;  // 1.0 in FNUZ E4M3
  y[threadIdx.x] = __builtin_amdgcn_smfmac_f32_16x16x64_fp8_fp8(Two(kOnes), Four(kOnes), Sums{}, 0x4444, 7, 1)[0];
}
