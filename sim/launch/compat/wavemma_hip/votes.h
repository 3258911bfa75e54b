// Votes, matches and reductions among the active lanes of a wave, and votes of a workgroup.
#pragma once

#include <wavemma_hip/shuffles.h>

WAVEMMA_DEVICE unsigned long long __ballot(int vote) {
#if __AMDGCN_WAVEFRONT_SIZE__ == 32
  return __builtin_amdgcn_ballot_w32(vote != 0);
#else
  return __builtin_amdgcn_ballot_w64(vote != 0);
#endif
}
WAVEMMA_DEVICE unsigned long long __ballot64(int vote) { return __ballot(vote); }
WAVEMMA_DEVICE unsigned long long __activemask() { return __ballot(1); }
WAVEMMA_DEVICE int __any(int vote) { return __ballot(vote) != 0; }
WAVEMMA_DEVICE int __all(int vote) { return __ballot(vote == 0) == 0; }
WAVEMMA_DEVICE unsigned long long __ballot_sync(unsigned long long lanes, int vote) { return __ballot(vote) & lanes; }
WAVEMMA_DEVICE int __any_sync(unsigned long long lanes, int vote) { return __ballot_sync(lanes, vote) != 0; }
WAVEMMA_DEVICE int __all_sync(unsigned long long lanes, int vote) { return __ballot_sync(lanes, vote == 0) == 0; }

// Unlike CUDA's, these masks hold active lanes only.
WAVEMMA_DEVICE uint64_t __lanemask_eq() { return uint64_t{1} << __lane_id(); }
WAVEMMA_DEVICE uint64_t __lanemask_lt() { return (__lanemask_eq() - 1) & __activemask(); }
/// As in ROCm 6.3, lane 63 leaves before the others look who is active.
WAVEMMA_DEVICE uint64_t __lanemask_gt() { return (~uint64_t{1} << __lane_id()) & __ballot(__lane_id() != 63); }

/// The active lanes whose value equals this lane's.
template <class T>
WAVEMMA_DEVICE unsigned long long __match_any(T value) {
  unsigned long long equal = 0;
  for (unsigned long long left = __activemask(); left != 0; left &= left - 1) {
    if (wavemma_hip::from_lane(value, __builtin_ctzll(left)) == value) equal |= left & -left;
  }
  return equal;
}
template <class T>
WAVEMMA_DEVICE unsigned long long __match_any_sync(unsigned long long lanes, T value) {
  return __match_any(value) & lanes;
}
template <class T>
WAVEMMA_DEVICE unsigned long long __match_all_sync(unsigned long long lanes, T value, int* all_equal) {
  lanes &= __activemask();
  *all_equal = __all_sync(lanes, wavemma_hip::from_lane(value, __builtin_ctzll(lanes)) == value);
  return *all_equal ? lanes : 0;
}
template <class T>
WAVEMMA_DEVICE unsigned long long __match_all(T value, int* all_equal) {
  return __match_all_sync(~0ULL, value, all_equal);
}

// The lanes are taken in order, so a sum of floats need not have ROCm's low bits.
#define WAVEMMA_REDUCTION(name, combined)                                      \
  template <class T>                                                           \
  WAVEMMA_DEVICE T __reduce_##name##_sync(unsigned long long lanes, T value) { \
    lanes &= __activemask();                                                   \
    T a = wavemma_hip::from_lane(value, __builtin_ctzll(lanes));               \
    while ((lanes &= lanes - 1) != 0) {                                        \
      const T b = wavemma_hip::from_lane(value, __builtin_ctzll(lanes));       \
      a = combined;                                                            \
    }                                                                          \
    return a;                                                                  \
  }
WAVEMMA_REDUCTION(add, (a + b))
WAVEMMA_REDUCTION(min, (b < a ? b : a))
WAVEMMA_REDUCTION(max, (a < b ? b : a))
WAVEMMA_REDUCTION(and, (a & b))
WAVEMMA_REDUCTION(or, (a | b))
WAVEMMA_REDUCTION(xor, (a ^ b))
#undef WAVEMMA_REDUCTION

/// A barrier that also counts the workgroup's votes.
WAVEMMA_DEVICE int __syncthreads_count(int vote) {
  __shared__ int votes;
  votes = 0;  // By every thread, since any of them may have returned.
  __syncthreads();
  if (vote != 0) __hip_atomic_fetch_add(&votes, 1, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WORKGROUP);
  __syncthreads();
  const int count = votes;
  __syncthreads();
  return count;
}
WAVEMMA_DEVICE int __syncthreads_or(int vote) { return __syncthreads_count(vote) != 0; }
WAVEMMA_DEVICE int __syncthreads_and(int vote) { return __syncthreads_count(vote == 0) == 0; }
