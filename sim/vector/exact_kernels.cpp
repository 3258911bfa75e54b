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
#include <utility>

#include "wavemma/sim/vector/sums-inl.h"

HWY_BEFORE_NAMESPACE();
namespace wavemma::HWY_NAMESPACE {
#if WAVEMMA_HAS_VECTORS
namespace {

constexpr int kWideLanes = kLanes / 2;
constexpr int kQuarters = 4;
constexpr int kTileSize = kTileRows * kTileCols;

using WideMask = decltype(hn::FirstN(kDoubles, 0));

/// A rounded sum, and exactly what the rounding left out.
template <class V>
struct SumAndError {
  V sum;
  V error;
};

/// The sum rounded to odd instead. Rounding that to fewer bits gives what rounding the exact sum would.
template <class D, class V>
HWY_INLINE V round_to_odd(D d, const SumAndError<V>& x) {
  const hn::RebindToUnsigned<D> bits;
  const auto inexact = hn::IfThenElseZero(hn::RebindMask(bits, x.error != hn::Zero(d)), hn::Set(bits, 1));
  const auto opposite_signs = hn::ShiftRight<8 * sizeof(hn::TFromD<D>) - 1>(hn::BitCast(bits, hn::Xor(x.sum, x.error)));
  return hn::BitCast(d, hn::Or(hn::BitCast(bits, x.sum) - hn::And(opposite_signs, inexact), inexact));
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

HWY_INLINE Doubles power_of_two(int exponent) {
  return hn::BitCast(kDoubles, hn::Set(kLongs, std::int64_t{1023 + exponent} << 52));
}

/// Rounds to the output's format.
class Rounder {
 public:
  HWY_INLINE explicit Rounder(const Datapath& datapath)
      : least_binade_(power_of_two(datapath.d->min_exponent())),
        shifter_(doubles(1.5) * power_of_two(52 - datapath.d->fraction_bits)),
        half_unit_(power_of_two(-datapath.d->fraction_bits - 1)),
        overflow_(doubles(datapath.operation.saturate ? kF16Largest : kF16InfinityMark)),
        is_f16_(*datapath.d == kF16) {}

  [[nodiscard]] bool is_f16() const { return is_f16_; }

  [[nodiscard]] HWY_INLINE Doubles round(const SumAndError<Doubles>& x) const {
    return hn::NegMulAdd(binade(x.sum), shifter_, hn::MulAdd(binade(x.sum), shifter_, round_to_odd(kDoubles, x)));
  }

  /// The lanes whose rounding an error below `bound` could change, or that should have been an f16's -0.
  [[nodiscard]] HWY_INLINE WideMask doubtful(const SumAndError<Doubles>& x, Doubles rounded, Doubles bound) const {
    const WideMask near_tie = hn::And(hn::Abs(x.sum - rounded) == binade(x.sum) * half_unit_, hn::Abs(x.error) < bound);
    const WideMask too_small = hn::Abs(x.sum) < bound * doubles(0x1p56);
    return hn::Or(hn::Or(near_tie, too_small), hn::And(rounded == doubles(0), x.sum < doubles(0)));
  }

  [[nodiscard]] HWY_INLINE Doubles limit(Doubles rounded) const {
    if (!is_f16_) return rounded;
    return hn::IfThenElse(hn::Abs(rounded) > doubles(kF16Largest), hn::CopySignToAbs(overflow_, rounded), rounded);
  }

 private:
  [[nodiscard]] HWY_INLINE Doubles binade(Doubles x) const {
    return hn::Max(hn::And(x, power_of_two(1024)), least_binade_);
  }

  Doubles least_binade_;
  Doubles shifter_;
  Doubles half_unit_;
  Doubles overflow_;
  bool is_f16_;
};

/// `kLength` is the step's length, or 0 if only the job knows it.
template <bool kSparse, int kLength, bool kCareful>
HWY_INLINE void run_steps(TileJob& job, WideTile& tile, const Rounder& rounder) {
  constexpr int kUnrolled = kLength == 0 ? 1 : kLength;
  const PanelArrays arrays(job);
  const int length = kLength == 0 ? job.datapath.step_length() : kLength;
  const int rows = job.rows;
  for (int first = 0, depth = job.a.depth; first < depth; first += length) {
    const auto at = [](int row, int quarter) { return row * kTileCols + quarter * kWideLanes; };
    const auto sum_row = [&](int row) WAVEMMA_INLINE {
      std::array<Doubles, kQuarters> high;
      std::array<Doubles, kQuarters> low;
      unroll<kQuarters>([&](int q) WAVEMMA_INLINE {
        const Doubles c = hn::Load(kDoubles, &tile.sums[at(row, q)]);
        const Doubles offset = hn::Load(kDoubles, &tile.offsets[at(row, q)]);
        high[q] = offset + c;
        low[q] = c + (offset - high[q]);
      });
      for (int done = 0; done < length; done += kUnrolled) {
        const RowFactors<kSparse> factors(arrays, row, first + done);
        unroll<kUnrolled * kQuarters>([&](int i) WAVEMMA_INLINE {
          const Doubles a = factors.wide_a(i / kQuarters);
          const Doubles b = factors.wide_b(i / kQuarters, i % kQuarters);
          const Doubles before = std::exchange(high[i % kQuarters], hn::MulAdd(a, b, high[i % kQuarters]));
          low[i % kQuarters] = low[i % kQuarters] + hn::MulAdd(a, b, before - high[i % kQuarters]);
        });
      }
      return std::array{high, low};
    };
    pipeline(rows, sum_row, [&](int row, const std::array<std::array<Doubles, kQuarters>, 2>& parts) WAVEMMA_INLINE {
      unroll<kQuarters>([&](int q) WAVEMMA_INLINE {
        const Doubles high = parts[0][q] - hn::Load(kDoubles, &tile.offsets[at(row, q)]);
        const Doubles sum = high + parts[1][q];
        const SumAndError<Doubles> total{sum, (high - sum) + parts[1][q]};
        Doubles rounded = rounder.round(total);
        if constexpr (kCareful) {
          const WideMask doubtful = rounder.doubtful(total, rounded, hn::Load(kDoubles, &tile.errors[at(row, q)]));
          job.declined[row] |= lane_bits(kDoubles, doubtful) << (q * kWideLanes);
          rounded = rounder.limit(rounded);
        }
        hn::Store(rounded, kDoubles, &tile.sums[at(row, q)]);
      });
    });
  }
}

template <bool kSparse>
void run_exact(TileJob& job) {
  const bool keeps_negative_zero = std::get<ExactStep>(job.datapath.arithmetic.algorithm).keeps_negative_zero;
  Sums sums(job, {.top = 116, .bottom = -126, .c_top = 124, .takes_negative_zero = !keeps_negative_zero});
  WideTile tile;
  choose_grids(job, sums, tile);
  const Rounder rounder(job.datapath);
  // Only short steps round so often that the checks show in their time.
  if (!kSparse && job.datapath.step_length() == 4 && tile.all_exact && !rounder.is_f16()) {
    run_steps<false, 4, false>(job, tile, rounder);
  } else {
    run_steps<kSparse, 0, true>(job, tile, rounder);
  }
  const hn::Half<decltype(kFloats)> narrow;
  for (int at = 0; at < job.rows * kTileCols; at += kWideLanes) {
    hn::Store(hn::DemoteTo(narrow, hn::Load(kDoubles, &tile.sums[at])), narrow, sums.data() + at);
  }
  sums.store();
}

/// Knuth's TwoSum.
HWY_INLINE SumAndError<Floats> two_sum(Floats x, Floats y) {
  const Floats sum = x + y;
  const Floats y_part = sum - x;
  return {sum, (x - (sum - y_part)) + (y - y_part)};
}

/// Steps of two products need no f64: three f32 are added with one rounding as Boldo and Melquiond show in "Emulation
/// of a FMA and correctly-rounded sums" (2008).
void run_exact_pairs(TileJob& job) {
  Sums sums(job, {.takes_negative_zero = false});
  const PanelArrays arrays(job);
  const int rows = job.rows;
  struct Terms {
    SumAndError<Floats> total;
    Floats pair_error;
  };
  for (int first = 0, depth = job.a.depth; first < depth; first += 2) {
    const auto add_row = [&](int row) WAVEMMA_INLINE {
      const RowFactors<false> factors(arrays, row, first);
      const auto add = [&](int half) WAVEMMA_INLINE {
        const SumAndError pair = two_sum(factors.product(0, half), factors.product(1, half));
        return Terms{two_sum(sums.get(row, half), pair.sum), pair.error};
      };
      return std::array{add(0), add(1)};
    };
    pipeline(rows, add_row, [&](int row, const std::array<Terms, 2>& terms) WAVEMMA_INLINE {
      unroll<2>([&](int half) WAVEMMA_INLINE {
        const Floats rest = round_to_odd(kFloats, two_sum(terms[half].total.error, terms[half].pair_error));
        sums.set(row, half, terms[half].total.sum + rest);
      });
    });
  }
  sums.store();
}

}  // namespace

TileKernel exact_kernel(const Datapath& datapath) {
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
TileKernel exact_kernel(const Datapath& /*datapath*/) { return {}; }
#endif
}  // namespace wavemma::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace wavemma {

HWY_EXPORT(exact_kernel);
TileKernel select_exact_kernel(const Datapath& datapath) { return HWY_DYNAMIC_DISPATCH(exact_kernel)(datapath); }

}  // namespace wavemma
#endif
