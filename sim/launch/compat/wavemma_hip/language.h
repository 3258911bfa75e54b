// What every HIP source file gets without asking: the keywords, a work-item's ids, barriers and printf.
// It includes nothing of the C++ library, so a file that needs no more compiles in a tenth of a second.
#pragma once
#pragma clang system_header

// One run of hipcc may also compile C and plain C++.
#ifdef __HIP__
#include <hip/hip_common.h>

#ifndef __AMDGCN_WAVEFRONT_SIZE__
#if defined(__HIP_DEVICE_COMPILE__) && !defined(__GFX9__)
#define __AMDGCN_WAVEFRONT_SIZE__ 32
#else
#define __AMDGCN_WAVEFRONT_SIZE__ 64
#endif
#endif
#ifndef __AMDGCN_WAVEFRONT_SIZE
#define __AMDGCN_WAVEFRONT_SIZE __AMDGCN_WAVEFRONT_SIZE__
#endif

#define __launch_bounds__(items, ...) \
  __attribute__((amdgpu_flat_work_group_size(1, items) __VA_OPT__(, amdgpu_waves_per_eu(__VA_ARGS__))))
#define HIP_DYNAMIC_SHARED(type, name) extern __shared__ type name[];

// clang's <new> names these two.
extern "C" __device__ void* malloc(size_t bytes);
extern "C" __device__ void free(void* memory);
/// clang turns a call into hostcalls. It is declared before <cstdio> is, so that std::printf has it too.
extern "C" __device__ int printf(const char* format, ...);

namespace wavemma_hip {

enum class Id { kThreadIdx, kBlockIdx, kBlockDim, kGridDim };

template <Id kId>
struct Coordinates {
#define WAVEMMA_AXIS(axis)                                                                 \
  static WAVEMMA_DEVICE uint32_t get_##axis() {                                            \
    if (kId == Id::kThreadIdx) return __builtin_amdgcn_workitem_id_##axis();               \
    if (kId == Id::kBlockIdx) return __builtin_amdgcn_workgroup_id_##axis();               \
    if (kId == Id::kBlockDim) return __builtin_amdgcn_workgroup_size_##axis();             \
    return __builtin_amdgcn_grid_size_##axis() / __builtin_amdgcn_workgroup_size_##axis(); \
  }                                                                                        \
  __declspec(property(get = get_##axis)) uint32_t axis
  WAVEMMA_AXIS(x);
  WAVEMMA_AXIS(y);
  WAVEMMA_AXIS(z);
#undef WAVEMMA_AXIS

  /// To dim3 or uint3.
  template <class Triple, char (*)[sizeof(Triple) == sizeof(dim3) ? 1 : -1] = nullptr>
  WAVEMMA_DEVICE operator Triple() const {
    return {x, y, z};
  }
};

}  // namespace wavemma_hip

static constexpr __device__ wavemma_hip::Coordinates<wavemma_hip::Id::kThreadIdx> threadIdx;
static constexpr __device__ wavemma_hip::Coordinates<wavemma_hip::Id::kBlockIdx> blockIdx;
static constexpr __device__ wavemma_hip::Coordinates<wavemma_hip::Id::kBlockDim> blockDim;
static constexpr __device__ wavemma_hip::Coordinates<wavemma_hip::Id::kGridDim> gridDim;
static constexpr int warpSize = __AMDGCN_WAVEFRONT_SIZE__;

WAVEMMA_DEVICE unsigned __lane_id() {
  const unsigned low = __builtin_amdgcn_mbcnt_lo(~0U, 0);
  return warpSize == 32 ? low : __builtin_amdgcn_mbcnt_hi(~0U, low);
}

WAVEMMA_DEVICE void __threadfence_block() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup"); }
WAVEMMA_DEVICE void __threadfence() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent"); }
WAVEMMA_DEVICE void __threadfence_system() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, ""); }

WAVEMMA_DEVICE void __syncthreads() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

WAVEMMA_DEVICE void __syncwarp(unsigned long long /*mask*/ = ~0ULL) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}
#endif
