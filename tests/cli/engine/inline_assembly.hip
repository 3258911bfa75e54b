// Inline assembly as hand-tuned kernels have it, for gfx942 and gfx950.
#include <hip/hip_runtime.h>

// EXEC is narrowed round a store.
__global__ void odd_lanes_store(int* y) {
  const uint64_t all = __builtin_amdgcn_read_exec();
  asm volatile("v_cmpx_ne_u32 vcc, 0, %2\n\tglobal_store_dword %0, %1, off\n\ts_mov_b64 exec, %3"
               :
               : "v"(y + threadIdx.x), "v"(5), "v"(threadIdx.x & 1), "s"(all)
               : "memory", "vcc");
}

// An immediate operand is the offset.
__global__ void through_lds(int* y) {
  __shared__ int table[128];
  table[threadIdx.x] = threadIdx.x;
  table[64 + threadIdx.x] = 64 + threadIdx.x;
  __syncthreads();
  const unsigned address = (unsigned)(uintptr_t)&table[threadIdx.x];
  int value;
  asm volatile("ds_read_b32 %0, %1 offset:%2\n\ts_waitcnt lgkmcnt(0)"
               : "=v"(value)
               : "v"(address), "i"(256)
               : "memory");
  asm volatile("global_store_dword %0, %1, off" : : "v"(y + threadIdx.x), "v"(value) : "memory");
}

// Registers that are named by number live from one statement to the next.
__global__ void pinned(float* y) {
  float d;
  asm volatile("v_mov_b32 v40, 1.0\n\ts_nop 4" ::: "v40");
  asm volatile("v_mfma_f32_16x16x4_f32 a[0:3], v40, v40, 0\n\ts_nop 15" ::: "a0", "a1", "a2", "a3");
  asm volatile("v_accvgpr_read_b32 %0, a0" : "=v"(d));
  y[threadIdx.x] = d;
}

// A missing source reads 0.
__global__ void add_left_neighbour(float* y) {
  const float mine = threadIdx.x;
  float sum;
  asm volatile("s_nop 1\n\tv_add_f32 %0, %1, %1 row_shr:1 bound_ctrl:0" : "=v"(sum) : "v"(mine));
  y[threadIdx.x] = sum;
}

using Four = float __attribute__((ext_vector_type(4)));
#define MFMA "v_mfma_f32_16x16x4_f32 %0, %1, %1, %0\n\t"
// 0: VGPRs. 1: an accumulator in AGPRs. 2: after an s_nop. 3: two in one statement.
template <int kForm>
__global__ void forms(float* y) {
  Four d{};
  if (kForm == 0) asm volatile(MFMA : "+v"(d) : "v"(1.0f));
  if (kForm == 1) asm volatile(MFMA : "+a"(d) : "v"(1.0f));
  if (kForm == 2) asm volatile("s_nop 1\n\t" MFMA : "+v"(d) : "v"(1.0f));
  if (kForm == 3) asm volatile(MFMA MFMA : "+v"(d) : "v"(1.0f));
  asm volatile("s_nop 15" : "+v"(d));
  y[threadIdx.x] = d.x;
}
template __global__ void forms<0>(float*);
template __global__ void forms<1>(float*);
template __global__ void forms<2>(float*);
template __global__ void forms<3>(float*);

#if defined(__gfx950__)
using Pair = float __attribute__((ext_vector_type(2)));
__global__ void arithmetic(float* y) {
  const float i = threadIdx.x;
  Pair product;
  float largest, packed;
  asm("v_pk_mul_f32 %0, %1, %2" : "=v"(product) : "v"(Pair{i, 1}), "v"(Pair{2, 3}));
  asm("v_max3_f32 %0, %1, %2, 1.0" : "=v"(largest) : "v"(i), "v"(7.0f));
  asm("v_cvt_pk_bf16_f32 %0, %1, %2" : "=v"(packed) : "v"(0.0f), "v"(1.0f));
  y += 4 * threadIdx.x;
  y[0] = product.x, y[1] = product.y, y[2] = largest, y[3] = packed;
}
#endif
