// A tile's running values as f32.

#if defined(WAVEMMA_SIM_VECTOR_SUMS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WAVEMMA_SIM_VECTOR_SUMS_INL_H
#undef WAVEMMA_SIM_VECTOR_SUMS_INL_H
#else
#define WAVEMMA_SIM_VECTOR_SUMS_INL_H
#endif

#include "wavemma/sim/arithmetic/steps.h"
#include "wavemma/sim/vector/lanes-inl.h"

#if WAVEMMA_HAS_VECTORS
HWY_BEFORE_NAMESPACE();
namespace wavemma::HWY_NAMESPACE {

constexpr float kF16Largest = 65504;

/// Products within a Window cannot change an accumulator of 2^this or more. Masks are made of such values.
constexpr int kInertExponent = 100;

/// The f32 bits of codes in f32, bf16 or f16. NaNs keep their payloads.
HWY_INLINE Ints to_f32_bits(const Format& format, Ints codes) {
  if (format.exponent_bits == kF32.exponent_bits)
    return hn::ShiftLeftSame(codes, kF32.fraction_bits - format.fraction_bits);
  const Ints magnitude = hn::And(codes, ints(0x7fff));
  const Ints shifted = hn::ShiftLeft<13>(magnitude);
  const Ints bits = hn::IfThenElse(magnitude > ints(0x7bff), hn::Or(shifted, ints(kExponentMask)),
                                   as_ints(as_floats(shifted) * floats(0x1p112F)));
  return hn::Or(bits, hn::ShiftLeft<16>(hn::Xor(codes, magnitude)));
}

/// The reverse, for values of the format. In f16, any larger one is an infinity.
HWY_INLINE Ints from_f32_bits(const Format& format, Ints bits) {
  if (format.exponent_bits == kF32.exponent_bits)
    return as_ints(hn::ShiftRightSame(as_words(bits), kF32.fraction_bits - format.fraction_bits));
  const Floats magnitude = hn::Abs(as_floats(bits));
  const Ints number = hn::Min(hn::ShiftRight<13>(as_ints(magnitude * floats(0x1p-112F))), ints(0x7c00));
  const Ints code =
      hn::IfThenElse(as_ints(magnitude) < ints(kExponentMask), number, hn::And(hn::ShiftRight<13>(bits), ints(0x7fff)));
  return hn::Or(code, hn::And(hn::ShiftRight<16>(bits), ints(0x8000)));
}

/// Kernels that work on blocks may read and write rows beyond the job's, so `rows` can be more than it has.
class Sums {
 public:
  /// Reads the job's accumulators.
  HWY_INLINE Sums(const TileJob& job, int rows) : job_(job), size_(rows * kTileCols) {
    const Format& format = *job.datapath.operation.instruction->c;
    &format == &kF32 ? load(kF32) : load(format);
  }
  HWY_INLINE explicit Sums(const TileJob& job) : Sums(job, job.rows) {}

  /// Whether some value is 2^kInertExponent or more, or a NaN.
  [[nodiscard]] HWY_INLINE bool has_large() const {
    return !hn::AllTrue(kInts, largest_ < ints(power_bits(kInertExponent)));
  }

  [[nodiscard]] HWY_INLINE bool has_negative_zero() const {
    IntMask found = hn::FirstN(kInts, 0);
    for (int at = 0; at < size_; at += kLanes) found = hn::Or(found, as_ints(get(at)) == ints(kSignBit));
    return !hn::AllFalse(kInts, found);
  }

  /// For a kernel with a Window: returns whether all values are multiples of 2^bottom. Large ones are then set aside
  /// until `store`.
  [[nodiscard]] HWY_INLINE bool enter_window(int bottom) {
    const auto least_allowed = static_cast<std::uint32_t>(power_bits(bottom + kF32.fraction_bits) - 1);
    if (!hn::AllFalse(kWords, least_less_one_ < hn::Set(kWords, least_allowed))) return false;
    sets_aside_ = has_large();
    for (int at = 0; sets_aside_ && at < size_; at += kLanes)
      set(at, as_floats(hn::IfThenZeroElse(is_large(as_ints(get(at))), as_ints(get(at)))));
    return !sets_aside_ || !job_.datapath.operation.saturate_specials;
  }

  [[nodiscard]] HWY_INLINE float* data() { return values_.data(); }
  [[nodiscard]] HWY_INLINE int size() const { return size_; }
  [[nodiscard]] HWY_INLINE Floats get(std::size_t at) const { return hn::Load(kFloats, values_.data() + at); }
  HWY_INLINE void set(std::size_t at, Floats sum) { hn::Store(sum, kFloats, values_.data() + at); }
  [[nodiscard]] HWY_INLINE Floats get(std::size_t row, int half) const { return get(row * kTileCols + half * kLanes); }
  HWY_INLINE void set(std::size_t row, int half, Floats sum) { set(row * kTileCols + half * kLanes, sum); }

  /// Writes the values, which must be of D's format.
  HWY_INLINE void store() {
    if (sets_aside_) restore_large();
    const Format& format = *job_.datapath.d;
    &format == &kF32 ? store(kF32) : store(format);
  }

 private:
  static HWY_INLINE IntMask is_large(Ints bits) {
    return hn::And(bits, ints(~kSignBit)) > ints(power_bits(kInertExponent) - 1);
  }

  HWY_INLINE void load(const Format& format) {
    const std::uint32_t* const accumulators = job_.accumulators;
    Ints largest = ints(0);
    Words least_less_one = as_words(ints(-1));  // A zero wraps round to the top.
    for (int at = 0, end = size_; at < end; at += kLanes) {
      const Ints c = to_f32_bits(format, load_codes(accumulators + at));
      const Ints magnitude = hn::And(c, ints(~kSignBit));
      largest = hn::Max(largest, magnitude);
      least_less_one = hn::Min(least_less_one, as_words(magnitude - ints(1)));
      set(at, as_floats(c));
    }
    largest_ = largest;
    least_less_one_ = least_less_one;
  }

  HWY_INLINE void store(const Format& format) const {
    std::uint32_t* const accumulators = job_.accumulators;
    for (int at = 0, end = size_; at < end; at += kLanes)
      store_codes(from_f32_bits(format, as_ints(get(at))), accumulators + at);
  }

  HWY_NOINLINE void restore_large() {
    const NanRule nans = job_.datapath.arithmetic.nans;
    const Ints nan_bits = ints(static_cast<std::int64_t>(has_payloads(nans) ? kF32.nan() : invalid_nan(nans, kF32)));
    for (int at = 0; at < size_; at += kLanes) {
      const Ints c = to_f32_bits(*job_.datapath.operation.instruction->c, load_codes(job_.accumulators + at));
      const Floats nan = as_floats(has_payloads(nans) ? hn::Or(c, nan_bits) : nan_bits);
      const Floats kept = hn::IfThenElse(hn::IsNaN(as_floats(c)), nan, as_floats(c));
      set(at, hn::IfThenElse(hn::RebindMask(kFloats, is_large(c)), kept, get(at)));
    }
  }

  alignas(kVectorAlignment) std::array<float, kTileSize> values_;
  Ints largest_;
  Words least_less_one_;
  const TileJob& job_;
  int size_;
  bool sets_aside_ = false;
};

}  // namespace wavemma::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
