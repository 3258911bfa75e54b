// Workgroups of 64 that share global memory, rightly and wrongly. `in` has 64 numbers for each.
#include <hip/hip_runtime.h>

#define KERNEL(name) extern "C" __global__ void name(const int* in, int* out, int* flags)
#define T threadIdx.x
#define OWN in[64 * blockIdx.x + T]

__device__ int acquire(int* flag) { return __hip_atomic_load(flag, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_AGENT); }
__device__ void release(int* flag, int value) {
  __hip_atomic_store(flag, value, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_AGENT);
}

KERNEL(plain_split_k) { out[T] += OWN; }
KERNEL(atomic_split_k) { atomicAdd(&out[T], OWN); }

KERNEL(zeroing_against_adds) {
  if (blockIdx.x == gridDim.x - 1) out[T] = 0;
  atomicAdd(&out[T], OWN);
}

KERNEL(different_values) { out[T] = OWN; }
KERNEL(same_values) { out[T] = in[T]; }
KERNEL(reads_a_neighbour) { out[blockIdx.x] = out[blockIdx.x + 1] + 1; }
KERNEL(in_place) {
  if (T < 8) out[8 * blockIdx.x + T] += 1;
}
KERNEL(adjacent_bytes) {
  if (T < 32) reinterpret_cast<char*>(out)[8 * T + blockIdx.x] = 1;
}

// As in stream-K, the tile's owner collects the partial sums of later workgroups.
KERNEL(owner_collects) {
  int* const partial = flags + 64;
  if (blockIdx.x != 0) {
    partial[64 * blockIdx.x + T] = OWN;
    __threadfence();
    __syncthreads();
    if (T == 0) release(&flags[blockIdx.x], 1);
    return;
  }
  int sum = OWN;
  for (int group = 1; group < gridDim.x; ++group) {
    while (acquire(&flags[group]) == 0) {
    }
    sum += partial[64 * group + T];
  }
  out[T] = sum;
}

KERNEL(volatile_flags) {
  volatile int* const ready = flags;
  while (blockIdx.x != 0 && ready[blockIdx.x - 1] == 0) {
  }
  __threadfence();
  out[T] += OWN;
  __threadfence();
  __syncthreads();
  if (T == 0) ready[blockIdx.x] = 1;
}

// Each adds to the partial sums once the one before it has published them.
KERNEL(chain_of_flags) {
  while (blockIdx.x != 0 && acquire(&flags[blockIdx.x - 1]) == 0) {
  }
  out[T] += OWN;
  __threadfence();
  __syncthreads();
  if (T == 0) release(&flags[blockIdx.x], 1);
}

KERNEL(last_one_reduces) {
  __shared__ bool is_last;
  int* const partial = flags + 64;
  partial[64 * blockIdx.x + T] = OWN;
  __threadfence();
  __syncthreads();
  if (T == 0) is_last = atomicAdd(flags, 1) == gridDim.x - 1;
  __syncthreads();
  if (!is_last) return;
  __threadfence();
  for (int group = 0; group < gridDim.x; ++group) out[T] += partial[64 * group + T];
}

KERNEL(lock) {
  while (T == 0 && atomicCAS(flags, 0, 1) != 0) {
  }
  __syncthreads();
  __threadfence();
  out[T] += OWN;
  __threadfence();
  __syncthreads();
  if (T == 0) atomicExch(flags, 0);
}

// The first guess is a plain load, as in the CUDA programming guide's atomicAdd.
KERNEL(compare_and_swap) {
  int seen = out[T];
  for (int assumed = ~seen; assumed != seen;) {
    assumed = seen;
    seen = atomicCAS(&out[T], assumed, assumed + OWN);
  }
}

// The first workgroup needs what the last one writes.
KERNEL(grid_barrier) {
  int* const partial = flags + 64;
  partial[64 * blockIdx.x + T] = OWN;
  __threadfence();
  __syncthreads();
  if (T == 0) atomicAdd(flags, 1);
  while (acquire(flags) != gridDim.x) {
  }
  if (blockIdx.x != 0) return;
  for (int group = 0; group < gridDim.x; ++group) out[T] += partial[64 * group + T];
}
