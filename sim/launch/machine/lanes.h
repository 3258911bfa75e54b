// Loops over a wave's lanes are plain C++, which the compiler turns into SIMD code. That keeps an operation as
// readable as its pseudo-code. They run within `vectorised`.
#pragma once

#include <bit>

#include "wavemma/sim/launch/program/op.h"
#include "wavemma/sim/vector/vectorised.h"

namespace wavemma::engine {

/// Calls body(lane) for 32 or 64 lanes. No lane may read what another writes.
template <class Body>
[[gnu::always_inline]] inline void for_all_lanes(int lanes, Body body) {
  for (std::ptrdiff_t first = 0; first < lanes; first += 32) {
#ifdef __clang__
#if WAVEMMA_LOOPS_USE_AVX2
#pragma clang loop vectorize(assume_safety)
#endif
#else
#pragma GCC ivdep
#endif
    for (std::ptrdiff_t lane = 0; lane < 32; ++lane) body(first + lane);
  }
}

/// Those of 32 or 64 lanes for which holds(lane).
template <class Condition>
[[gnu::always_inline]] inline LaneMask lanes_where(int lanes, Condition holds) {
  LaneMask mask = 0;
  for (std::ptrdiff_t first = 0; first < lanes; first += 32) {
    Word half = 0;
    for (int lane = 0; lane < 32; ++lane) half |= static_cast<Word>(holds(first + lane)) << lane;
    mask |= LaneMask{half} << first;
  }
  return mask;
}

/// Calls body(lane) for the lanes of the mask, in ascending order.
template <class Body>
[[gnu::always_inline]] inline void for_each_lane(LaneMask mask, Body body) {
  for (; mask != 0; mask &= mask - 1) body(std::countr_zero(mask));
}

[[nodiscard]] constexpr bool has_lane(LaneMask mask, int lane) { return (mask >> lane & 1) != 0; }

}  // namespace wavemma::engine
