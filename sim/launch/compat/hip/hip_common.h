// HIP's keywords, and dim3. For a plain C++ compiler the keywords mean nothing.
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifndef __HIP_PLATFORM_AMD__
#define __HIP_PLATFORM_AMD__ 1
#endif

#ifdef __HIP__
#define WAVEMMA_KEYWORD(...) __attribute__((__VA_ARGS__))
#else
#define WAVEMMA_KEYWORD(...)
#endif

#define __host__ WAVEMMA_KEYWORD(host)
#define __device__ WAVEMMA_KEYWORD(device)
#define __global__ WAVEMMA_KEYWORD(global)
#define __shared__ WAVEMMA_KEYWORD(shared)
#define __constant__ WAVEMMA_KEYWORD(constant)
#define __managed__ WAVEMMA_KEYWORD(managed)
#define __cluster_dims__(...) WAVEMMA_KEYWORD(cluster_dims(__VA_ARGS__))
#define __no_cluster__ WAVEMMA_KEYWORD(no_cluster)
#define __forceinline__ inline WAVEMMA_KEYWORD(always_inline)
#define __align__(bytes) __attribute__((aligned(bytes)))

// These functions have no line tables, so a finding names the line that calls them.
#define WAVEMMA_DEVICE __device__ inline WAVEMMA_KEYWORD(always_inline, nodebug)
#define WAVEMMA_ANYWHERE __host__ WAVEMMA_DEVICE

/// An entry point of the runtime library.
#define WAVEMMA_API extern "C" __attribute__((visibility("default")))

struct dim3 {
  uint32_t x, y, z;
  WAVEMMA_ANYWHERE constexpr dim3(uint32_t nx = 1, uint32_t ny = 1, uint32_t nz = 1) : x(nx), y(ny), z(nz) {}
};
