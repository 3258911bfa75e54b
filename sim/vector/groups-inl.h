// Aligned sums of products: the vector twin of arithmetic/groups.h.

#if defined(WAVEMMA_SIM_VECTOR_GROUPS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WAVEMMA_SIM_VECTOR_GROUPS_INL_H
#undef WAVEMMA_SIM_VECTOR_GROUPS_INL_H
#else
#define WAVEMMA_SIM_VECTOR_GROUPS_INL_H
#endif

#include "wavemma/sim/vector/lanes-inl.h"

#if WAVEMMA_HAS_VECTORS
HWY_BEFORE_NAMESPACE();
namespace wavemma::HWY_NAMESPACE {

/// The scale of a step whose products are all zero: the largest whose reciprocal is a normal f32.
constexpr int kIdleTerm = (127 + 126) * kTermBinade;

/// The least scale that products first, first + kStride, ... ask for.
template <int kCount, int kStride, bool kSparse>
HWY_INLINE Halves least_terms(const RowFactors<kSparse>& factors, int first) {
  if constexpr (kCount == 1) {
    return factors.terms(first);
  } else {
    return hn::Min(least_terms<kCount / 2, kStride>(factors, first),
                   least_terms<kCount / 2, kStride>(factors, first + kCount / 2 * kStride));
  }
}

/// The sum of those products, each multiplied by the scale and cut to an integer: down, or else toward zero.
template <int kCount, int kStride, bool kDown, bool kSparse>
HWY_INLINE Ints aligned_sum(const RowFactors<kSparse>& factors, int first, int half, Floats scale) {
  if constexpr (kCount == 1) {
    const Floats aligned = factors.product(first, half) * scale;
    return truncate(kDown ? hn::Floor(aligned) : aligned);
  } else {
    return aligned_sum<kCount / 2, kStride, kDown>(factors, first, half, scale) +
           aligned_sum<kCount / 2, kStride, kDown>(factors, first + kCount / 2 * kStride, half, scale);
  }
}

/// By how many bits a sum on the grid of one scale must be shifted to reach that of a smaller one.
HWY_INLINE Ints binades_between(Ints scale, Ints smaller_scale) {
  return as_ints(hn::ShiftRight<23>(as_words(scale - smaller_scale)));
}

/// The lesser of a scale and the one that puts the accumulator's leading bit `bits` above the grid.
HWY_INLINE Ints limit_scale(Ints scale, Floats c, int bits) {
  const Ints own = ints(power_bits(0) + power_bits(bits)) - hn::And(as_ints(c), ints(kExponentMask));
  return as_ints(hn::Min(as_words(scale), as_words(own)));
}

}  // namespace wavemma::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
