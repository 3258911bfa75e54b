// For plain loops that the compiler turns into SIMD code. On x86 each is compiled twice, and the CPU decides which copy
// runs. Highway's own dispatch would parse the whole file again for each of its five targets.
#pragma once

#include <cstdint>
#include <cstring>

#if defined(__x86_64__) && !defined(WAVEMMA_SANITIZED) && defined(__OPTIMIZE__)
#define WAVEMMA_LOOPS_USE_AVX2 1
#else
#define WAVEMMA_LOOPS_USE_AVX2 0
#endif

namespace wavemma {

/// For the few loops that compilers leave scalar. It is the size of one AVX2 register, or of two of NEON.
using EightWords [[gnu::vector_size(32)]] = std::uint32_t;
using FourWords [[gnu::vector_size(16)]] = std::uint32_t;

/// Vectors go by reference, since how they are passed depends on the instruction set.
template <class Vector>
[[gnu::always_inline]] inline void load_vector(Vector& to, const void* from) {
  std::memcpy(&to, from, sizeof to);
}
template <class Vector>
[[gnu::always_inline]] inline void store_vector(const Vector& from, void* to) {
  std::memcpy(to, &from, sizeof from);
}

/// As Highway finds it when the program starts.
extern const bool kCpuHasAvx2;

#if WAVEMMA_LOOPS_USE_AVX2
template <class Body>
[[gnu::target("avx2,fma,bmi,bmi2,popcnt"), gnu::flatten]] auto run_with_avx2(const Body& body) {
  return body();
}
#endif

/// Returns body(), which runs, with all that it inlines, on the CPU's SIMD instructions.
template <class Body>
auto vectorised(const Body& body) {
#if WAVEMMA_LOOPS_USE_AVX2
  if (kCpuHasAvx2) return run_with_avx2(body);
#endif
  return body();
}

}  // namespace wavemma
