// Moving values between lanes. A `_sync` form's mask must name the active lanes, as on ROCm.
#pragma once

#include <wavemma_hip/language.h>

// A lane that only receives may pass a variable that it has not set.
#define WAVEMMA_MAYBE_UNSET __attribute__((maybe_undef))

namespace wavemma_hip {

WAVEMMA_DEVICE int word_from_lane(int word, int lane) {
#if defined(__GFX11__) && __AMDGCN_WAVEFRONT_SIZE__ == 64
  // Here ds_bpermute stays within each half of the wave.
  const int own_half = __builtin_amdgcn_ds_bpermute(4 * lane, word);
  const int other_half = __builtin_amdgcn_ds_bpermute(4 * lane, __builtin_amdgcn_permlane64(word));
  return ((lane ^ __lane_id()) & 32) == 0 ? own_half : other_half;
#else
  return __builtin_amdgcn_ds_bpermute(4U * lane, word);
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
// A distance counts as signed, as on ROCm.

template <class T>
WAVEMMA_DEVICE T __shfl(WAVEMMA_MAYBE_UNSET T value, int source, int width = warpSize) {
  return wavemma_hip::from_lane(value, (__lane_id() & -width) + (source & (width - 1)));
}
template <class T>
WAVEMMA_DEVICE T __shfl_up(WAVEMMA_MAYBE_UNSET T value, unsigned distance, int width = warpSize) {
  const int lane = __lane_id();
  const int source = lane - distance;
  return wavemma_hip::from_lane(value, source >= (lane & -width) ? source : lane);
}
template <class T>
WAVEMMA_DEVICE T __shfl_down(WAVEMMA_MAYBE_UNSET T value, unsigned distance, int width = warpSize) {
  const int lane = __lane_id();
  const int place = (lane & (width - 1)) + distance;
  return wavemma_hip::from_lane(value, place < width ? lane + distance : lane);
}
template <class T>
WAVEMMA_DEVICE T __shfl_xor(WAVEMMA_MAYBE_UNSET T value, int mask, int width = warpSize) {
  const int lane = __lane_id();
  return wavemma_hip::from_lane(value, (lane ^ mask) < ((lane + width) & -width) ? lane ^ mask : lane);
}

#define WAVEMMA_SYNC_FORM(name, Source)                                                                  \
  template <class T>                                                                                     \
  WAVEMMA_DEVICE T name##_sync(unsigned long long /*lanes*/, WAVEMMA_MAYBE_UNSET T value, Source source, \
                               int width = warpSize) {                                                   \
    return name(value, source, width);                                                                   \
  }
WAVEMMA_SYNC_FORM(__shfl, int)
WAVEMMA_SYNC_FORM(__shfl_up, unsigned)
WAVEMMA_SYNC_FORM(__shfl_down, unsigned)
WAVEMMA_SYNC_FORM(__shfl_xor, int)
#undef WAVEMMA_SYNC_FORM

// The instructions themselves. An address is four times a lane's number.
WAVEMMA_DEVICE unsigned __hip_ds_bpermute(int address, unsigned word) {
  return __builtin_amdgcn_ds_bpermute(address, word);
}
WAVEMMA_DEVICE unsigned __hip_ds_permute(int address, unsigned word) {
  return __builtin_amdgcn_ds_permute(address, word);
}
WAVEMMA_DEVICE float __hip_ds_bpermutef(int address, float value) {
  return __builtin_bit_cast(float, __hip_ds_bpermute(address, __builtin_bit_cast(unsigned, value)));
}
WAVEMMA_DEVICE float __hip_ds_permutef(int address, float value) {
  return __builtin_bit_cast(float, __hip_ds_permute(address, __builtin_bit_cast(unsigned, value)));
}
template <int kPattern>
WAVEMMA_DEVICE unsigned __hip_ds_swizzle_N(unsigned word) {
  return __builtin_amdgcn_ds_swizzle(word, kPattern);
}
template <int kPattern>
WAVEMMA_DEVICE float __hip_ds_swizzlef_N(float value) {
  return __builtin_bit_cast(float, __hip_ds_swizzle_N<kPattern>(__builtin_bit_cast(unsigned, value)));
}
template <int kControl, int kRows, int kBanks, bool kBound>
WAVEMMA_DEVICE int __hip_move_dpp_N(int word) {
  return __builtin_amdgcn_mov_dpp(word, kControl, kRows, kBanks, kBound);
}
#define __hip_ds_swizzle(word, pattern) __hip_ds_swizzle_N<(pattern)>(word)
#define __hip_ds_swizzlef(value, pattern) __hip_ds_swizzlef_N<(pattern)>(value)
#define __hip_move_dpp(word, control, rows, banks, bound) __hip_move_dpp_N<(control), (rows), (banks), (bound)>(word)
