// Marks the code that the GPU module compiles too. Such code has no strings, containers, recursion or exceptions.
// Functions that are constexpr need no mark.
#pragma once

#include <bit>
#include <cstdint>

#if defined(__CUDACC__) || defined(__HIP__)
#define WAVEMMA_ON_GPU 1
#define WAVEMMA_PORTABLE __attribute__((device))
#else
#define WAVEMMA_ON_GPU 0
#define WAVEMMA_PORTABLE
#endif

namespace wavemma {

/// A constant that portable code can take by reference, as in `decode(kPortable<kF32>, code)`. A GPU has a copy.
#if WAVEMMA_ON_GPU
template <const auto& kConstant>
__device__ constexpr auto kPortable = kConstant;
#else
template <const auto& kConstant>
inline constexpr const auto& kPortable = kConstant;
#endif

/// std::countl_zero. In device code nvcc 13 compiles that to a constant, without a warning.
#ifdef __CUDA_ARCH__
__host__ __device__ constexpr int leading_zeros(std::uint64_t bits) {
  return __builtin_is_constant_evaluated() ? std::countl_zero(bits) : __clzll(static_cast<long long>(bits));
}
#else
[[nodiscard]] constexpr int leading_zeros(std::uint64_t bits) { return std::countl_zero(bits); }
#endif

}  // namespace wavemma
