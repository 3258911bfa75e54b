// A stand-in for ROCm's header, with what kernels commonly use. The part that needs no #include is in language.h.
#pragma once

#include <hip/hip_runtime_api.h>
#include <hip/hip_vector_types.h>
#include <wavemma_hip/atomics.h>
#include <wavemma_hip/maths.h>
#include <wavemma_hip/wave.h>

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

// The C library's functions that device code may call.
#include <assert.h>
#include <stdio.h>
#include <string.h>

extern "C" __device__ int printf(const char* format, ...);
WAVEMMA_DEVICE void* memcpy(void* to, const void* from, size_t bytes) { return __builtin_memcpy(to, from, bytes); }
WAVEMMA_DEVICE void* memset(void* to, int byte, size_t bytes) { return __builtin_memset(to, byte, bytes); }
WAVEMMA_DEVICE long long clock64() { return __builtin_readcyclecounter(); }
WAVEMMA_DEVICE long long wall_clock64() { return __builtin_readsteadycounter(); }
WAVEMMA_DEVICE void __trap() { __builtin_trap(); }
WAVEMMA_DEVICE void abort() { __builtin_trap(); }
WAVEMMA_DEVICE void __assert_fail(const char* /*condition*/, const char* /*file*/, unsigned /*line*/,
                                  const char* /*function*/) {
  __builtin_trap();
}

template <class T>
WAVEMMA_DEVICE T __ldg(const T* address) {
  return *address;
}
