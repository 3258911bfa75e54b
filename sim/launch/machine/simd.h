// Loops over a wave's lanes are plain C++, which the compiler turns into SIMD code. That keeps an operation as
// readable as its pseudo-code. On x86 each loop is compiled twice, and the CPU decides which copy runs.
#pragma once

#include <bit>

#include "wavemma/sim/launch/program/op.h"

#if defined(__x86_64__) && !defined(WAVEMMA_SANITIZED) && defined(__OPTIMIZE__)
#define WAVEMMA_LANES_USE_AVX2 1
#else
#define WAVEMMA_LANES_USE_AVX2 0
#endif

namespace wavemma::engine {

/// Calls body(lane) for 32 or 64 lanes. No lane may read what another writes.
template <class Body>
[[gnu::always_inline]] inline void for_all_lanes(int lanes, Body body) {
  for (std::ptrdiff_t first = 0; first < lanes; first += 32) {
#ifdef __clang__
#if WAVEMMA_LANES_USE_AVX2
#pragma clang loop vectorize(assume_safety)
#endif
#else
#pragma GCC ivdep
#endif
    for (std::ptrdiff_t lane = 0; lane < 32; ++lane) body(first + lane);
  }
}

/// Calls body(lane) for the lanes of the mask, in ascending order.
template <class Body>
[[gnu::always_inline]] inline void for_each_lane(LaneMask mask, Body body) {
  for (; mask != 0; mask &= mask - 1) body(std::countr_zero(mask));
}

[[nodiscard]] constexpr bool has_lane(LaneMask mask, int lane) { return (mask >> lane & 1) != 0; }

#if WAVEMMA_LANES_USE_AVX2
/// As Highway finds it when the program starts.
extern const bool kCpuHasAvx2;

template <class Body>
[[gnu::target("avx2,fma,bmi,bmi2,popcnt"), gnu::flatten]] void run_with_avx2(Body body) {
  body();
}
#endif

/// Runs body(), and all that it inlines, with the CPU's SIMD instructions.
template <class Body>
void vectorised(Body body) {
#if WAVEMMA_LANES_USE_AVX2
  if (kCpuHasAvx2) return run_with_avx2(body);
#endif
  body();
}

}  // namespace wavemma::engine
