// The vector twins of ExactStep, for inputs whose products f64 holds exactly.
//
// Most steps are exact in plain f32 or f64. The general kernel rounds each sum down and up in f64. Where those two
// would give different results, it takes the terms apart until the result is certain.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "wavemma/sim/vector/exact_kernels.cpp"
#include <hwy/foreach_target.h>

#include <bit>

#include "wavemma/sim/vector/wide-inl.h"

HWY_BEFORE_NAMESPACE();
namespace wavemma::HWY_NAMESPACE {
#if WAVEMMA_HAS_VECTORS
namespace {

bool keeps_negative_zero(const TileJob& job) {
  return std::get<ExactStep>(job.datapath.arithmetic.algorithm).keeps_negative_zero;
}

/// The kernels for a Window give only +0.
HWY_INLINE bool enter_window(const TileJob& job, Sums& sums) {
  return !(keeps_negative_zero(job) && sums.has_negative_zero()) && sums.enter_window(Window{}.bottom);
}

/// For products whose Window leaves their sum exact in f32.
template <bool kSparse>
bool run_in_f32(const TileJob& job) {
  Sums sums(job, rows_in_blocks(job));
  if (!enter_window(job, sums)) return false;
  const Factors<float, kSparse, false> panels(job);
  for (int first = 0, depth = job.a.depth, length = job.step_length; first < depth; first += length) {
    for (int row = 0; row < job.rows; row += kRowsAtOnce) {
      Block<Floats> products;
      for_each_in_block([&](int r, int half) WAVEMMA_INLINE { products[r][half] = floats(0); });
#pragma GCC unroll 4
      for (int p = 0; p < length; ++p) add_product(panels.below(row).from(first + p), 0, products);
      for_each_in_block([&](int r, int half)
                            WAVEMMA_INLINE { sums.set(row + r, half, sums.get(row + r, half) + products[r][half]); });
    }
  }
  sums.store();
  return true;
}

/// Adds in f64, and asks the CPU afterwards whether that was exact. Bounds could not tell: they would pair each panel's
/// least values, which hardly ever meet. kUnrolled divides the step's length.
template <bool kSparse, int kUnrolled>
bool run_in_f64(const TileJob& job) {
  Sums sums(job, rows_in_blocks(job));
  if (!enter_window(job, sums)) return false;
  WidenedSums tile(sums);
  const Factors<double, kSparse, false> panels(job);
  const int length = kUnrolled == 2 ? 2 : job.step_length;
  const auto run_block = [&](int row, int part) WAVEMMA_INLINE {
    Block<Doubles> running;
    for_each_in_block([&](int r, int half) WAVEMMA_INLINE { running[r][half] = tile.get(row + r, part + half); });
    for (int first = 0, depth = job.a.depth; first < depth; first += length) {
      for (int done = 0; done < length; done += kUnrolled)
        unroll<kUnrolled>([&](int p) WAVEMMA_INLINE {
          add_product(panels.below(row).right_of(part).from(first + done), p, running);
        });
      for_each_in_block([&](int r, int half)
                            WAVEMMA_INLINE { running[r][half] = round_to_24_bits<false>(running[r][half]); });
    }
    for_each_in_block([&](int r, int half) WAVEMMA_INLINE { tile.set(row + r, part + half, running[r][half]); });
  };
  const bool exact = computes_exactly([&]() HWY_ATTR {
    for (int part = 0; part * kWideLanes < job.cols; part += 2) {
      for (int row = 0; row < job.rows; row += kRowsAtOnce) run_block(row, part);
    }
  });
  if (!exact) return false;

  sums.store();
  return true;
}

HWY_INLINE bool any_of(const std::array<WideMask, kQuarters>& masks) {
  return !hn::AllFalse(kDoubles, hn::Or(hn::Or(masks[0], masks[1]), hn::Or(masks[2], masks[3])));
}

/// The terms of a row's outputs, whose sums are wanted exactly. Every operation on them is exact.
class Terms {
 public:
  HWY_INLINE Terms() : largest_(each<kQuarters>([](int) WAVEMMA_INLINE { return doubles(0); })) {}

  HWY_INLINE void add(const Quarters& terms) {
    terms_[count_++] = terms;
    unroll<kQuarters>([&](int q) WAVEMMA_INLINE { largest_[q] = hn::Max(largest_[q], hn::Abs(terms[q])); });
  }

  /// Values that round to 24 bits or fewer as the sums do.
  HWY_INLINE Quarters sums() {
    // Every value at which a rounding changes is on this grid, so the side of the nearest point on it is enough.
    const Quarters rough = take_leading_bits(each<kQuarters>([](int) WAVEMMA_INLINE { return doubles(0); }));
    const Quarters grids =
        each<kQuarters>([&](int q) WAVEMMA_INLINE { return times_power(nonzero_binade(rough[q]), -25); });
    const Quarters points =
        each<kQuarters>([&](int q) WAVEMMA_INLINE { return hn::Round(rough[q] * power_over(0, grids[q])) * grids[q]; });
    const Quarters rest =
        take_leading_bits(each<kQuarters>([&](int q) WAVEMMA_INLINE { return rough[q] - points[q]; }));
    return each<kQuarters>([&](int q) WAVEMMA_INLINE {
      const Doubles sum =
          points[q] + hn::IfThenZeroElse(rest[q] == doubles(0), hn::CopySignToAbs(times_power(grids[q], -4), rest[q]));
      return hn::IfThenZeroElse(sum == doubles(0), sum);
    });
  }

 private:
  static HWY_INLINE Doubles nonzero_binade(Doubles x) { return hn::Max(binade_of(x), doubles(wide_power(-900))); }

  /// Moves bits from the terms to the totals, about 43 at a time, until what is left of them is below 2^-28 of each.
  HWY_INLINE Quarters take_leading_bits(Quarters totals) {
    Quarters largest = largest_;
    while (any_of(
        each<kQuarters>([&](int q) WAVEMMA_INLINE { return hn::Abs(totals[q]) < largest[q] * doubles(0x1p36); }))) {
      const Quarters grids = each<kQuarters>([&](int q) WAVEMMA_INLINE {
        return times_power(nonzero_binade(hn::Max(largest[q], hn::Abs(totals[q]))), -43);
      });
      Quarters units = largest = each<kQuarters>([](int) WAVEMMA_INLINE { return doubles(0); });
      for (int i = 0, count = count_; i < count; ++i) {
        unroll<kQuarters>([&](int q) WAVEMMA_INLINE {
          const Doubles taken = hn::Trunc(terms_[i][q] * power_over(0, grids[q]));
          terms_[i][q] = hn::NegMulAdd(taken, grids[q], terms_[i][q]);
          units[q] = units[q] + taken;
          largest[q] = hn::Max(largest[q], hn::Abs(terms_[i][q]));
        });
      }
      unroll<kQuarters>([&](int q) WAVEMMA_INLINE { totals[q] = hn::MulAdd(units[q], grids[q], totals[q]); });
    }
    largest_ = largest;
    return totals;
  }

  std::array<Quarters, kMaxProducts + 1> terms_;
  Quarters largest_;
  int count_ = 0;
};

/// Replaces a row's doubtful results. `saved` has the row's accumulators, and then 1 for each doubtful output.
template <bool kSparse>
HWY_NOINLINE void decide(const TileJob& job, int first, int row, const double* saved, WideTile& results) {
  const auto factors = Factors<double, kSparse, false>(job).from(first).below(row);
  const auto load = [&](int vector) WAVEMMA_INLINE { return hn::Load(kDoubles, saved + vector * kWideLanes); };
  const auto doubtful = each<kQuarters>([&](int q) WAVEMMA_INLINE { return load(kQuarters + q) != doubles(0); });
  Terms terms;
  terms.add(each<kQuarters>([&](int q) WAVEMMA_INLINE { return hn::IfThenElseZero(doubtful[q], load(q)); }));
  for (int p = 0; p < job.step_length; ++p)
    terms.add(each<kQuarters>(
        [&](int q) WAVEMMA_INLINE { return hn::IfThenElseZero(doubtful[q], factors.product(0, p, q)); }));
  const Quarters sums = terms.sums();
  Rounder round(job.datapath.d->fraction_bits, job.datapath.d->min_exponent());
  unroll<kQuarters>([&](int q) WAVEMMA_INLINE {
    results.set(row, q, hn::IfThenElse(doubtful[q], hn::CopySign(round(sums[q]), sums[q]), results.get(row, q)));
  });
}

/// The general kernel, under FloatMode::kDown.
template <bool kSparse>
bool run_bracketed(const TileJob& job) {
  const Factors<double, kSparse, false> panels(job);
  Rounder round(job.datapath.d->fraction_bits, job.datapath.d->min_exponent());
  // Rounding up gives zeros the signs that rounding to nearest does. Adding -0 here makes them all +0.
  const Doubles zero = doubles(keeps_negative_zero(job) ? 0.0 : -0.0);
  const auto step = [&](int first, const WideTile& before, WideTile& after) WAVEMMA_INLINE {
    for (int row = 0, rows = job.rows, length = job.step_length; row < rows; ++row) {
      const auto factors = panels.from(first).below(row);
      const Quarters c = each<kQuarters>([&](int q) WAVEMMA_INLINE { return before.get(row, q); });
      Quarters lower = c;
      Quarters minus_upper = each<kQuarters>([&](int q) WAVEMMA_INLINE { return hn::Neg(c[q]) + zero; });
#pragma GCC unroll 2
      for (int p = 0; p < length; ++p) {
        unroll<kQuarters>([&](int q) WAVEMMA_INLINE {
          lower[q] = hn::MulAdd(factors.a(0, p, q), factors.b(0, p, q), lower[q]);
          minus_upper[q] = hn::NegMulAdd(factors.a(0, p, q), factors.b(0, p, q), minus_upper[q]);
        });
      }
      std::array<WideMask, kQuarters> doubtful;
      unroll<kQuarters>([&](int q) WAVEMMA_INLINE {
        const Doubles upper = hn::Neg(minus_upper[q]);
        const Doubles result = hn::CopySign(round(upper), upper);
        const Doubles other = hn::CopySign(round(lower[q]), lower[q]);
        doubtful[q] = hn::AndNot(hn::RebindMask(kDoubles, as_longs(result) == as_longs(other)), lower[q] < upper);
        after.set(row, q, result);
      });
      if (HWY_LIKELY(!any_of(doubtful))) continue;
      // Through memory, since the call would otherwise keep these vectors out of registers.
      alignas(kVectorAlignment) std::array<double, 2 * kTileCols> saved;
      unroll<kQuarters>([&](int q) WAVEMMA_INLINE {
        hn::Store(c[q], kDoubles, &saved[q * kWideLanes]);
        hn::Store(hn::IfThenElseZero(doubtful[q], doubles(1)), kDoubles, &saved[kTileCols + q * kWideLanes]);
      });
      decide<kSparse>(job, first, row, saved.data(), after);
    }
  };
  Sums sums(job);
  run_general(job, sums, {PanelForm::kWide, job.datapath.d}, round, true, step_by_step(job, step));
  return true;
}

template <bool kSparse>
TileKernels kernels_for(const Datapath& datapath) {
  const Operation& op = datapath.operation;
  const int length = datapath.step_length();
  TileKernels kernels;
  kernels.list[2] = {.run = run_bracketed<kSparse>, .form = PanelForm::kWide, .mode = FloatMode::kDown};
  if (*datapath.d != kF32) return kernels;
  if (op.a->width() + op.b->width() <= 12) {
    const int length_bits = static_cast<int>(std::bit_width(static_cast<unsigned>(length - 1)));
    kernels.list[0] = {.run = run_in_f32<kSparse>,
                       .form = PanelForm::kNarrow,
                       .window = Window{.span = 24 - length_bits, .narrow = true}};
  }
  // Beyond this span some sum is nearly always inexact.
  kernels.list[1] = {.run = length == 2       ? run_in_f64<kSparse, 2>
                            : length % 4 == 0 ? run_in_f64<kSparse, 4>
                                              : nullptr,
                     .form = PanelForm::kWide,
                     .window = Window{.span = 66}};
  return kernels;
}

}  // namespace

TileKernels exact_kernels(const Datapath& datapath) {
  if (!std::holds_alternative<ExactStep>(datapath.arithmetic.algorithm)) return {};
  return datapath.operation.instruction->sparse ? kernels_for<true>(datapath) : kernels_for<false>(datapath);
}
#else
TileKernels exact_kernels(const Datapath& /*datapath*/) { return {}; }
#endif
}  // namespace wavemma::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace wavemma {

HWY_EXPORT(exact_kernels);
TileKernels select_exact_kernels(const Datapath& datapath) { return HWY_DYNAMIC_DISPATCH(exact_kernels)(datapath); }

}  // namespace wavemma
#endif
