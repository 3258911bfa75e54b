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

/// Terms whose sum is wanted exactly, in the lanes of a mask. Every operation on them is exact.
class Terms {
 public:
  HWY_INLINE explicit Terms(WideMask lanes) : largest_(doubles(0)), lanes_(lanes) {}

  HWY_INLINE void add(Doubles term) {
    terms_[count_] = hn::IfThenElseZero(lanes_, term);
    largest_ = hn::Max(largest_, hn::Abs(terms_[count_++]));
  }

  /// A value that rounds to 24 bits or fewer as the sum does.
  HWY_INLINE Doubles sum() {
    // Every value at which a rounding changes is on this grid, so the side of the nearest point on it is enough.
    const Doubles rough = take_leading_bits(doubles(0));
    const Doubles grid = times_power(nonzero_binade(rough), -25);
    const Doubles point = hn::Round(rough * power_over(0, grid)) * grid;
    const Doubles rest = take_leading_bits(rough - point);
    const Doubles sum = point + hn::IfThenZeroElse(rest == doubles(0), hn::CopySignToAbs(times_power(grid, -4), rest));
    return hn::IfThenZeroElse(sum == doubles(0), sum);
  }

 private:
  static HWY_INLINE Doubles nonzero_binade(Doubles x) { return hn::Max(binade_of(x), doubles(wide_power(-900))); }

  /// Moves bits from the terms to the total until what is left of them is below 2^-28 of it.
  HWY_INLINE Doubles take_leading_bits(Doubles total) {
    while (!hn::AllFalse(kDoubles, hn::Abs(total) < largest_ * doubles(0x1p36))) {
      const Doubles grid = times_power(nonzero_binade(hn::Max(largest_, hn::Abs(total))), -43);
      Doubles units = doubles(0);
      largest_ = doubles(0);
      for (int i = 0; i < count_; ++i) {
        const Doubles taken = hn::Trunc(terms_[i] * power_over(0, grid));
        terms_[i] = hn::NegMulAdd(taken, grid, terms_[i]);
        units = units + taken;
        largest_ = hn::Max(largest_, hn::Abs(terms_[i]));
      }
      total = hn::MulAdd(units, grid, total);
    }
    return total;
  }

  std::array<Doubles, kMaxProducts + 1> terms_;
  Doubles largest_;
  WideMask lanes_;
  int count_ = 0;
};

/// Replaces the doubtful lanes of one vector of results.
template <bool kSparse>
HWY_NOINLINE void decide(const TileJob& job, int first, int row, int q, const double* c, const double* doubts,
                         WideTile& results) {
  const auto factors = Factors<double, kSparse, false>(job).from(first);
  const WideMask doubtful = hn::Load(kDoubles, doubts) != doubles(0);
  Terms terms(doubtful);
  terms.add(hn::Load(kDoubles, c));
  for (int p = 0; p < job.step_length; ++p) terms.add(factors.product(row, p, q));
  const Doubles sum = terms.sum();
  Rounder round(job.datapath.d->fraction_bits, job.datapath.d->min_exponent());
  results.set(row, q, hn::IfThenElse(doubtful, hn::CopySign(round(sum), sum), results.get(row, q)));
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
        const Doubles other = hn::CopySign(round.unwatched(lower[q]), lower[q]);
        doubtful[q] = hn::AndNot(hn::RebindMask(kDoubles, as_longs(result) == as_longs(other)), lower[q] < upper);
        after.set(row, q, result);
      });
      if (HWY_LIKELY(
              hn::AllFalse(kDoubles, hn::Or(hn::Or(doubtful[0], doubtful[1]), hn::Or(doubtful[2], doubtful[3])))))
        continue;
      // Through memory, since the call would otherwise keep these vectors out of registers.
      alignas(kVectorAlignment) std::array<double, 2 * kTileCols> saved;
      unroll<kQuarters>([&](int q) WAVEMMA_INLINE {
        hn::Store(c[q], kDoubles, &saved[q * kWideLanes]);
        hn::Store(hn::IfThenElseZero(doubtful[q], doubles(1)), kDoubles, &saved[kTileCols + q * kWideLanes]);
      });
      for (int q = 0; q < kQuarters; ++q) {
        const double* const doubts = &saved[kTileCols + q * kWideLanes];
        if (!hn::AllTrue(kDoubles, hn::Load(kDoubles, doubts) == doubles(0)))
          decide<kSparse>(job, first, row, q, &saved[q * kWideLanes], doubts, after);
      }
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
