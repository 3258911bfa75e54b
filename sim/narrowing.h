#pragma once

#include <algorithm>

#include "wavemma/sim/convert.h"

namespace wavemma {

/// The usual conversion, from an IEEE format to one with less precision and no more range, without a branch that
/// depends on the data. It gives what encode_checked gives, several times faster.
class Narrowing {
 public:
  static bool applies(const Format& from, const Format& to, EncodeOptions options) {
    return from.has_infinity() && from.ignored_bits == 0 && !to.is_integer() && to.is_signed && to.ignored_bits == 0 &&
           to.fraction_bits < from.fraction_bits && to.min_exponent() >= from.min_exponent() &&
           options.rounding == Rounding::kNearestEven && options.overflow == Overflow::kSaturate;
  }

  Narrowing(const Format& from, const Format& to)
      : fraction_bits_(from.fraction_bits),
        dropped_bits_(from.fraction_bits - to.fraction_bits),
        lowest_normal_field_(to.min_exponent() + from.bias),
        magnitude_mask_(from.sign_bit() - 1),
        infinity_(from.infinity()),
        largest_(to.largest()),
        sign_bit_(to.sign_bit()),
        least_signed_(to.specials == Specials::kNanAtNegativeZero ? 1 : 0) {}

  /// Whether the code is finite.
  [[nodiscard]] bool takes(Code code) const { return (code & magnitude_mask_) < infinity_; }

  /// Rounds to nearest even, and saturates.
  [[nodiscard]] Code operator()(Code code, Losses& losses) const {
    const Code magnitude = code & magnitude_mask_;
    const int field = std::max(static_cast<int>(magnitude >> fraction_bits_), 1);
    // Lowering the exponent field to 1 leaves the significand with its hidden bit; a normal result keeps the rest.
    const int lowest_field = std::min(field, lowest_normal_field_);
    const Code rebiased = magnitude - (static_cast<Code>(lowest_field - 1) << fraction_bits_);
    const int shift = std::min(dropped_bits_ + lowest_normal_field_ - lowest_field, 62);
    const Code rounded = (rebiased + (Code{1} << (shift - 1)) - 1 + ((rebiased >> shift) & 1)) >> shift;
    const Code result = std::min(rounded, largest_);
    losses.changed += static_cast<int>((result << shift) != rebiased);
    losses.saturated += static_cast<int>(rounded > largest_);
    losses.zeroed += static_cast<int>(result == 0) - static_cast<int>(magnitude == 0);
    return result | (sign_bit_ * (static_cast<Code>(code > magnitude) & static_cast<Code>(result >= least_signed_)));
  }

 private:
  int fraction_bits_;
  int dropped_bits_;
  int lowest_normal_field_;
  Code magnitude_mask_;
  Code infinity_;
  Code largest_;
  Code sign_bit_;
  Code least_signed_;  ///< The smallest magnitude that can be negative.
};

}  // namespace wavemma
