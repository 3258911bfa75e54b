// What the built-in headers must have, and the bits that those of ROCm 6.3 give.
#include <hip/hip_bfloat16.h>
#include <hip/hip_ext.h>
#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>

__global__ void differences(float* y, float x, float w) {
  // ROCm's hip_bfloat16 rounds by integer arithmetic, so nothing is fused: 152.96 becomes 153, and 495 ties to even.
  y[0] = static_cast<float>(hip_bfloat16(x) * hip_bfloat16(w) + hip_bfloat16(x));
  y[1] = __half2int_rn(__float2half(2 * w));                        // ROCm 6.3 truncates, despite the name.
  y[2] = __hne(__float2half(__builtin_nanf("")), __float2half(x));  // There it is C's !=.
}

std::array<int, 2> sizes;  // ROCm's hip_runtime.h brings in <array>.
void* end_of_parameters = HIP_LAUNCH_PARAM_END;
__global__ void gaps(float* y) {
  const __half2 p = __floats2half2_rn(1, 2), q = __floats2half2_rn(3, 4);
  y[threadIdx.x] =
      __low2float(__lows2half2(p, q)) + __high2float(__highs2half2(p, q)) + __syncthreads_count(threadIdx.x & 1);
}

__global__ void iota(int* y) { y[threadIdx.x] = threadIdx.x; }

__global__ void guarded(int* y, int n) {
  if (n < 0 && threadIdx.x == 0) printf("bad n: %d\n", n);
  y[threadIdx.x] = n;
}
