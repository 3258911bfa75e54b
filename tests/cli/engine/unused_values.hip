// Reads and writes whose harm depends on the values. `one` is 1.
#include <hip/hip_runtime.h>

#define KERNEL(name) extern "C" __global__ void name(float* out, int one)
#define T threadIdx.x
using Four = float __attribute__((ext_vector_type(4)));

/// The value is loaded, whatever the compiler knows of its use.
template <class Value>
__device__ Value loaded(Value value) {
  asm volatile("" : "+v"(value));
  return value;
}

KERNEL(adds_to_output) { out[T] += 1; }
KERNEL(sets_then_adds) {
  out[T] = 0;
  __syncthreads();
  out[T] += 1;
}
KERNEL(hoisted_read_of_output) {
  const float old = loaded(out[T]);
  out[T] = one ? 1 : old;
}

KERNEL(lanes_disagree) {
  __shared__ float cell;
  cell = T;
  __syncthreads();
  out[T] = cell;
}
KERNEL(lanes_agree) {
  __shared__ float cell;
  cell = one;
  __syncthreads();
  out[T] = cell;
}

template <int kItem>
__device__ void read_widely(float* out, int one) {
  __shared__ Four cells[64];
  reinterpret_cast<volatile float*>(&cells[T])[0] = one;
  __syncthreads();
  out[T] = loaded(cells[63 - T])[kItem];
}
KERNEL(uses_padding) { read_widely<3>(out, one); }
KERNEL(ignores_padding) { read_widely<0>(out, one); }

extern "C" __global__ void copy(const float* in, float* out) { out[T] = in[T]; }
