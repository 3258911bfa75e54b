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

/// Sums of which only this counts: whether they are finite, which infinity, or a NaN.
struct Scan {
  Quarters products;
  Quarters squares;  ///< Of the factors, so a NaN only if one of them is.
};

template <PanelForm kForm, class StepFactors>
HWY_INLINE void scan(const StepFactors& factors, int length, bool payloads, Scan& found) {
  const auto true_value = [](Doubles x) WAVEMMA_INLINE {
    return kForm != PanelForm::kWide ? hn::IfThenZeroElse(hn::Abs(x) == doubles(kNudgedZero), x) : x;
  };
  for (int p = 0; p < length; ++p) {
    unroll<kQuarters>([&](int q) WAVEMMA_INLINE {
      found.products[q] = hn::MulAdd(true_value(factors.a(0, p, q)), true_value(factors.b(0, p, q)), found.products[q]);
    });
  }
  if (!payloads) return;
  std::array of_rows{doubles(0), doubles(0)};
  for (int p = 0; p < length; ++p) {
    unroll<2>([&](int half) WAVEMMA_INLINE {
      of_rows[half] = hn::MulAdd(factors.a(0, p, 2 * half), factors.a(0, p, 2 * half), of_rows[half]);
    });
    unroll<kQuarters>([&](int q) WAVEMMA_INLINE {
      found.squares[q] = hn::MulAdd(factors.b(0, p, q), factors.b(0, p, q), found.squares[q]);
    });
  }
  unroll<kQuarters>([&](int q) WAVEMMA_INLINE { found.squares[q] = found.squares[q] + of_rows[q / 2]; });
}

/// Adds an infinity for each sign that has a product beyond f32.
template <class StepFactors>
HWY_INLINE void scan_for_overflow(const StepFactors& factors, int length, Scan& found) {
  Quarters greatest = each<kQuarters>([](int) WAVEMMA_INLINE { return doubles(0); });
  Quarters least = greatest;
  for (int p = 0; p < length; ++p) {
    unroll<kQuarters>([&](int q) WAVEMMA_INLINE {
      const Doubles product = factors.a(0, p, q) * factors.b(0, p, q);
      greatest[q] = hn::Max(greatest[q], product);
      least[q] = hn::Min(least[q], product);
    });
  }
  const auto beyond = [](Doubles x)
                          WAVEMMA_INLINE { return hn::IfThenElseZero(x >= doubles(0x1p128), doubles(kInfinity)); };
  update(found.products,
         [&](int q) WAVEMMA_INLINE { return found.products[q] + beyond(greatest[q]) - beyond(hn::Neg(least[q])); });
}

HWY_INLINE Doubles wide_value(const Format& format, Code code) {
  return widen(as_floats(to_f32_bits(format, ints(static_cast<std::int64_t>(code)))), 0);
}

/// Whether a panel's values for these k are all finite.
HWY_INLINE bool are_finite(const Panel& panel, int first, int count) {
  const int used = panel.folded ? kTileRows : panel.lines;
  Doubles sum = doubles(0);
  for (int k = first; k < first + count; ++k) {
    for (int line = 0; line < used; line += kWideLanes)
      sum = sum + hn::Load(kDoubles, panel.wide_values.data() + k * panel.lines + line);
  }
  return hn::AllTrue(kDoubles, hn::IsFinite(sum));
}

/// Whether this step may have a factor that is not finite.
HWY_INLINE bool needs_scan(const TileJob& job, int first) {
  // A sparse step of odd length shares a group of four k with its neighbour.
  if (!job.a.index.empty() && job.step_length % 2 != 0) return true;
  const int k_per_product = job.b.depth / job.a.depth;
  return !(job.a.bounds.finite || are_finite(job.a, first, job.step_length)) ||
         !(job.b.bounds.finite || are_finite(job.b, first * k_per_product, job.step_length * k_per_product));
}

template <PanelForm kForm, bool kSparse, bool kScans>
void settle_rows(const TileJob& job, const Extremes& extremes, int first, const double* before,
                 double* HWY_RESTRICT after) {
  const Datapath& datapath = job.datapath;
  const bool payloads = has_payloads(datapath.arithmetic.nans);
  const Doubles largest = wide_value(*extremes.rounded, extremes.rounded->largest());
  const Doubles overflowed = datapath.operation.saturate ? largest : doubles(kInfinity);
  const bool overflows = kForm == PanelForm::kSigned && products_may_overflow(job, extremes);
  const Doubles invalid = wide_value(*datapath.d, invalid_nan(datapath.arithmetic.nans, *datapath.d));
  const Doubles from_factor = wide_value(*datapath.d, invalid_nan(NanRule::kRdnaFp8, *datapath.d));
  // With these known, the compiler takes the columns' share of the work out of the loop over rows.
  constexpr bool kIsRdna3 = kForm == PanelForm::kNudged;
  const bool saturates_specials = datapath.operation.saturate_specials;
  const auto factors = Factors<double, kSparse>(job).from(first);

  for (int row = 0, rows = job.rows; row < rows; ++row) {
    const Doubles zero = doubles(0);
    Scan found{{zero, zero, zero, zero}, {zero, zero, zero, zero}};
    const auto at = [&](int q) { return row * kTileCols + q * kWideLanes; };
    const Quarters c = each<kQuarters>([&](int q) WAVEMMA_INLINE { return hn::Load(kDoubles, before + at(q)); });
    // Without payloads, no product changes a NaN.
    const auto is_nan = [&](int q) WAVEMMA_INLINE { return hn::AllTrue(kDoubles, hn::IsNaN(c[q])); };
    if (payloads || !(is_nan(0) && is_nan(1) && is_nan(2) && is_nan(3))) {
      if constexpr (kScans)
        scan<kForm>(factors.below(row), kIsRdna3 ? 2 : job.step_length, kIsRdna3 || payloads, found);
      if (overflows) scan_for_overflow(factors.below(row), job.step_length, found);
    }
    Quarters nans{invalid, invalid, invalid, invalid};
    if (payloads) {
      nans = each<kQuarters>([&](int q) WAVEMMA_INLINE {
        const Doubles nan =
            hn::IfThenElse(hn::IsNaN(found.products[q]), invalid, hn::IfThenElse(hn::IsNaN(c[q]), c[q], invalid));
        return hn::IfThenElse(hn::IsNaN(found.squares[q]), from_factor, nan);
      });
    }
    Quarters results = each<kQuarters>([&](int q) WAVEMMA_INLINE {
      const Doubles rounded = hn::Load(kDoubles, after + at(q));
      const Doubles finite =
          hn::IfThenElse(hn::Abs(rounded) > largest, hn::CopySignToAbs(overflowed, rounded), rounded);
      const Doubles total = found.products[q] + c[q];
      return hn::IfThenElse(hn::IsNaN(total), nans[q], hn::IfThenElse(hn::IsInf(total), total, finite));
    });
    if (saturates_specials) {
      results = each<kQuarters>([&](int q) WAVEMMA_INLINE {
        return hn::IfThenZeroElse(hn::IsNaN(results[q]), hn::Min(hn::Max(results[q], hn::Neg(largest)), largest));
      });
    }
    unroll<kQuarters>([&](int q) WAVEMMA_INLINE { hn::Store(results[q], kDoubles, after + at(q)); });
  }
}

template <bool kScans>
auto settler(PanelForm form, bool sparse) {
  using enum PanelForm;
  if (form == kNudged) return settle_rows<kNudged, false, kScans>;
  if (form == kSigned) return sparse ? settle_rows<kSigned, true, kScans> : settle_rows<kSigned, false, kScans>;
  return sparse ? settle_rows<kWide, true, kScans> : settle_rows<kWide, false, kScans>;
}

}  // namespace

void settle(const TileJob& job, const Extremes& extremes, int first, const double* before, double* after) {
  const auto choose = needs_scan(job, first) ? settler<true> : settler<false>;
  choose(extremes.form, job.datapath.operation.instruction->sparse)(job, extremes, first, before, after);
}
#else
void settle(const TileJob& /*job*/, const Extremes& /*extremes*/, int /*first*/, const double* /*before*/,
            double* /*after*/) {}
#endif
}  // namespace wavemma::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace wavemma {

HWY_EXPORT(settle);
void settle_extremes(const TileJob& job, const Extremes& extremes, int first, const double* before, double* after) {
  HWY_DYNAMIC_DISPATCH(settle)(job, extremes, first, before, after);
}

}  // namespace wavemma
#endif
