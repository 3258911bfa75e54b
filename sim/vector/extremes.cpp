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
HWY_INLINE void scan(const StepFactors& factors, const StepFactors& signs, int length, Doubles overflow, bool payloads,
                     Scan& found) {
  const auto true_value = [](Doubles x) WAVEMMA_INLINE {
    return kForm == PanelForm::kNudged ? hn::IfThenZeroElse(hn::Abs(x) == doubles(kNudgedZero), x) : x;
  };
  for (int p = 0; p < length; ++p) {
    unroll<kQuarters>([&](int q) WAVEMMA_INLINE {
      const Doubles a = true_value(factors.a(0, p, q));
      const Doubles b = true_value(factors.b(0, p, q));
      if constexpr (kForm == PanelForm::kSplit) {
        const Doubles magnitude = hn::IfThenElse(a * b >= overflow, doubles(kInfinity), a * b);
        found.products[q] = found.products[q] + hn::Xor3(magnitude, signs.a(0, p, q), signs.b(0, p, q));
      } else {
        found.products[q] = hn::MulAdd(a, b, found.products[q]);
      }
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

HWY_INLINE Doubles wide_value(const Format& format, Code code) {
  return widen(as_floats(to_f32_bits(format, ints(static_cast<std::int64_t>(code)))), 0);
}

template <PanelForm kForm, bool kSparse>
void settle_rows(const TileJob& job, const Extremes& extremes, int first, const double* before,
                 double* HWY_RESTRICT after) {
  const Datapath& datapath = job.datapath;
  const bool payloads = has_payloads(datapath.arithmetic.nans);
  const Doubles largest = wide_value(*extremes.rounded, extremes.rounded->largest());
  const Doubles overflowed = datapath.operation.saturate ? largest : doubles(kInfinity);
  const Doubles product_overflow = doubles(extremes.products_overflow ? 0x1p128 : kInfinity);
  const Doubles invalid = wide_value(*datapath.d, invalid_nan(datapath.arithmetic.nans, *datapath.d));
  const Doubles from_factor = wide_value(*datapath.d, invalid_nan(NanRule::kRdnaFp8, *datapath.d));
  const int scanned = has_special_products(job, extremes) ? job.step_length : 0;
  // With these known, the compiler takes the columns' share of the work out of the loop over rows.
  constexpr bool kIsRdna3 = kForm == PanelForm::kNudged;
  const bool saturates_specials = datapath.operation.saturate_specials;
  const auto factors = Factors<double, kSparse>(job).from(first);
  const auto signs = kForm == PanelForm::kSplit
                         ? Factors<double, kSparse>(job, job.a.signs.data(), job.b.signs.data()).from(first)
                         : factors;

  for (int row = 0, rows = job.rows; row < rows; ++row) {
    const Doubles zero = doubles(0);
    Scan found{{zero, zero, zero, zero}, {zero, zero, zero, zero}};
    scan<kForm>(factors.below(row), signs.below(row), kIsRdna3 ? 2 : scanned, product_overflow, kIsRdna3 || payloads,
                found);
    const auto at = [&](int q) { return row * kTileCols + q * kWideLanes; };
    const Quarters c = each<kQuarters>([&](int q) WAVEMMA_INLINE { return hn::Load(kDoubles, before + at(q)); });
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

}  // namespace

void settle(const TileJob& job, const Extremes& extremes, int first, const double* before, double* after) {
  using enum PanelForm;
  const bool sparse = job.datapath.operation.instruction->sparse;
  const auto run = extremes.form == kNudged  ? settle_rows<kNudged, false>
                   : extremes.form == kSplit ? (sparse ? settle_rows<kSplit, true> : settle_rows<kSplit, false>)
                                             : (sparse ? settle_rows<kWide, true> : settle_rows<kWide, false>);
  run(job, extremes, first, before, after);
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
