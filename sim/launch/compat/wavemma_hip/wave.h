// Shuffles and votes. A `_sync` form's mask must name the active lanes, as on ROCm.
#pragma once

namespace wavemma_hip {

WAVEMMA_DEVICE int word_from_lane(int word, int lane) {
#if defined(__GFX11__) && __AMDGCN_WAVEFRONT_SIZE__ == 64
  // Here ds_bpermute stays within each half of the wave.
  const int own_half = __builtin_amdgcn_ds_bpermute(4 * lane, word);
  const int other_half = __builtin_amdgcn_ds_bpermute(4 * lane, __builtin_amdgcn_permlane64(word));
  return ((lane ^ __lane_id()) & 32) == 0 ? own_half : other_half;
#else
  return __builtin_amdgcn_ds_bpermute(4 * lane, word);
#endif
}

/// The value that another lane holds, moved a register at a time.
template <class T>
WAVEMMA_DEVICE T from_lane(T value, int lane) {
  int words[(sizeof(T) + 3) / 4] = {};
  __builtin_memcpy(words, &value, sizeof(T));
  for (int& word : words) word = word_from_lane(word, lane);
  __builtin_memcpy(&value, words, sizeof(T));
  return value;
}

}  // namespace wavemma_hip

// `width` cuts the wave into groups. A lane whose source lies beyond its group keeps its own value.

template <class T>
WAVEMMA_DEVICE T __shfl(T value, int source, int width = warpSize) {
  return wavemma_hip::from_lane(value, (__lane_id() & -width) + (source & (width - 1)));
}
template <class T>
WAVEMMA_DEVICE T __shfl_up(T value, unsigned distance, int width = warpSize) {
  const unsigned lane = __lane_id();
  return wavemma_hip::from_lane(value, (lane & (width - 1)) >= distance ? lane - distance : lane);
}
template <class T>
WAVEMMA_DEVICE T __shfl_down(T value, unsigned distance, int width = warpSize) {
  const unsigned lane = __lane_id();
  return wavemma_hip::from_lane(value, (lane & (width - 1)) + distance < width ? lane + distance : lane);
}
template <class T>
WAVEMMA_DEVICE T __shfl_xor(T value, int mask, int width = warpSize) {
  const int lane = __lane_id();
  return wavemma_hip::from_lane(value, (lane ^ mask) < (lane & -width) + width ? lane ^ mask : lane);
}

template <class T>
WAVEMMA_DEVICE T __shfl_sync(unsigned long long /*lanes*/, T value, int source, int width = warpSize) {
  return __shfl(value, source, width);
}
template <class T>
WAVEMMA_DEVICE T __shfl_up_sync(unsigned long long /*lanes*/, T value, unsigned distance, int width = warpSize) {
  return __shfl_up(value, distance, width);
}
template <class T>
WAVEMMA_DEVICE T __shfl_down_sync(unsigned long long /*lanes*/, T value, unsigned distance, int width = warpSize) {
  return __shfl_down(value, distance, width);
}
template <class T>
WAVEMMA_DEVICE T __shfl_xor_sync(unsigned long long /*lanes*/, T value, int mask, int width = warpSize) {
  return __shfl_xor(value, mask, width);
}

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

WAVEMMA_DEVICE unsigned long long __lanemask_eq() { return 1ULL << __lane_id(); }
WAVEMMA_DEVICE unsigned long long __lanemask_lt() { return __lanemask_eq() - 1; }
WAVEMMA_DEVICE unsigned long long __lanemask_gt() { return (~1ULL << __lane_id()) & (~0ULL >> (64 - warpSize)); }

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
