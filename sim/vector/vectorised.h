// For plain loops that the compiler turns into SIMD code. On x86 each is compiled twice, and the CPU decides which copy
// runs. Highway's own dispatch would parse the whole file again for each of its five targets.
#pragma once

#if defined(__x86_64__) && !defined(WAVEMMA_SANITIZED) && defined(__OPTIMIZE__)
#define WAVEMMA_LOOPS_USE_AVX2 1
#else
#define WAVEMMA_LOOPS_USE_AVX2 0
#endif

namespace wavemma {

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
