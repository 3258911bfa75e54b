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

/// A vector for the left and one for the right half of a row.
using Both = std::array<Ints, 2>;

template <class Compute>
HWY_INLINE Both for_both_halves(const Compute& compute) {
  return {compute(0), compute(1)};
}

/// Some products' sum, in units of the reciprocal of a scale.
struct AlignedSum {
  Both units;
  Halves terms;
};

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

HWY_INLINE Ints unpack_counts(Halves counts, int half) {
  return half == 0 ? hn::And(as_ints(counts), ints(0xffff)) : as_ints(hn::ShiftRight<16>(as_words(counts)));
}

}  // namespace wavemma::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
