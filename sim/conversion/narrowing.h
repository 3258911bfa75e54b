// Rounding f32 or f64 to any format that is no wider, in integer steps without a branch, so that a loop over them
// becomes SIMD code. It gives what encode_checked gives.
#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "wavemma/isa/formats/number.h"

namespace wavemma {

/// The format whose codes fill a Word, which is std::uint32_t or std::uint64_t.
template <class Word>
inline constexpr const Format& kCarrier = sizeof(Word) == 4 ? kF32 : kF64;

template <class Word>
class Narrowing {
 public:
  /// SIMD instructions compare signed numbers. No magnitude has its top bit set.
  using Signed = std::make_signed_t<Word>;
  static constexpr Format kFrom = kCarrier<Word>;
  static constexpr Word kMagnitudeMask = kFrom.sign_bit() - 1;
  static constexpr Signed kInfinity = kFrom.infinity();

  /// Each flag is 0 or 1.
  struct Result {
    Word code;
    Word changed;
    Word overflowed;
    Word zeroed;
  };

  static constexpr bool reaches(const Format& to) {
    return to.is_integer() ? to.integer_bits <= kFrom.fraction_bits : to.is_signed && to.width() <= kFrom.width();
  }

  /// The codes of an integer format count as the subnormals of a format whose unit is 1.
  Narrowing(const Format& to, EncodeOptions options)
      : dropped_bits_(kFrom.fraction_bits - (to.is_integer() ? to.integer_bits : to.fraction_bits)),
        lowest_normal_field_(kFrom.bias + (to.is_integer() ? to.integer_bits : to.min_exponent())),
        ignored_bits_(to.ignored_bits),
        rounds_up_(options.rounding == Rounding::kNearestEven ? ~Word{0} : 0),
        largest_(to.largest() >> to.ignored_bits),
        // The code after the largest is infinity, or NaN where there is no infinity.
        overflow_code_(largest_ + (saturates(to, options) ? 0 : 1)),
        sign_bit_(to.sign_bit()),
        code_mask_(to.code_mask()),
        least_signed_(to.specials == Specials::kNanAtNegativeZero ? 1 : 0),
        one_(1) {}

  static bool saturates(const Format& to, EncodeOptions options) {
    return !to.has_nan() || options.overflow == Overflow::kSaturate || options.rounding == Rounding::kTowardZero;
  }

  /// An infinity or NaN overflows.
  template <bool kToInteger>
  [[nodiscard]] Result round(Word word) const {
    const Word magnitude = word & kMagnitudeMask;
    const Word negative = sign_mask(word);
    const Signed field = std::max<Signed>(magnitude >> kFrom.fraction_bits, 1);
    // Lowering the exponent field to 1 leaves the significand with its hidden bit; a normal result keeps the rest.
    const Signed lowest_field = std::min(field, lowest_normal_field_);
    const Word rebiased = magnitude - (static_cast<Word>(lowest_field - 1) << kFrom.fraction_bits);
    const Word shift = std::min<Signed>(dropped_bits_ + lowest_normal_field_ - lowest_field, kFrom.width() - 2);
    const Word dropped_mask = (one_ << shift) - 1;
    const Signed rounded = shift_and_round(rebiased, shift, dropped_mask);

    const Signed limit = kToInteger ? select(negative, sign_bit_, largest_) : largest_;
    const Word result = std::min(rounded, kToInteger ? limit : overflow_code_);
    const Word overflowed = top_bit(limit - rounded);
    const Word sign = sign_bit_ & negative & ~sign_mask(result - least_signed_);
    return {.code = kToInteger ? ((result ^ negative) - negative) & code_mask_ : result << ignored_bits_ | sign,
            .changed = overflowed | top_bit(0 - (rebiased & dropped_mask)),
            .overflowed = overflowed,
            .zeroed = top_bit((rounded - 1) & (0 - magnitude))};
  }

  /// The least and the largest magnitude that a floating-point format holds as a normal number.
  [[nodiscard]] Word least_normal() const { return static_cast<Word>(lowest_normal_field_) << kFrom.fraction_bits; }
  [[nodiscard]] Word largest_normal() const { return (static_cast<Word>(largest_) << dropped_bits_) + rebias(); }

  /// round() in half the steps, for a zero or a magnitude between those two, and a format that has -0.
  [[nodiscard]] Result round_normal(Word word) const {
    const Word rebiased = std::max<Signed>((word & kMagnitudeMask) - rebias(), 0);
    const Word dropped_mask = (Word{1} << dropped_bits_) - 1;
    return {
        .code = shift_and_round(rebiased, dropped_bits_, dropped_mask) << ignored_bits_ | (sign_bit_ & sign_mask(word)),
        .changed = top_bit(0 - (rebiased & dropped_mask))};
  }

  // Conditions are the signs of differences, since GCC does not vectorise a loop with several of them as bools.
  static Word top_bit(Word word) { return word >> (kFrom.width() - 1); }
  static Word sign_mask(Word word) { return 0 - top_bit(word); }
  static Word select(Word mask, Word if_set, Word if_clear) { return (if_set & mask) | (if_clear & ~mask); }

 private:
  [[nodiscard]] Word rebias() const { return least_normal() - (Word{1} << kFrom.fraction_bits); }

  /// Just under half a unit carries all but a tie. The lowest kept bit carries a tie too, if it is odd.
  [[nodiscard]] Word shift_and_round(Word value, Word shift, Word dropped_mask) const {
    const Word carry = dropped_mask & rounds_up_;
    return (value + (carry >> 1) + (value >> shift & carry & 1)) >> shift;
  }

  Signed dropped_bits_;
  Signed lowest_normal_field_;
  Word ignored_bits_;
  Word rounds_up_;
  Signed largest_;
  Signed overflow_code_;
  Word sign_bit_;
  Word code_mask_;
  Word least_signed_;  ///< The smallest magnitude that can be negative.
  Word one_;           ///< GCC does not vectorise a shift of a 64-bit constant.
};

}  // namespace wavemma
