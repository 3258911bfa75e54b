// Kernels for compat_test.cpp, in a program of the kind that users have.
#include <iostream>
#include <vector>
// A standard header may come first.
#include <hip/amd_detail/amd_hip_bf16.h>
#include <hip/hip_bfloat16.h>
#include <hip/hip_cooperative_groups.h>
#include <hip/hip_ext.h>
#include <hip/hip_ext_ocp.h>
#include <hip/hip_fp16.h>
#include <hip/hip_fp4.h>
#include <hip/hip_fp6.h>
#include <hip/hip_fp8.h>
#include <hip/hip_runtime.h>

static_assert(sizeof(float3) == 12 && alignof(float4) == 16 && alignof(uchar2) == 2 && alignof(half2) == 4);

template <class T, class Bits>
__device__ void round_trip(float value, uint32_t& code, float& back) {
  const T narrow(value);
  code = __builtin_bit_cast(Bits, narrow);
  back = narrow;
}

extern "C" __global__ void convert(int type, const float* values, uint32_t* codes, float* back) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (type == 0) round_trip<half, uint16_t>(values[i], codes[i], back[i]);
  if (type == 1) round_trip<__hip_bfloat16, uint16_t>(values[i], codes[i], back[i]);
  if (type == 2) round_trip<hip_bfloat16, uint16_t>(values[i], codes[i], back[i]);
  if (type == 3) round_trip<__hip_fp8_e4m3, uint8_t>(values[i], codes[i], back[i]);
  if (type == 4) round_trip<__hip_fp8_e5m2, uint8_t>(values[i], codes[i], back[i]);
  if (type == 5) round_trip<__hip_fp8_e4m3_fnuz, uint8_t>(values[i], codes[i], back[i]);
  if (type == 6) round_trip<__hip_fp8_e5m2_fnuz, uint8_t>(values[i], codes[i], back[i]);
  if (type == 7) round_trip<__hip_fp4_e2m1, uint8_t>(values[i], codes[i], back[i]);
  if (type == 8) round_trip<__hip_fp6_e2m3, uint8_t>(values[i], codes[i], back[i]);
  if (type == 9) round_trip<__hip_fp6_e3m2, uint8_t>(values[i], codes[i], back[i]);
}

/// `x` holds 342, 0.447265625, NaN and infinity, so that the compiler cannot work the results out.
extern "C" __global__ void surprises(const float* x, float* out) {
  const half nan = x[2];
  const __hip_bfloat162 pair(x[1], x[1]);
  for (const float y :
       {float(hip_bfloat16(x[0]) * hip_bfloat16(x[1]) + hip_bfloat16(x[0])),
        float(__hip_bfloat16(x[0]) * __hip_bfloat16(x[1]) + __hip_bfloat16(x[0])), float(__half2int_rn(2 * x[1])),
        float(__hne(nan, x[0])), float(nan <= half(x[0])), __low2float(__hisnan2(half2(nan, nan))),
        __high2float(__hgt2(pair, pair)), float(__hip_fp8_e4m3(x[3]).__x), float(__hip_fp8_e4m3_fnuz(x[3]).__x),
        float(__hip_fp8x2_e4m3_fnuz(float2(x[0], 0)).__x)}) {
    *out++ = y;
  }
}

extern "C" __global__ void directed(const long long* integers, const float* floats, float* out) {
  const long long n = integers[threadIdx.x];
  const float x = floats[threadIdx.x];
  out += 6 * threadIdx.x;
  for (const float y : {__ll2float_rd(n), __ll2float_ru(n), __ll2float_rz(n), float(__float2half_rd(x)),
                        float(__float2half_ru(x)), float(__float2half_rz(x))}) {
    *out++ = y;
  }
}

extern "C" __global__ void groups(int* out) {
  namespace cg = cooperative_groups;
  const cg::thread_block block = cg::this_thread_block();
  const int i = block.thread_rank();
  out += 8 * i;
  const auto tile = cg::tiled_partition<8>(block);
  out[0] = tile.shfl_down(i, 1);
  out[1] = tile.meta_group_rank();
  out[2] = tile.ballot(i % 4 == 1);
  out[3] = __reduce_add_sync(~0ULL, i);
  out[4] = __popcll(__match_any(i % 4));
  const cg::coalesced_group same_parity = cg::binary_partition(tile, i % 2);
  out[5] = same_parity.shfl(i, 1);
  out[6] = cg::tiled_partition(same_parity, 2).shfl_up(i, 1);
  out[7] = cg::this_grid().size();
}

__global__ void complain(int n) {
  if (n < 0) printf("bad n: %d\n", n);
  assert(n != 0);
}

extern "C" __global__ void across_lanes(int4* shuffled, int* totals) {
  const int i = threadIdx.x;
  shuffled[i] = make_int4(__shfl(i, 3, 8), __shfl_up(i, 2, 16), __shfl_down(double(i), 2), __shfl_xor(half(i), 5));
  const int thirds = __syncthreads_count(i % 3 == 0);
  const int odd_lanes = __popcll(__ballot(i % 2));
  atomicAdd(&totals[0], odd_lanes);
  atomicMax(&totals[1], thirds);
  atomicAdd(&totals[2], __any(i == 0) + 1000 * __all(i >= warpSize));
  atomicCAS(&totals[3], 0, gridDim.x + blockDim.x);
}

extern "C" __global__ void maths(const float* values, float* results) {
  const float x = values[threadIdx.x];
  const half2 pair = __hfma2(__floats2half2_rn(3, 5), __float2half2_rn(2), make_half2(1, -1)) * make_half2(2, 4);
  const float4 quad = make_float4(1, 2, 3, 4) * x + float4(1);
  float* out = results + 9 * threadIdx.x;
  for (const float y : {tanhf(x), erff(x), sinf(x), std::cos(x), powf(x, 3.F), expm1f(x), rsqrtf(fabsf(x)),
                        __low2float(pair) + pair.y, quad.w}) {
    *out++ = y;
  }
}

__global__ void idioms(volatile half* slots, half* values, uint3* ids) {
  values[0] = 0;
  values[1] = values[2] = slots[0] + 1.F;
  slots[1] = values[3];
  ids[0] = threadIdx;
  const dim3 block = blockDim;
  ids[1].x = min(block.x, 7);
}

template <int kFactor>
__global__ void scale(float* values) {
  values[threadIdx.x] *= kFactor;
}

int main() {
  std::vector<float> host(64);
  float* device = nullptr;
  if (const hipError_t error = hipMalloc<float>(&device, 256); error != hipSuccess)
    std::cerr << hipGetErrorString(error);
  hipMemcpy(device, host.data(), 256, hipMemcpyHostToDevice);
  scale<2><<<1, dim3(64)>>>(device);
  hipLaunchKernelGGL(HIP_KERNEL_NAME(scale<3>), 1, 64, 0, 0, device);
  hipExtLaunchKernelGGL(scale<4>, 1, 64, 0, nullptr, nullptr, nullptr, 0, device);
  return hipDeviceSynchronize();
}
