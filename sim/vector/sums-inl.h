// A tile's running values as f32, and the choice of the outputs that a floating-point kernel takes.

#if defined(WAVEMMA_SIM_VECTOR_SUMS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WAVEMMA_SIM_VECTOR_SUMS_INL_H
#undef WAVEMMA_SIM_VECTOR_SUMS_INL_H
#else
#define WAVEMMA_SIM_VECTOR_SUMS_INL_H
#endif

#include "wavemma/sim/vector/lanes-inl.h"

#if WAVEMMA_HAS_VECTORS
HWY_BEFORE_NAMESPACE();
namespace wavemma::HWY_NAMESPACE {

/// The exponents that a kernel can work with: products are below 2^top, and they and C are multiples of 2^bottom.
/// With the defaults, nothing that is aligned in f32 overflows, or underflows to zero, and no result is subnormal.
struct Window {
  int top = 60;
  int bottom = -100;
  int c_top = 100;
  bool takes_negative_zero = true;
};

/// Stands for an f16 infinity. No step's products can bring it back into range.
constexpr float kF16InfinityMark = 0x1p41F;
constexpr float kF16Largest = 65504;

class Sums {
 public:
  /// Reads the job's accumulators, and declines the outputs that are outside the window.
  HWY_INLINE Sums(TileJob& job, Window window) : job_(job) {
    const Format& format = *job.datapath.operation.instruction->c;
    const bool f16 = format.exponent_bits == kF16.exponent_bits;
    const float infinity = job.datapath.operation.saturate ? 0x1p127F : kF16InfinityMark;
    const int shift = 32 - format.width();
    const std::uint32_t* const accumulators = job.accumulators;
    for (int row = 0, rows = job.rows; row < rows; ++row) {
      std::uint32_t declined_in_row = 0;
      unroll<2>([&](int half) WAVEMMA_INLINE {
        const Ints codes = load_codes(accumulators + at(row, half));
        const Ints c = f16 ? from_f16(codes, infinity) : hn::ShiftLeftSame(codes, shift);
        const Ints magnitude = hn::And(c, ints(~kSignBit));
        IntMask declined =
            hn::Or(products_top(row, half) > ints(window.top), products_bottom(row, half) < ints(window.bottom));
        declined = hn::Or(declined, magnitude > ints(power_bits(window.c_top) - 1));
        declined = hn::Or(declined, hn::And(magnitude > ints(0), magnitude < ints(power_bits(window.bottom + 23))));
        if (!window.takes_negative_zero) declined = hn::Or(declined, c == ints(kSignBit));
        declined_in_row |= lane_bits(kInts, declined) << (half * kLanes);
        set(row, half, as_floats(hn::IfThenZeroElse(declined, c)));
      });
      job.declined[row] = declined_in_row;
    }
  }

  [[nodiscard]] HWY_INLINE Floats get(int row, int half) const {
    return hn::Load(kFloats, values_.data() + at(row, half));
  }
  HWY_INLINE void set(int row, int half, Floats sum) { hn::Store(sum, kFloats, values_.data() + at(row, half)); }
  [[nodiscard]] HWY_INLINE float* data() { return values_.data(); }

  [[nodiscard]] HWY_INLINE Ints products_top(int row, int half) const {
    return ints(job_.a.top[row]) + hn::Load(kInts, job_.b.top.data() + half * kLanes);
  }
  [[nodiscard]] HWY_INLINE Ints products_bottom(int row, int half) const {
    return ints(job_.a.bottom[row]) + hn::Load(kInts, job_.b.bottom.data() + half * kLanes);
  }

  /// Writes the outputs that were not declined. They must be values of D's format.
  HWY_INLINE void store() const {
    const Format& format = *job_.datapath.d;
    const bool f16 = format.exponent_bits == kF16.exponent_bits;
    const int shift = 32 - format.width();
    const Ints lane_bit = ints(1) << hn::Iota(kInts, 0);
    std::uint32_t* const accumulators = job_.accumulators;
    for (int row = 0, rows = job_.rows; row < rows; ++row) {
      const std::uint32_t declined = job_.declined[row];
      unroll<2>([&](int half) WAVEMMA_INLINE {
        const Floats sum = get(row, half);
        std::uint32_t* const place = accumulators + at(row, half);
        Ints codes = f16 ? to_f16(sum) : as_ints(hn::ShiftRightSame(as_words(sum), shift));
        if (declined != 0)
          codes = hn::IfThenElse(hn::TestBit(ints(declined >> (half * kLanes)), lane_bit), load_codes(place), codes);
        store_codes(codes, place);
      });
    }
  }

 private:
  static constexpr std::size_t at(std::size_t row, int half) { return row * kTileCols + half * kLanes; }

  /// A NaN becomes 2^127, which is outside every window.
  static HWY_INLINE Ints from_f16(Ints codes, float infinity) {
    const Ints magnitude = hn::And(codes, ints(0x7fff));
    Ints bits = as_ints(as_floats(hn::ShiftLeft<13>(magnitude)) * floats(0x1p112F));
    bits = hn::IfThenElse(magnitude == ints(0x7c00), as_ints(floats(infinity)), bits);
    bits = hn::IfThenElse(magnitude > ints(0x7c00), ints(power_bits(127)), bits);
    return hn::Or(bits, hn::ShiftLeft<16>(hn::Xor(codes, magnitude)));
  }

  static HWY_INLINE Ints to_f16(Floats sum) {
    const Ints magnitude = hn::Min(hn::ShiftRight<13>(as_ints(hn::Abs(sum) * floats(0x1p-112F))), ints(0x7c00));
    return hn::Or(magnitude, hn::And(hn::ShiftRight<16>(as_ints(sum)), ints(0x8000)));
  }

  TileJob& job_;
  alignas(kVectorAlignment) std::array<float, kTileRows * kTileCols> values_;
};

}  // namespace wavemma::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
