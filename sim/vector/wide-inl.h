// The SIMD lanes of arithmetic/fast_steps-inl.h, and the frame of the kernels in f64.

#if defined(WAVEMMA_SIM_VECTOR_WIDE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WAVEMMA_SIM_VECTOR_WIDE_INL_H
#undef WAVEMMA_SIM_VECTOR_WIDE_INL_H
#else
#define WAVEMMA_SIM_VECTOR_WIDE_INL_H
#endif

#include <bit>
#include <utility>

#include "wavemma/sim/vector/extremes.h"
#include "wavemma/sim/vector/factors-inl.h"
#include "wavemma/sim/vector/sums-inl.h"

#if WAVEMMA_HAS_VECTORS
HWY_BEFORE_NAMESPACE();
namespace wavemma::HWY_NAMESPACE {

constexpr int kQuarters = 4;
using Quarters = std::array<Doubles, kQuarters>;

constexpr int kWideFractionBits = kF64.fraction_bits;
constexpr std::int64_t kWideBinade = std::int64_t{1} << kWideFractionBits;
constexpr std::int64_t kWideExponentMask = 0x7ff * kWideBinade;

constexpr double wide_power(int exponent) { return std::bit_cast<double>((kF64.bias + exponent) * kWideBinade); }

/// x without its sign and fraction.
HWY_INLINE Doubles binade_of(Doubles x) { return hn::And(x, as_doubles(longs(kWideExponentMask))); }
/// 2^exponent * x and 2^exponent / x, for a power of two.
HWY_INLINE Doubles times_power(Doubles x, int exponent) {
  return as_doubles(as_longs(x) + longs(exponent * kWideBinade));
}
HWY_INLINE Doubles power_over(int exponent, Doubles x) {
  return as_doubles(longs(std::int64_t{2 * kF64.bias + exponent} << kWideFractionBits) - as_longs(x));  // May wrap.
}

// The CPU's mode gives these their direction, so each is for a kernel under that FloatMode.
HWY_INLINE Doubles add_down(Doubles x, Doubles y) { return x + y; }
HWY_INLINE Doubles add_toward_zero(Doubles x, Doubles y) { return x + y; }
HWY_INLINE Doubles fma_down(Doubles a, Doubles b, Doubles c) { return hn::MulAdd(a, b, c); }
HWY_INLINE Doubles fma_toward_zero(Doubles a, Doubles b, Doubles c) { return hn::MulAdd(a, b, c); }
HWY_INLINE Floats flushed_sum(Floats x, Floats y) { return x + y; }

#if WAVEMMA_AVX512
/// In any mode. It raises no flag.
HWY_INLINE Doubles fma_to_nearest(Doubles a, Doubles b, Doubles c) {
  return Doubles{_mm512_fmadd_round_pd(a.raw, b.raw, c.raw, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC)};
}
#endif

HWY_INLINE Doubles negated(Doubles x) { return hn::Neg(x); }
HWY_INLINE Doubles magnitude_of(Doubles x) { return hn::Abs(x); }
HWY_INLINE Doubles with_sign_of(Doubles sign, Doubles x) { return hn::CopySign(x, sign); }
HWY_INLINE Doubles larger_binade(Doubles x, Doubles y) { return hn::Max(x, y); }
HWY_INLINE Doubles zero_if_lower(Doubles binade, Doubles limit, Doubles x) {
  return hn::IfThenZeroElse(binade < limit, x);
}
/// The anchor whose grid lies `bits` below a binade.
HWY_INLINE Doubles anchor_for(Doubles binade, int bits) {
  return as_doubles(as_longs(binade) + longs((kWideFractionBits - bits) * kWideBinade + kWideBinade / 2));
}

#define WAVEMMA_LANE HWY_INLINE
#include "wavemma/sim/arithmetic/fast_steps-inl.h"

// Each factor has a 16-bit *wide term*. The sum of two is the top of the anchor whose grid lies 24 bits below their
// product's nominal exponent, so a group's anchor is the maximum of those sums. A zero has an exponent below all
// others.
constexpr int kWideTermBinade = 1 << 4;
constexpr int kZeroExponent = -450;

constexpr int anchor_term(int grid) {
  return (kF64.bias + kWideFractionBits + grid) * kWideTermBinade + kWideTermBinade / 2;
}
constexpr int kWideTermOfOne = anchor_term(-kAlignmentBits) / 2;

/// The anchors for one quarter of a row. The other quarters' terms end up in their fractions.
HWY_INLINE Doubles unpack_anchors(Halves terms, int quarter) {
  const Longs bits = as_longs(terms);
  if (quarter < 2) return as_doubles(quarter == 0 ? hn::ShiftLeft<48>(bits) : hn::ShiftLeft<16>(bits));
  return as_doubles(quarter == 2 ? hn::ShiftLeft<32>(bits) : bits);
}

/// Terms are below 2^15, and every target has a signed maximum.
HWY_INLINE Halves greater_terms(Halves x, Halves y) {
  const hn::RebindToSigned<decltype(kHalves)> d;
  return as_halves(hn::Max(hn::BitCast(d, x), hn::BitCast(d, y)));
}

// Nudging adds a few last bits to each magnitude.
constexpr int kNudge = 4;
constexpr double kNudgedZero = wide_power(-500);

HWY_INLINE Doubles nudged(Doubles x) {
  const Doubles magnitude = hn::Abs(x);
  const Doubles larger = hn::Max(as_doubles(as_longs(magnitude) + longs(kNudge)), doubles(kNudgedZero));
  return hn::IfThenElse(magnitude < doubles(wide_power(1000)), hn::CopySignToAbs(larger, x), x);
}

/// Rounds to f32's precision, to nearest even in any mode, and raises no flag. If x is kShort, its last bit is clear.
template <bool kShort>
HWY_INLINE Doubles round_to_24_bits(Doubles x) {
  constexpr int kDropped = kWideFractionBits - kF32.fraction_bits;
#if WAVEMMA_AVX512
  // x times 2^29 can be its own anchor, unless the sum reaches the next binade and loses that last bit.
  const Doubles base = kShort ? x : binade_of(x);
  const Doubles factor = doubles((kShort ? 1 : 1.5) * wide_power(kDropped));
  return hn::NegMulAdd(base, factor, fma_to_nearest(base, factor, x));
#else
  const hn::RebindToUnsigned<decltype(kLongs)> d;
  const Longs odd = hn::And(as_longs(hn::ShiftRight<kDropped>(hn::BitCast(d, x))), longs(1));
  return as_doubles(hn::And(as_longs(x) + longs((1 << (kDropped - 1)) - 1) + odd, longs(-(1 << kDropped))));
#endif
}

/// Rounds to a format's precision, to nearest even in any mode, with gradual underflow but without overflow.
class Rounder {
 public:
  HWY_INLINE Rounder(int fraction_bits, int min_exponent)
      : least_binade_(doubles(wide_power(min_exponent))),
        largest_binade_(least_binade_),
        anchor_of_one_(doubles(1.5 * wide_power(kWideFractionBits - fraction_bits))),
        fraction_bits_(fraction_bits) {}

  /// A result of zero may have either sign. `binade` is x's, or that of a value that rounds as x does.
  HWY_INLINE Doubles operator()(Doubles x, Doubles binade) {
    largest_binade_ = hn::Max(largest_binade_, binade);
    return round_in(hn::Max(binade, least_binade_), x);
  }
  HWY_INLINE Doubles operator()(Doubles x) { return (*this)(x, binade_of(x)); }

  /// Whether anything that it has rounded was 2^exponent or more.
  [[nodiscard]] HWY_INLINE bool has_reached(int exponent) const {
    return !hn::AllTrue(kDoubles, largest_binade_ < doubles(wide_power(exponent)));
  }

 private:
  [[nodiscard]] HWY_INLINE Doubles round_in(Doubles binade, Doubles x) const {
#if WAVEMMA_AVX512
    return hn::NegMulAdd(binade, anchor_of_one_, fma_to_nearest(binade, anchor_of_one_, x));
#else
    return hn::Round(x * power_over(fraction_bits_, binade)) * times_power(binade, -fraction_bits_);
#endif
  }

  Doubles least_binade_;
  Doubles largest_binade_;
  [[maybe_unused]] Doubles anchor_of_one_;
  [[maybe_unused]] int fraction_bits_;
};

/// Sums as f64, for a kernel that holds them in registers from its first step to its last. It must leave values of f32.
class WidenedSums {
  static constexpr hn::Half<decltype(kFloats)> kNarrow{};

 public:
  explicit WidenedSums(Sums& sums) : values_(sums.data()) {}

  [[nodiscard]] HWY_INLINE Doubles get(std::size_t row, int quarter) const {
    return hn::PromoteTo(kDoubles, hn::Load(kNarrow, at(row, quarter)));
  }
  /// A zero becomes +0.
  HWY_INLINE void set(std::size_t row, int quarter, Doubles x) {
    hn::Store(hn::DemoteTo(kNarrow, hn::IfThenZeroElse(x == doubles(0), x)), kNarrow, at(row, quarter));
  }

 private:
  [[nodiscard]] float* at(std::size_t row, int quarter) const {
    return values_ + row * kTileCols + quarter * kWideLanes;
  }

  float* values_;
};

/// A tile's running values as f64.
class WideTile {
 public:
  [[nodiscard]] HWY_INLINE Doubles get(std::size_t row, int quarter) const {
    return hn::Load(kDoubles, values_.data() + at(row, quarter));
  }
  HWY_INLINE void set(std::size_t row, int quarter, Doubles x) {
    hn::Store(x, kDoubles, values_.data() + at(row, quarter));
  }

  [[nodiscard]] double* data() { return values_.data(); }

  [[nodiscard]] HWY_INLINE bool has_finite(int rows) const {
    for (int at = 0; at < rows * kTileCols; at += kWideLanes) {
      if (!hn::AllFalse(kDoubles, hn::IsFinite(hn::Load(kDoubles, &values_[at])))) return true;
    }
    return false;
  }

  HWY_INLINE void read(const Sums& sums) {
    for (int at = 0, end = sums.size(); at < end; at += kLanes) {
      unroll<2>([&](int part) WAVEMMA_INLINE {
        hn::Store(widen(sums.get(at), part), kDoubles, &values_[at + part * kWideLanes]);
      });
    }
  }

  /// A zero becomes +0 first, so only a value that vanishes here gives -0.
  HWY_INLINE void truncate_to_bf16(int rows) {
    for (int row = 0; row < rows; ++row) {
      unroll<kQuarters>([&](int q) WAVEMMA_INLINE {
        const Doubles x = get(row, q);
        set(row, q,
            hn::IfThenZeroElse(x == doubles(0), truncated_to_bf16(x, doubles(wide_power(kBf16.min_exponent())))));
      });
    }
  }

  /// The values must be exact in f32. Unless zeros are `signed_zeros`, they become +0.
  HWY_INLINE void write(Sums& sums, bool signed_zeros) const {
    const hn::Half<decltype(kFloats)> half;
    const Ints unwanted = ints(signed_zeros ? 0 : kSignBit);
    for (int at = 0, end = sums.size(); at < end; at += kLanes) {
      const auto narrow = [&](int part) WAVEMMA_INLINE {
        return hn::DemoteTo(half, hn::Load(kDoubles, &values_[at + part * kWideLanes]));
      };
      const Ints bits = as_ints(hn::Combine(kFloats, narrow(1), narrow(0)));
      sums.set(at, as_floats(hn::IfThenZeroElse(bits == unwanted, bits)));
    }
  }

 private:
  static constexpr std::size_t at(std::size_t row, int quarter) { return row * kTileCols + quarter * kWideLanes; }

  alignas(kVectorAlignment) std::array<double, kTileSize> values_;
};

/// Turns step(first, before, after) into what run_general takes.
template <class RunStep>
HWY_INLINE auto step_by_step(const TileJob& job, const RunStep& step) {
  return [&](int first, int end, const WideTile& before, WideTile& after) WAVEMMA_INLINE {
    for (; first < end; first += job.step_length) step(first, before, after);
  };
}

/// The frame of a general kernel. steps(first, end, before, after) runs the steps of those products, rounds with
/// `round`, and may get one tile as both. If there are extremes to settle, or results to truncate, it gets one step at
/// a time.
template <class RunSteps>
HWY_INLINE void run_general(const TileJob& job, Sums& sums, const Extremes& extremes, const Rounder& round,
                            bool signed_zeros, const RunSteps& steps) {
  const bool truncates = *extremes.rounded != *job.datapath.d;
  std::array<WideTile, 2> tiles;
  WideTile* before = tiles.data();
  // Overflow is so rare that it is cheaper to start again after one.
  for (bool extreme = sums.has_large() || has_special_products(job, extremes);; extreme = true) {
    WideTile* after = &tiles[extreme ? 1 : 0];
    before->read(sums);
    const int depth = job.a.depth;
    for (int first = 0, length = extreme || truncates ? job.step_length : depth; first < depth; first += length) {
      // Once all sums are infinities or NaNs, settling alone decides them.
      if (!extreme || before->has_finite(job.rows)) steps(first, first + length, *before, *after);
      if (extreme) settle_extremes(job, extremes, first, before->data(), after->data());
      if (truncates) after->truncate_to_bf16(job.rows);
      std::swap(before, after);
    }
    if (extreme || !round.has_reached(extremes.rounded->max_exponent())) break;
  }
  before->write(sums, signed_zeros);
  sums.store();
}

}  // namespace wavemma::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
