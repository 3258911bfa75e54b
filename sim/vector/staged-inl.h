// A few rows of a tile in f64, which go through each stage of a step together.

#if defined(WAVEMMA_SIM_VECTOR_STAGED_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WAVEMMA_SIM_VECTOR_STAGED_INL_H
#undef WAVEMMA_SIM_VECTOR_STAGED_INL_H
#else
#define WAVEMMA_SIM_VECTOR_STAGED_INL_H
#endif

#include "wavemma/sim/vector/wide-inl.h"

#if WAVEMMA_HAS_VECTORS
HWY_BEFORE_NAMESPACE();
namespace wavemma::HWY_NAMESPACE {

constexpr int kStagedRows = kManyRegisters ? 2 : 1;
constexpr int kStaged = kStagedRows * kQuarters;
using Staged = std::array<Doubles, kStaged>;

/// The greatest of the wide terms of kCount products.
template <int kCount, class StepFactors>
HWY_INLINE Halves greatest_terms(const StepFactors& factors, int row, int first) {
  if constexpr (kCount == 1) {
    return factors.terms(row, first);
  } else {
    return greater_terms(greatest_terms<kCount / 2>(factors, row, first),
                         greatest_terms<kCount / 2>(factors, row, first + kCount / 2));
  }
}

/// A group, as fast_steps-inl.h takes it: the first kCount products of kRows rows.
template <int kCount, int kRows, class StepFactors>
struct RowGroup {
  StepFactors factors;

  [[nodiscard]] HWY_INLINE Doubles a(int out, int p) const { return factors.a(out / kQuarters, p, out % kQuarters); }
  [[nodiscard]] HWY_INLINE Doubles b(int out, int p) const { return factors.b(out / kQuarters, p, out % kQuarters); }

  template <class Visit>
  HWY_INLINE void for_each_product(const Visit& visit) const {
    unroll<kCount>([&](int p) WAVEMMA_INLINE {
      unroll<kRows * kQuarters>([&](int out) WAVEMMA_INLINE { visit(out, a(out, p), b(out, p)); });
    });
  }
};

template <int kCount, int kRows = kStagedRows, class StepFactors>
HWY_INLINE auto group_of(const StepFactors& factors) {
  return RowGroup<kCount, kRows, StepFactors>{factors};
}

}  // namespace wavemma::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
