#include "wavemma/sim/arithmetic/exact_sum.h"

#include <algorithm>
#include <array>
#include <limits>

namespace wavemma {
namespace {

__extension__ using Wide = unsigned __int128;

/// A fixed-point number in 32-bit digits. Each is kept in 64 bits, so that carries can wait until the end.
class LongAccumulator {
 public:
  /// For terms whose lowest bits have exponents from `lowest` to `highest`.
  WAVEMMA_PORTABLE LongAccumulator(int lowest, int highest)
      : lowest_(lowest), used_((highest - lowest) / 32 + kDigitsPerTerm) {
    std::fill_n(digits_.begin(), used_, 0);
  }

  WAVEMMA_PORTABLE void add(Wide magnitude, int exponent, bool negative) {
    const int shift = (exponent - lowest_) % 32;
    for (int at = (exponent - lowest_) / 32; magnitude != 0; ++at, magnitude >>= 32) {
      const std::uint64_t piece = (static_cast<std::uint64_t>(magnitude) & kDigitMask) << shift;
      digits_[at] += (negative ? -1 : 1) * static_cast<std::int64_t>(piece & kDigitMask);
      digits_[at + 1] += (negative ? -1 : 1) * static_cast<std::int64_t>(piece >> 32);
    }
  }

  WAVEMMA_PORTABLE Number total() {
    const bool negative = propagate_carries() < 0;
    if (negative) {
      for (int at = 0; at < used_; ++at) digits_[at] = -digits_[at];
      propagate_carries();
    }
    int at = used_;
    Wide top = 0;
    while (at > 0 && (top >> 64) == 0) top = (top << 32) | static_cast<std::uint64_t>(digits_[--at]);
    const int excess = 64 - leading_zeros(static_cast<std::uint64_t>(top >> 64));
    const bool sticky = (top >> excess << excess) != top || std::any_of(digits_.begin(), digits_.begin() + at,
                                                                        [](std::int64_t digit) { return digit != 0; });
    return {.significand = static_cast<std::uint64_t>(top >> excess) | (sticky ? 1 : 0),
            .exponent = lowest_ + 32 * at + excess,
            .negative = negative};
  }

 private:
  static constexpr std::uint64_t kDigitMask = 0xffffffff;
  static constexpr int kDigitsPerTerm = 6;                            // 128 bits, a shift within a digit, and carries.
  static constexpr int kMostDigits = 2 * 2100 / 32 + kDigitsPerTerm;  // Products of f64 span 2 * 2098 binades.

  /// Leaves two's complement digits, and returns what is carried out: 0 or -1.
  WAVEMMA_PORTABLE std::int64_t propagate_carries() {
    std::int64_t carry = 0;
    for (int at = 0; at < used_; ++at) {
      carry += digits_[at];
      digits_[at] = carry & static_cast<std::int64_t>(kDigitMask);
      carry >>= 32;
    }
    return carry;
  }

  int lowest_;
  int used_;
  std::array<std::int64_t, kMostDigits> digits_;
};

}  // namespace

[[gnu::noinline]] WAVEMMA_PORTABLE Number exact_dot(std::span<const Number> a, std::span<const Number> b,
                                                    const Number& c) {
  const auto for_each_term = [&](const auto& visit) {
    visit(c, Wide{c.significand});
    for (std::size_t i = 0; i < a.size(); ++i) visit(multiply(a[i], b[i]), Wide{a[i].significand} * b[i].significand);
  };

  Number special{.negative = true};  // Stays -0 if every term is.
  int lowest = std::numeric_limits<int>::max();
  int highest = std::numeric_limits<int>::min();
  for_each_term([&](const Number& term, Wide magnitude) {
    if (term.is_nan() || (term.is_infinity() && special.is_infinity() && term.negative != special.negative)) {
      special = {.kind = Number::Kind::kNan};
    } else if (term.is_infinity() && !special.is_nan()) {
      special = term;
    } else if (special.is_finite()) {
      special.negative = special.negative && term.negative;
    }
    if (magnitude == 0) return;
    lowest = std::min(lowest, term.unit_exponent());
    highest = std::max(highest, term.unit_exponent());
  });
  if (!special.is_finite() || lowest > highest) return special;

  LongAccumulator sum(lowest, highest);
  for_each_term([&](const Number& term, Wide magnitude) { sum.add(magnitude, term.unit_exponent(), term.negative); });
  return sum.total();
}

WAVEMMA_PORTABLE Number exact_add(const Number& x, const Number& y) {
  const Number one = Number::from_integer(1);
  return exact_dot({&x, 1}, {&one, 1}, y);
}

WAVEMMA_PORTABLE Code nan_result(const Format& format, Code x, Code y) {
  if (decode(format, x).is_nan()) return x | format.nan();
  return (decode(format, y).is_nan() ? y : format.sign_bit()) | format.nan();
}

WAVEMMA_PORTABLE Code add_codes(const Format& format, Code x, Code y) {
  if (format.is_integer()) return (x + y) & format.code_mask();
  const Number sum = exact_add(decode(format, x), decode(format, y));
  return sum.is_nan() ? nan_result(format, x, y) : encode(format, sum);
}

}  // namespace wavemma
