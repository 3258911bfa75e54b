#include "wavemma/sim/vector/extremes.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "wavemma/sim/vector/extremes.cpp"
#include <hwy/foreach_target.h>

#include <limits>

#include "wavemma/sim/vector/wide-inl.h"

HWY_BEFORE_NAMESPACE();
namespace wavemma::HWY_NAMESPACE {
#if WAVEMMA_HAS_VECTORS
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// What a step's products say of its result.
struct Products {
  Quarters sum;  ///< Only whether it is finite, which infinity or a NaN counts.
  std::array<WideMask, kQuarters> nan_factor;
};

/// The value of a factor in one of the wide forms. `sign` is read only for kSplit.
template <class Sign>
HWY_INLINE Doubles true_value(PanelForm form, Doubles x, const Sign& sign) {
  if (form == PanelForm::kSplit) return hn::Or(x, sign());
  return form == PanelForm::kNudged ? hn::IfThenZeroElse(hn::Abs(x) == doubles(kNudgedZero), x) : x;
}

template <bool kSparse>
HWY_INLINE Products scan(const TileJob& job, const Extremes& extremes, int row, int first, Products found) {
  const auto factors = Factors<double, kSparse>(job).from(first);
  const auto signs = extremes.form == PanelForm::kSplit
                         ? Factors<double, kSparse>(job, job.a.signs.data(), job.b.signs.data()).from(first)
                         : factors;
  const bool payloads = has_payloads(job.datapath.arithmetic.nans);
  const bool overflows = extremes.products_overflow;
  const PanelForm form = extremes.form;
  for (int p = 0, length = job.step_length; p < length; ++p) {
    unroll<kQuarters>([&](int q) WAVEMMA_INLINE {
      const Doubles a = true_value(form, factors.a(row, p, q), [&]() WAVEMMA_INLINE { return signs.a(row, p, q); });
      const Doubles b = true_value(form, factors.b(row, p, q), [&]() WAVEMMA_INLINE { return signs.b(row, p, q); });
      Doubles product = a * b;
      if (overflows)
        product = hn::IfThenElse(hn::Abs(product) >= doubles(0x1p128), product * doubles(kInfinity), product);
      found.sum[q] = found.sum[q] + product;
      if (payloads) found.nan_factor[q] = hn::Or(found.nan_factor[q], hn::Or(hn::IsNaN(a), hn::IsNaN(b)));
    });
  }
  return found;
}

HWY_INLINE Doubles wide_value(const Format& format, Code code) {
  return widen(as_floats(to_f32_bits(format, ints(static_cast<std::int64_t>(code)))), 0);
}

}  // namespace

void settle(const TileJob& job, const Extremes& extremes, int first, const double* before, double* after) {
  const Datapath& datapath = job.datapath;
  const NanRule nans = datapath.arithmetic.nans;
  const Doubles largest = wide_value(*extremes.rounded, extremes.rounded->largest());
  const Doubles overflowed = datapath.operation.saturate ? largest : doubles(kInfinity);
  const Doubles invalid = wide_value(*datapath.d, invalid_nan(nans, *datapath.d));
  const Doubles from_factor = wide_value(*datapath.d, invalid_nan(NanRule::kRdnaFp8, *datapath.d));
  const bool scans = !job.a.bounds.finite || !job.b.bounds.finite ||
                     (extremes.products_overflow && job.a.bounds.top + job.b.bounds.top > 128);
  const bool sparse = datapath.operation.instruction->sparse;
  const bool saturates_specials = datapath.operation.saturate_specials;

  for (int row = 0, rows = job.rows; row < rows; ++row) {
    Products products{for_each_quarter([](int) WAVEMMA_INLINE { return doubles(0); }), {}};
    products.nan_factor.fill(hn::FirstN(kDoubles, 0));
    if (scans)
      products =
          sparse ? scan<true>(job, extremes, row, first, products) : scan<false>(job, extremes, row, first, products);
    unroll<kQuarters>([&](int q) WAVEMMA_INLINE {
      const int at = row * kTileCols + q * kWideLanes;
      const Doubles c = hn::Load(kDoubles, before + at);
      Doubles result = hn::Load(kDoubles, after + at);
      result = hn::IfThenElse(hn::Abs(result) > largest, hn::CopySignToAbs(overflowed, result), result);

      const Doubles total = products.sum[q] + c;
      Doubles nan = invalid;
      if (has_payloads(nans)) {
        nan = hn::IfThenElse(hn::AndNot(hn::IsNaN(products.sum[q]), hn::IsNaN(c)), c, nan);
        nan = hn::IfThenElse(products.nan_factor[q], from_factor, nan);
      }
      result = hn::IfThenElse(hn::Abs(total) < doubles(kInfinity), result, hn::IfThenElse(total == total, total, nan));
      if (saturates_specials)
        result = hn::IfThenZeroElse(hn::IsNaN(result), hn::Min(hn::Max(result, hn::Neg(largest)), largest));
      hn::Store(result, kDoubles, after + at);
    });
  }
}
#else
void settle(const TileJob& /*job*/, const Extremes& /*extremes*/, int /*first*/, const double* /*before*/,
            double* /*after*/) {}
#endif
}  // namespace wavemma::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace wavemma {

bool has_extremes(const TileJob& job, const Extremes& extremes) {
  constexpr int kLargestSafeTop = 116;  // A panel's products then add up to less than 2^124.
  const Bounds& a = job.a.bounds;
  const Bounds& b = job.b.bounds;
  return !a.finite || !b.finite || a.top + b.top > kLargestSafeTop || *extremes.rounded == kF16;
}

HWY_EXPORT(settle);
void settle_extremes(const TileJob& job, const Extremes& extremes, int first, const double* before, double* after) {
  HWY_DYNAMIC_DISPATCH(settle)(job, extremes, first, before, after);
}

}  // namespace wavemma
#endif
