// HIP's functions on bits and integers.
#pragma once

#include <hip/hip_vector_types.h>

WAVEMMA_DEVICE unsigned __popc(unsigned x) { return __builtin_popcount(x); }
WAVEMMA_DEVICE unsigned __popcll(unsigned long long x) { return __builtin_popcountll(x); }
WAVEMMA_DEVICE int __clz(int x) { return __builtin_clzg(static_cast<unsigned>(x), 32); }
WAVEMMA_DEVICE int __clzll(long long x) { return __builtin_clzg(static_cast<unsigned long long>(x), 64); }
WAVEMMA_DEVICE int __ffs(int x) { return __builtin_ffs(x); }
WAVEMMA_DEVICE int __ffsll(long long x) { return __builtin_ffsll(x); }
WAVEMMA_DEVICE unsigned __lastbit_u32_u64(uint64_t x) { return __builtin_ctzg(x, -1); }
WAVEMMA_DEVICE unsigned __brev(unsigned x) { return __builtin_bitreverse32(x); }
WAVEMMA_DEVICE unsigned long long __brevll(unsigned long long x) { return __builtin_bitreverse64(x); }
WAVEMMA_DEVICE unsigned __mbcnt_lo(unsigned mask, unsigned add) { return __builtin_amdgcn_mbcnt_lo(mask, add); }
WAVEMMA_DEVICE unsigned __mbcnt_hi(unsigned mask, unsigned add) { return __builtin_amdgcn_mbcnt_hi(mask, add); }

/// The position of the |offset|-th set bit from `base` on, upward or downward; for offset 0, of bit `base`. Else -1.
WAVEMMA_DEVICE int __fns64(uint64_t mask, unsigned base, int offset) {
  if (offset == 0) return (mask >> base & 1) != 0 ? base : -1;
  const int step = offset > 0 ? 1 : -1;
  for (unsigned bit = base; bit < 64; bit += step) {
    if ((mask >> bit & 1) != 0 && (offset -= step) == 0) return bit;
  }
  return -1;
}
WAVEMMA_DEVICE int __fns32(unsigned mask, unsigned base, int offset) { return __fns64(mask, base, offset); }
WAVEMMA_DEVICE int __fns(unsigned mask, unsigned base, int offset) { return __fns64(mask, base, offset); }

// Offsets and widths count modulo the type's width.
#define WAVEMMA_BIT_FIELD(bits)                                                                                 \
  WAVEMMA_DEVICE uint##bits##_t __bitextract_u##bits(uint##bits##_t word, unsigned offset, unsigned width) {    \
    return word >> offset % bits & ((uint##bits##_t{1} << width % bits) - 1);                                   \
  }                                                                                                             \
  WAVEMMA_DEVICE uint##bits##_t __bitinsert_u##bits(uint##bits##_t word, uint##bits##_t field, unsigned offset, \
                                                    unsigned width) {                                           \
    const auto place = ((uint##bits##_t{1} << width % bits) - 1) << offset % bits;                              \
    return (word & ~place) | (field << offset % bits & place);                                                  \
  }
WAVEMMA_BIT_FIELD(32)
WAVEMMA_BIT_FIELD(64)
#undef WAVEMMA_BIT_FIELD

// One half of high:low after a shift, which counts modulo 32, or with the suffix c stops at 32.
WAVEMMA_DEVICE unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
  return __builtin_elementwise_fshl(high, low, shift);
}
WAVEMMA_DEVICE unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return __builtin_elementwise_fshr(high, low, shift);
}
WAVEMMA_DEVICE unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
  return shift < 32 ? __funnelshift_l(low, high, shift) : low;
}
WAVEMMA_DEVICE unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
  return shift < 32 ? __funnelshift_r(low, high, shift) : high;
}

/// Nibble i of the selector picks byte i of the result from the eight bytes of `low` and `high`.
WAVEMMA_DEVICE unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
  const uint64_t bytes = uint64_t{high} << 32 | low;
  unsigned result = 0;
  for (int i = 0; i < 4; ++i) result |= (bytes >> 8 * (selector >> 4 * i & 7) & 0xff) << 8 * i;
  return result;
}

WAVEMMA_DEVICE int __mulhi(int a, int b) { return int64_t{a} * b >> 32; }
WAVEMMA_DEVICE unsigned __umulhi(unsigned a, unsigned b) { return uint64_t{a} * b >> 32; }
WAVEMMA_DEVICE long long __mul64hi(long long a, long long b) { return static_cast<__int128>(a) * b >> 64; }
WAVEMMA_DEVICE unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
  return static_cast<unsigned __int128>(a) * b >> 64;
}
WAVEMMA_DEVICE int __mul24(int a, int b) { return int64_t{a << 8 >> 8} * (b << 8 >> 8); }
WAVEMMA_DEVICE int __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }

// Averages that cannot overflow. With an r they round up.
WAVEMMA_DEVICE int __hadd(int a, int b) { return (int64_t{a} + b) >> 1; }
WAVEMMA_DEVICE int __rhadd(int a, int b) { return (int64_t{a} + b + 1) >> 1; }
WAVEMMA_DEVICE unsigned __uhadd(unsigned a, unsigned b) { return (uint64_t{a} + b) >> 1; }
WAVEMMA_DEVICE unsigned __urhadd(unsigned a, unsigned b) { return (uint64_t{a} + b + 1) >> 1; }

WAVEMMA_DEVICE unsigned __sad(int a, int b, unsigned sum) { return sum + (a < b ? int64_t{b} - a : int64_t{a} - b); }
WAVEMMA_DEVICE unsigned __usad(unsigned a, unsigned b, unsigned sum) { return sum + (a < b ? b - a : a - b); }

// Dot products of packed integers; a plain int holds eight nibbles.
#define WAVEMMA_DOT(function, Sum, Packed, Native)                                                \
  extern "C" __device__ Sum function(Native, Native, Sum, bool);                                  \
  WAVEMMA_DEVICE Sum amd_mixed_dot(Packed a, Packed b, Sum sum, bool saturate) {                  \
    return function(__builtin_bit_cast(Native, a), __builtin_bit_cast(Native, b), sum, saturate); \
  }
WAVEMMA_DOT(__ockl_sdot2, int, short2, short2::Native_vec_)
WAVEMMA_DOT(__ockl_udot2, unsigned, ushort2, ushort2::Native_vec_)
WAVEMMA_DOT(__ockl_sdot4, int, char4, char4::Native_vec_)
WAVEMMA_DOT(__ockl_udot4, unsigned, uchar4, uchar4::Native_vec_)
WAVEMMA_DOT(__ockl_sdot8, int, int, int)
WAVEMMA_DOT(__ockl_udot8, unsigned, unsigned, unsigned)
#undef WAVEMMA_DOT
