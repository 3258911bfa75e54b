// A kernel for each finding. The line that is to be reported names its kernel.
#include <hip/hip_runtime.h>

#define KERNEL extern "C" __global__ void
using Half16 = _Float16 __attribute__((ext_vector_type(16)));
using Float8 = float __attribute__((ext_vector_type(8)));
extern __shared__ float cell[];

KERNEL past_buffer(float* out, int one) {
  out[threadIdx.x + one] = 1;  // past_buffer
}

KERNEL past_lds(float* out, int one) {
  cell[threadIdx.x + one] = 1;  // past_lds
}

KERNEL past_scratch(float* out, int one) {
  volatile float own[4];
  own[threadIdx.x / 63 * 64 * one] = 1;  // past_scratch
}

KERNEL partial_barrier(float* out, int one) {
  if (threadIdx.x < 5) __syncthreads();  // partial_barrier
  out[threadIdx.x] = 1;
}

KERNEL partial_matrix(float* out, int one) {
  if (threadIdx.x >= 7) return;
  out[threadIdx.x] = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(Half16{}, Half16{}, Float8{})[0];  // partial_matrix
}

KERNEL unequal_copies(float* out, int one) {
  const Half16 a = (_Float16)threadIdx.x;
  out[threadIdx.x] = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(a, a, Float8{})[0];  // unequal_copies
}

KERNEL race(float* out, int one) {
  cell[threadIdx.x] = 1;  // race
  out[threadIdx.x] = cell[32];
}

KERNEL unwritten_lds(float* out, int one) {
  out[threadIdx.x] = cell[threadIdx.x];  // unwritten_lds
}

KERNEL half_written(float* out, int one) { out[threadIdx.x / 2] = 1; }

KERNEL trap(float* out, int one) {
  if (threadIdx.x == 35) __builtin_trap();  // trap
}

KERNEL endless(volatile float* out, int one) {
  while (*out == 0) {
  }
}
