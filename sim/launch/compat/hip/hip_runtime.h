// A stand-in for ROCm's header. A plain C++ compiler gets the host's API and the vector types.
#pragma once

#include <assert.h>
#include <hip/hip_runtime_api.h>
#include <hip/hip_vector_types.h>
#include <hip/library_types.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// ROCm's header brings these along, and programs rely on it.
#include <algorithm>
#include <array>
#include <cfloat>
#include <climits>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <iosfwd>
#include <limits>
#include <tuple>
#include <utility>

#ifdef __HIP__
#include <wavemma_hip/atomics.h>
#include <wavemma_hip/c_library.h>
#include <wavemma_hip/conversions.h>
#include <wavemma_hip/integers.h>
#include <wavemma_hip/language.h>
#include <wavemma_hip/maths.h>
#include <wavemma_hip/shuffles.h>
#include <wavemma_hip/votes.h>
#endif

// It brings these too, but they take longer to parse than all the rest.
#ifdef WAVEMMA_HIP_SLOW_HEADERS
#include <complex>
#include <thread>
#endif

#define HIP_KERNEL_NAME(...) __VA_ARGS__
// Two steps, so that the commas of HIP_KERNEL_NAME stay inside parentheses, and a macro may stand for several
// arguments.
#define hipLaunchKernelGGL(kernel, ...) WAVEMMA_LAUNCH((kernel), __VA_ARGS__)
#define WAVEMMA_LAUNCH(kernel, grid, block, lds, stream, ...) kernel<<<(grid), (block), (lds), (stream)>>>(__VA_ARGS__)

#define hipThreadIdx_x threadIdx.x
#define hipThreadIdx_y threadIdx.y
#define hipThreadIdx_z threadIdx.z
#define hipBlockIdx_x blockIdx.x
#define hipBlockIdx_y blockIdx.y
#define hipBlockIdx_z blockIdx.z
#define hipBlockDim_x blockDim.x
#define hipBlockDim_y blockDim.y
#define hipBlockDim_z blockDim.z
#define hipGridDim_x gridDim.x
#define hipGridDim_y gridDim.y
#define hipGridDim_z gridDim.z

#ifdef __HIP_DEVICE_COMPILE__
#define WAVEMMA_ON_DEVICE 1
#else
#define WAVEMMA_ON_DEVICE 0
#endif
#define __HIP_ARCH_HAS_GLOBAL_INT32_ATOMICS__ WAVEMMA_ON_DEVICE
#define __HIP_ARCH_HAS_GLOBAL_INT64_ATOMICS__ WAVEMMA_ON_DEVICE
#define __HIP_ARCH_HAS_GLOBAL_FLOAT_ATOMIC_EXCH__ WAVEMMA_ON_DEVICE
#define __HIP_ARCH_HAS_SHARED_INT32_ATOMICS__ WAVEMMA_ON_DEVICE
#define __HIP_ARCH_HAS_SHARED_INT64_ATOMICS__ WAVEMMA_ON_DEVICE
#define __HIP_ARCH_HAS_SHARED_FLOAT_ATOMIC_EXCH__ WAVEMMA_ON_DEVICE
#define __HIP_ARCH_HAS_FLOAT_ATOMIC_ADD__ WAVEMMA_ON_DEVICE
#define __HIP_ARCH_HAS_DOUBLES__ WAVEMMA_ON_DEVICE
#define __HIP_ARCH_HAS_WARP_VOTE__ WAVEMMA_ON_DEVICE
#define __HIP_ARCH_HAS_WARP_BALLOT__ WAVEMMA_ON_DEVICE
#define __HIP_ARCH_HAS_WARP_SHUFFLE__ WAVEMMA_ON_DEVICE
#define __HIP_ARCH_HAS_THREAD_FENCE_SYSTEM__ WAVEMMA_ON_DEVICE
#define __HIP_ARCH_HAS_3DGRID__ WAVEMMA_ON_DEVICE
#define __HIP_ARCH_HAS_WARP_FUNNEL_SHIFT__ 0
#define __HIP_ARCH_HAS_SYNC_THREAD_EXT__ 0
#define __HIP_ARCH_HAS_SURFACE_FUNCS__ 0
#define __HIP_ARCH_HAS_DYNAMIC_PARALLEL__ 0
