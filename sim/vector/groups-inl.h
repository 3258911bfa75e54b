// Aligned sums of products: the vector twin of arithmetic/groups.h.

#if defined(WAVEMMA_SIM_VECTOR_GROUPS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WAVEMMA_SIM_VECTOR_GROUPS_INL_H
#undef WAVEMMA_SIM_VECTOR_GROUPS_INL_H
#else
#define WAVEMMA_SIM_VECTOR_GROUPS_INL_H
#endif

#include "wavemma/sim/vector/factors-inl.h"

#if WAVEMMA_HAS_VECTORS
HWY_BEFORE_NAMESPACE();
namespace wavemma::HWY_NAMESPACE {

/// The scale of a step whose products are all zero: the largest whose reciprocal is a normal f32.
constexpr int kIdleTerm = (127 + 126) * kTermBinade;

/// The least scale that products first, first + kStride, ... ask for.
template <int kCount, int kStride, class StepFactors>
HWY_INLINE Halves least_terms(const StepFactors& factors, int row, int first) {
  if constexpr (kCount == 1) {
    return factors.terms(row, first);
  } else {
    return hn::Min(least_terms<kCount / 2, kStride>(factors, row, first),
                   least_terms<kCount / 2, kStride>(factors, row, first + kCount / 2 * kStride));
  }
}

/// The least paired terms of the even and of the odd ones among kCount products.
template <int kCount, class StepFactors>
HWY_INLINE ByteLanes least_paired_terms(const StepFactors& factors, int row, int first) {
  if constexpr (kCount == 2) {
    return factors.paired_terms(row, first);
  } else {
    return hn::Min(least_paired_terms<kCount / 2>(factors, row, first),
                   least_paired_terms<kCount / 2>(factors, row, first + kCount / 2));
  }
}

enum class Parity { kEven, kOdd, kBoth };

/// The least scale that those products ask for, at most kIdleTerm.
HWY_INLINE Halves unpair(ByteLanes terms, Parity parity) {
  const ByteLanes odd = hn::BitCast(kBytes, hn::ShiftRight<8>(as_halves(terms)));
  const ByteLanes least = parity == Parity::kBoth ? hn::Min(terms, odd) : parity == Parity::kOdd ? odd : terms;
  return hn::ShiftLeft<7>(as_halves(hn::Min(least, hn::BitCast(kBytes, halves(kIdleTerm / kTermBinade)))));
}

/// The upper 16 bits of a row's f32, packed as terms are.
HWY_INLINE Halves upper_halves(Floats left, Floats right) {
  return hn::OddEven(hn::BitCast(kHalves, right), hn::BitCast(kHalves, hn::ShiftRight<16>(as_words(left))));
}

/// The lesser of these scales and those that put each accumulator's leading bit `bits` above the grid.
HWY_INLINE Halves limit_terms(Halves terms, Halves accumulators, int bits) {
  return hn::Min(terms, halves((2 * 127 + bits) * kTermBinade) - hn::And(accumulators, halves(kExponentMask >> 16)));
}

/// By how many bits a sum on the grid of one scale must be shifted to reach that of a smaller one.
HWY_INLINE Halves binades_between(Halves terms, Halves smaller_terms) {
  return hn::ShiftRight<7>(terms - smaller_terms);
}

/// Keeps shift counts below 32, except where the instructions take any count.
HWY_INLINE Halves limit_counts(Halves counts) {
  return HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2 ? counts : hn::Min(counts, halves(31));
}

HWY_INLINE Ints unpack_counts(Halves counts, int half) {
  return half == 0 ? hn::And(as_ints(counts), ints(0xffff)) : as_ints(hn::ShiftRight<16>(as_words(counts)));
}

}  // namespace wavemma::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
