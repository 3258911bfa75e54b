// promote_run. Whole vectors follow `promoted` step by step; the last few sums, and vectors with a NaN, call it.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "wavemma/sim/vector/promotion_kernel.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <bit>
#include <cmath>

#include "wavemma/sim/gemm/element_rules.h"
#include "wavemma/sim/gemm/promotion.h"

HWY_BEFORE_NAMESPACE();
namespace wavemma::HWY_NAMESPACE {

void promote_sums(ScaleRule rule, float a, std::span<const float> b, const std::uint32_t* sums, std::uint32_t* totals) {
  namespace hn = hwy::HWY_NAMESPACE;
  const hn::ScalableTag<float> d;
  const hn::RebindToUnsigned<decltype(d)> words;
  const auto a_scale = hn::Set(d, a);
  std::size_t j = 0;
  // Highway's MulAdd rounds twice where the CPU has no such instruction.
  for (; (HWY_NATIVE_FMA || !rule.fused) && j + hn::Lanes(d) <= b.size(); j += hn::Lanes(d)) {
    auto other = hn::BitCast(d, hn::LoadU(words, sums + j));
    auto first = a_scale;
    auto second = hn::LoadU(d, b.data() + j);
    if (rule.order != ScaleOrder::kProduct) std::swap(other, rule.order == ScaleOrder::kAFirst ? second : first);
    const auto rounded = hn::Mul(first, second);
    const auto before = hn::BitCast(d, hn::LoadU(words, totals + j));
    const auto total = rule.fused ? hn::MulAdd(rounded, other, before) : hn::Add(hn::Mul(rounded, other), before);
    if (!hn::AllFalse(d, hn::IsNaN(total))) break;
    hn::StoreU(hn::BitCast(words, total), words, totals + j);
  }
  for (; j < b.size(); ++j) {
    totals[j] = promoted_code(rule, totals[j], sums[j], a, b[j]);
  }
}

}  // namespace wavemma::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace wavemma {

HWY_EXPORT(promote_sums);
void promote_run(ScaleRule rule, float a, std::span<const float> b, const std::uint32_t* sums, std::uint32_t* totals) {
  HWY_DYNAMIC_DISPATCH(promote_sums)(rule, a, b, sums, totals);
}

}  // namespace wavemma
#endif
