// The vector twin of ExactStep, for inputs whose products f64 holds exactly.
//
// A sum is kept in two doubles. The high one carries a large offset, so adding a product to it rounds on a fixed grid;
// what that rounding left out goes to the low one. Together they hold about 100 bits exactly. An output whose terms
// span more is declined only if the low part's error could change its rounding.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "wavemma/sim/vector/exact_kernels.cpp"
#include <hwy/foreach_target.h>

#include <bit>
#include <cmath>

#include "wavemma/sim/vector/sums-inl.h"

HWY_BEFORE_NAMESPACE();
namespace wavemma::HWY_NAMESPACE {
#if WAVEMMA_HAS_VECTORS
namespace {

constexpr int kWideLanes = kLanes / 2;
constexpr int kQuarters = 4;
constexpr int kTileSize = kTileRows * kTileCols;

using WideMask = decltype(hn::FirstN(kDoubles, 0));

/// x + y rounded to odd, given their rounded sum and its error: rounding that again gives what rounding x + y would.
template <class D, class V>
HWY_INLINE V round_to_odd(D d, V sum, V error) {
  const hn::RebindToSigned<D> bits;
  const auto inexact = hn::RebindMask(bits, error != hn::Zero(d));
  const auto rounded_away = hn::And(inexact, hn::BitCast(bits, hn::Xor(sum, error)) < hn::Zero(bits));
  const auto toward_zero = hn::BitCast(bits, sum) + hn::VecFromMask(bits, rounded_away);
  return hn::BitCast(d, hn::Or(toward_zero, hn::IfThenElseZero(inexact, hn::Set(bits, 1))));
}

/// For each output, its running value and its grid.
struct WideTile {
  alignas(kVectorAlignment) std::array<double, kTileSize> sums;
  alignas(kVectorAlignment) std::array<double, kTileSize> offsets;
  /// A bound on the low part's error; 0 where it is exact.
  alignas(kVectorAlignment) std::array<double, kTileSize> errors;
  bool all_exact = true;
};

HWY_INLINE void widen(Floats values, double factor, double* to) {
  const hn::Half<decltype(kFloats)> half;
  hn::Store(hn::PromoteTo(kDoubles, hn::LowerHalf(half, values)) * doubles(factor), kDoubles, to);
  hn::Store(hn::PromoteTo(kDoubles, hn::UpperHalf(half, values)) * doubles(factor), kDoubles, to + kWideLanes);
}

HWY_INLINE void choose_grids(const TileJob& job, const Sums& sums, WideTile& tile) {
  // Up to 2^length_bits residuals of half a grid unit each are added in 53 bits.
  const int length_bits = static_cast<int>(std::bit_width(static_cast<unsigned>(job.datapath.step_length())));
  const int depth_bits = static_cast<int>(std::bit_width(static_cast<unsigned>(job.a.depth)));
  const int least_top = *job.datapath.d == kF16 ? std::ilogb(kF16InfinityMark) + 1 : -100;
  for (int row = 0; row < job.rows; ++row) {
    for (int half = 0; half < 2; ++half) {
      const Floats c = sums.get(row, half);
      const Ints c_exponent = hn::ShiftRight<23>(as_ints(hn::Abs(c))) - ints(127);
      const Ints c_bottom = hn::IfThenElse(c_exponent == ints(-127), ints(127), c_exponent - ints(23));
      // No partial sum reaches 2^top, even after roundings; the grid is 2^(top - 51).
      const Ints largest = hn::Max(sums.products_top(row, half) + ints(depth_bits), c_exponent + ints(2));
      const Ints top = hn::Min(hn::Max(largest, ints(least_top)) + ints(1), ints(127));
      const IntMask inexact =
          hn::Min(sums.products_bottom(row, half), c_bottom) < top + ints(length_bits - 51 - 1 - 53);
      const Ints power = hn::ShiftLeft<23>(top + ints(127));
      const int at = row * kTileCols + half * kLanes;
      widen(c, 1, &tile.sums[at]);
      widen(as_floats(power), 3, &tile.offsets[at]);
      widen(as_floats(hn::IfThenElseZero(inexact, power)), 0x1p-104 * (1 << 2 * length_bits), &tile.errors[at]);
      tile.all_exact = tile.all_exact && hn::AllFalse(kInts, inexact);
    }
  }
}

/// Rounds high + low to the output's format.
class Rounder {
 public:
  explicit Rounder(const TileJob& job)
      : least_binade_(std::ldexp(1.0, job.datapath.d->min_exponent())),
        half_unit_(std::ldexp(0.5, -job.datapath.d->fraction_bits)),
        overflow_(job.datapath.operation.saturate ? kF16Largest : kF16InfinityMark),
        is_f16_(*job.datapath.d == kF16) {}

  /// Sets `doubtful` where the result may be wrong. `error` is null if the low parts are exact.
  HWY_INLINE Doubles round(Doubles high, Doubles low, const double* error, std::uint32_t& doubtful, int col) const {
    const Doubles sum = high + low;
    const Doubles left_out = (high - sum) + low;
    const Doubles exponent_mask = hn::BitCast(kDoubles, hn::Set(kLongs, 0x7ff0000000000000));
    const Doubles binade = hn::Max(hn::And(sum, exponent_mask), doubles(least_binade_));
    const Doubles shifter = doubles(0x1.8p53 * half_unit_);
    Doubles rounded =
        hn::NegMulAdd(binade, shifter, hn::MulAdd(binade, shifter, round_to_odd(kDoubles, sum, left_out)));
    if (error != nullptr) {
      const Doubles bound = hn::Load(kDoubles, error);
      const WideMask tie = hn::Abs(sum - rounded) == binade * doubles(half_unit_);
      const WideMask too_small = hn::Abs(sum) < bound * doubles(0x1p56);
      doubtful |= lane_bits(kDoubles, hn::Or(too_small, hn::And(tie, hn::Abs(left_out) < bound))) << col;
    }
    if (is_f16_) {
      const WideMask negative_zero = hn::And(rounded == doubles(0), sum < doubles(0));
      doubtful |= lane_bits(kDoubles, negative_zero) << col;
      rounded = hn::IfThenElse(hn::Abs(rounded) > doubles(kF16Largest), hn::CopySignToAbs(doubles(overflow_), rounded),
                               rounded);
    }
    return rounded;
  }

 private:
  double least_binade_;
  double half_unit_;
  double overflow_;
  bool is_f16_;
};

template <bool kSparse>
void run_exact(TileJob& job) {
  const bool keeps_negative_zero = std::get<ExactStep>(job.datapath.arithmetic.algorithm).keeps_negative_zero;
  Sums sums(job, {.top = 116, .bottom = -126, .c_top = 124, .takes_negative_zero = !keeps_negative_zero});
  WideTile tile;
  choose_grids(job, sums, tile);
  const Rounder rounder(job);
  const RowFactors<kSparse> all_factors(job);
  const int length = job.datapath.step_length();
  const int rows = job.rows;
  for (int first = 0, depth = job.a.depth; first < depth; first += length) {
    for (int row = 0; row < rows; ++row) {
      const auto at = [&](int quarter) { return row * kTileCols + quarter * kWideLanes; };
      std::array<Doubles, kQuarters> high;
      std::array<Doubles, kQuarters> low;
      WAVEMMA_UNROLL
      for (int q = 0; q < kQuarters; ++q) {
        const Doubles c = hn::Load(kDoubles, &tile.sums[at(q)]);
        const Doubles offset = hn::Load(kDoubles, &tile.offsets[at(q)]);
        high[q] = offset + c;
        low[q] = c + (offset - high[q]);
      }
      _Pragma("GCC unroll 2") for (int p = first; p < first + length; ++p) {
        const RowFactors<kSparse> factors = all_factors.at(row, p);
        WAVEMMA_UNROLL
        for (int q = 0; q < kQuarters; ++q) {
          const Doubles next = hn::MulAdd(factors.wide_a(0), factors.wide_b(0, q), high[q]);
          low[q] = low[q] + hn::MulAdd(factors.wide_a(0), factors.wide_b(0, q), high[q] - next);
          high[q] = next;
        }
      }
      WAVEMMA_UNROLL
      for (int q = 0; q < kQuarters; ++q) {
        const Doubles rounded =
            rounder.round(high[q] - hn::Load(kDoubles, &tile.offsets[at(q)]), low[q],
                          tile.all_exact ? nullptr : &tile.errors[at(q)], job.declined[row], q * kWideLanes);
        hn::Store(rounded, kDoubles, &tile.sums[at(q)]);
      }
    }
  }
  const hn::Half<decltype(kFloats)> narrow;
  for (int at = 0; at < rows * kTileCols; at += kWideLanes) {
    hn::Store(hn::DemoteTo(narrow, hn::Load(kDoubles, &tile.sums[at])), narrow, sums.data() + at);
  }
  sums.store();
}

struct SumAndError {
  Floats sum;
  Floats error;
};

/// Knuth's TwoSum.
HWY_INLINE SumAndError two_sum(Floats x, Floats y) {
  const Floats sum = x + y;
  const Floats y_part = sum - x;
  return {sum, (x - (sum - y_part)) + (y - y_part)};
}

/// Steps of two products need no f64: three f32 are added with one rounding as Boldo and Melquiond show in "Emulation
/// of a FMA and correctly-rounded sums" (2008).
void run_exact_pairs(TileJob& job) {
  Sums sums(job, {.takes_negative_zero = false});
  const RowFactors<false> all_factors(job);
  const int rows = job.rows;
  for (int first = 0, depth = job.a.depth; first < depth; first += 2) {
    std::array<SumAndError, 2 * kTileRows> pairs;
    for (int i = 0; i < 2 * rows; ++i) {
      const RowFactors<false> factors = all_factors.at(i / 2, first);
      pairs[i] = two_sum(factors.product(0, i % 2), factors.product(1, i % 2));
    }
    for (int i = 0; i < 2 * rows; ++i) {
      const SumAndError total = two_sum(sums.get(i / 2, i % 2), pairs[i].sum);
      sums.set(i / 2, i % 2, total.sum);
      pairs[i].sum = total.error;
    }
    for (int i = 0; i < 2 * rows; ++i) {
      const SumAndError rest = two_sum(pairs[i].sum, pairs[i].error);
      sums.set(i / 2, i % 2, sums.get(i / 2, i % 2) + round_to_odd(kFloats, rest.sum, rest.error));
    }
  }
  sums.store();
}

}  // namespace

Kernel exact_kernel(const Datapath& datapath) {
  const Operation& op = datapath.operation;
  if (!std::holds_alternative<ExactStep>(datapath.arithmetic.algorithm) || *op.a == kF64) return {};
  const int length = datapath.step_length();
  if (datapath.products() % length != 0) return {};
  if (*datapath.d != *op.instruction->c && length != datapath.products()) return {};
  const bool sparse = op.instruction->sparse;
  if (length == 2 && *datapath.d == kF32 && products_fit_f32(op) && !sparse)
    return {run_exact_pairs, PanelForm::kValues};
  return {sparse ? run_exact<true> : run_exact<false>, PanelForm::kWideValues};
}
#else
Kernel exact_kernel(const Datapath& /*datapath*/) { return {}; }
#endif
}  // namespace wavemma::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace wavemma {

HWY_EXPORT(exact_kernel);
Kernel select_exact_kernel(const Datapath& datapath) { return HWY_DYNAMIC_DISPATCH(exact_kernel)(datapath); }

}  // namespace wavemma
#endif
