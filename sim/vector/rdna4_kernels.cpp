// The vector twins of FlooredStep.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "wavemma/sim/vector/rdna4_kernels.cpp"
#include <hwy/foreach_target.h>

#include "wavemma/sim/vector/rdna-inl.h"

HWY_BEFORE_NAMESPACE();
namespace wavemma::HWY_NAMESPACE {
#if WAVEMMA_HAS_VECTORS
namespace {

/// Under FloatMode::kDown. Without kVanishes it only watches for a c that should vanish, which is cheaper and rare.
template <int kGroupSize, bool kVanishes = true>
struct Floored {
  static constexpr int kLength = 2 * kGroupSize;
  static constexpr PanelForm kForm = PanelForm::kWide;
  static constexpr FloatMode kMode = FloatMode::kDown;

  static int bottom(const Operation& /*op*/) { return Window{}.bottom; }

  template <bool kGeneral, class StepFactors>
  static HWY_INLINE void add(const StepFactors& factors, const Staged& anchors, Limits& limits, Staged& c) {
    unroll<kStaged>([&](int i) WAVEMMA_INLINE {
      if constexpr (!kVanishes) {
        limits.least_c = hn::Min(limits.least_c, as_longs(c[i]));
        c[i] = anchors[i] + c[i];
        return;
      }
      WideMask vanishes = is_below_grid(c[i], anchors[i]);
      if constexpr (kGeneral) vanishes = hn::And(vanishes, hn::Abs(anchors[i]) >= limits.vanishing_anchor);
      c[i] = WAVEMMA_AVX512 ? hn::IfThenElse(vanishes, anchors[i], anchors[i] + c[i])
                            : anchors[i] + hn::IfThenZeroElse(vanishes, c[i]);
    });
    unroll<2>([&](int g) WAVEMMA_INLINE { add_products(factors.from(g * kGroupSize), c); });
  }

  static HWY_INLINE WideMask is_below_grid(Doubles c, Doubles anchor) {
#if WAVEMMA_AVX512
    // These anchors have c's sign.
    if constexpr (kLength == 4)
      return Doubles{_mm512_add_round_pd(anchor.raw, c.raw, _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC)} == anchor;
#endif
    return anchor + binade_of(c) == anchor;
  }

  template <class StepFactors>
  static HWY_INLINE void add_products(const StepFactors& factors, Staged& c) {
    if constexpr (kGroupSize == 2) return add_floored_pair(group_of<2>(factors), c);
    // A row at a time, since its own anchors and sums need registers too.
    unroll<kStagedRows>([&](int row) WAVEMMA_INLINE {
      const Halves terms = greatest_terms<kGroupSize>(factors, row, 0);
      Quarters sums = each<kQuarters>([&](int q) WAVEMMA_INLINE { return c[row * kQuarters + q]; });
      const Quarters own = each<kQuarters>([&](int q) WAVEMMA_INLINE { return unpack_anchors(terms, q); });
      add_group(group_of<kGroupSize, 1>(factors.below(row)), own, own, sums);
      unroll<kQuarters>([&](int q) WAVEMMA_INLINE { c[row * kQuarters + q] = sums[q]; });
    });
  }
};

template <class Model, bool kSparse>
TileKernels floored_kernels(const Datapath& datapath) {
  TileKernels kernels{
      .list = {TileKernel(), in_range_kernel<Model, kSparse>(datapath, {}), general_kernel<Model, kSparse>()},
      .fold = true};
  if constexpr (WAVEMMA_AVX512 && Model::kLength == 4 && !kSparse) {
    // Zero products leave a sum of -0, which would look as if it should vanish.
    if (*datapath.d == kF32)
      kernels.list[0] = {run_in_range<Floored<2, false>, Output::kF32, false, false>, Model::kForm,
                         Window{.takes_zeros = false}, Model::kMode};
  }
  return kernels;
}

}  // namespace

TileKernels rdna4_kernels(const Datapath& datapath) {
  const auto* model = std::get_if<FlooredStep>(&datapath.arithmetic.algorithm);
  if (!has_measured_widths(model, datapath) || model->groups != 2) return {};
  const bool sparse = datapath.operation.instruction->sparse;
  if (datapath.step_length() == 4)
    return sparse ? floored_kernels<Floored<2>, true>(datapath) : floored_kernels<Floored<2>, false>(datapath);
  if (datapath.step_length() == 8)
    return sparse ? floored_kernels<Floored<4>, true>(datapath) : floored_kernels<Floored<4>, false>(datapath);
  return {};
}
#else
TileKernels rdna4_kernels(const Datapath& /*datapath*/) { return {}; }
#endif
}  // namespace wavemma::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace wavemma {

HWY_EXPORT(rdna4_kernels);
TileKernels select_rdna4_kernels(const Datapath& datapath) { return HWY_DYNAMIC_DISPATCH(rdna4_kernels)(datapath); }

}  // namespace wavemma
#endif
