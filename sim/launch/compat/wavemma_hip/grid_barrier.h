// The barrier of a cooperative launch, as a counter in memory. Older device libraries have only one of
// `ds_gws_barrier`, which the newer targets lack.
#pragma once

#include <wavemma_hip/language.h>

extern "C" __constant__ const int __oclc_ABI_version;

namespace wavemma_hip {

/// What the hidden argument `multigrid_sync_arg` points to.
struct CooperativeGrid {
  uint64_t of_several_grids[4];
  uint32_t barrier;  ///< Arrivals in the low half, and rounds in the high.
  uint32_t unused;
  uint32_t workgroups;
};

/// Null if the launch is not cooperative.
WAVEMMA_DEVICE CooperativeGrid* cooperative_grid() {
  return ((CooperativeGrid* const*)__builtin_amdgcn_implicitarg_ptr())[__oclc_ABI_version < 500 ? 6 : 11];
}

WAVEMMA_DEVICE void grid_barrier() {
  __threadfence();
  __syncthreads();
  if (threadIdx.x == 0 && threadIdx.y == 0 && threadIdx.z == 0) {
    CooperativeGrid& grid = *cooperative_grid();
    const auto add = [&](uint32_t amount) {
      return __hip_atomic_fetch_add(&grid.barrier, amount, __ATOMIC_ACQ_REL, __HIP_MEMORY_SCOPE_AGENT);
    };
    const uint32_t before = add(1);
    if ((before & 0xffff) + 1 == grid.workgroups) add(0x10000 - grid.workgroups);
    while (__hip_atomic_load(&grid.barrier, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_AGENT) >> 16 == before >> 16)
      __builtin_amdgcn_s_sleep(1);
  }
  __syncthreads();
  __threadfence();
}

}  // namespace wavemma_hip
