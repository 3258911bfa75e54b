// What real kernels contain. test_launch_compiled_kernels.py states each result.
#include <hip/hip_runtime.h>

#define KERNEL extern "C" __global__ void
using LdsInt = __attribute__((address_space(3))) int;

KERNEL ids(int* out) {
  const int item = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  const int group = blockIdx.y * gridDim.x + blockIdx.x;
  out[group * 12 + item] = 1000 * blockIdx.y + 100 * blockIdx.x + 10 * threadIdx.z + threadIdx.x;
}

KERNEL lds_addresses(int* out) {
  __shared__ int fixed[64];
  extern __shared__ int dynamic[];
  fixed[threadIdx.x] = threadIdx.x;
  dynamic[threadIdx.x] = 100;
  __syncthreads();
  volatile unsigned address = (unsigned)(size_t)(LdsInt*)fixed + 4 * (63 - threadIdx.x);
  out[threadIdx.x] = *(LdsInt*)(size_t)address + dynamic[0];
}

KERNEL flat_pointers(int* out, int n) {
  __shared__ int shared[64];
  int own[8];
  for (int i = 0; i < n; ++i) own[i] = i * i;
  shared[threadIdx.x] = -1;
  struct {
    LdsInt* narrow;
    int* volatile wide[2];
  } pointers{(LdsInt*)shared, {&own[threadIdx.x % n], &shared[threadIdx.x]}};
  out[threadIdx.x] = *pointers.wide[threadIdx.x / 32] + pointers.narrow[threadIdx.x];
}

struct Parameters {
  short add;
  int* out;
  float scale;
};
KERNEL by_value(Parameters p) { p.out[threadIdx.x] = threadIdx.x * p.scale + p.add; }

KERNEL lockstep(int* out) {
  __shared__ volatile int cell[64];
  const int i = threadIdx.x;
  cell[i] = i;
  for (int step = 1; step < 64; step *= 2) {
    if (i >= step) cell[i] = cell[i] + cell[i - step];
  }
  out[i] = cell[63 - i];
}

KERNEL reconverge(int* out) {
  int seen = 0;
  for (int round = 0; round < threadIdx.x % 4; ++round) seen += __builtin_popcountll(__builtin_amdgcn_ballot_w64(true));
  out[threadIdx.x] = 1000 * __builtin_popcountll(__builtin_amdgcn_ballot_w64(true)) + seen;
}

KERNEL assembly_barrier(int* out) {
  __shared__ int cell[128];
  int value = threadIdx.x;
  asm volatile("" : "+v"(value));
  cell[threadIdx.x] = value;
  asm volatile("s_waitcnt lgkmcnt(0)\n s_barrier" ::: "memory");
  out[threadIdx.x] = cell[127 - threadIdx.x];
}

KERNEL direct_to_lds(int* in, int* out) {
  __shared__ int cell[64];
  __builtin_amdgcn_global_load_lds((__attribute__((address_space(1))) int*)&in[63 - threadIdx.x], (LdsInt*)cell, 4, 0,
                                   0);
  __syncthreads();
  out[threadIdx.x] = cell[threadIdx.x];
}

KERNEL narrow(const float* in, __bf16* brain, _Float16* half) {
  brain[threadIdx.x] = in[threadIdx.x];
  half[threadIdx.x] = (_Float16)in[threadIdx.x] / (_Float16)3;
}

KERNEL sum(const float* in, float* total) { atomicAdd(total, in[blockIdx.x * 64 + threadIdx.x]); }

KERNEL multiply_add(float* out, float a, float c) { *out = a * a + c; }

template <int kValue>
__global__ void instance(int* out) {
  *out = kValue;
}
template __global__ void instance<1>(int*);
template __global__ void instance<VALUE>(int*);
