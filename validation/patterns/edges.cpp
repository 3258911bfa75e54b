// Data on which arithmetic models differ. Each row of A and C, and each column of B, is of one kind, so that every
// pairing occurs and an infinity or NaN spoils only its own line.

#include <algorithm>
#include <array>

#include "wavemma/validation/patterns/entries.h"

namespace wavemma::patterns {
namespace {

using enum Operand;

enum class Kind {
  kOnes,        ///< A column that leaves the row's values as they are.
  kTies,        ///< Whole sums, where C's last place is worth 2 or more.
  kCancelling,  ///< Neighbouring products cancel, wholly or but for the last bit.
  kGrouped,     ///< Equal in each group of four k, which keeps the cancellation.
  kWide,        ///< Exponents far apart, so that alignment cuts terms.
  kSubnormal,
  kHuge,
  kZeros,  ///< Of both signs.
  kInfinite,
  kNan,
};
using enum Kind;

constexpr std::array kRowKinds{kTies, kCancelling, kSubnormal, kHuge, kWide,    kZeros,
                               kTies, kCancelling, kWide,      kNan,  kInfinite};
constexpr std::array kColumnKinds{kOnes, kGrouped, kWide, kSubnormal, kOnes,    kHuge,    kGrouped,
                                  kWide, kOnes,    kNan,  kZeros,     kGrouped, kInfinite};

/// A random significand and sign, with an exponent in the range as far as the format has it.
Code value_between(const Format& format, int least, int most, Random random) {
  const auto within = [&](int exponent) {
    return std::clamp(exponent, format.min_exponent() - format.fraction_bits, format.max_exponent());
  };
  const Number value{.significand = random[0].word | (Code{1} << 63),
                     .exponent = static_cast<int>(random.between(within(least), within(most))),
                     .fraction_bits = 63,
                     .negative = format.is_signed && random.coin()};
  return encode(format, value, {.rounding = Rounding::kTowardZero});
}

Code subnormal(const Format& format, Random random) {
  return value_between(format, format.min_exponent() - format.fraction_bits, format.min_exponent(), random);
}

Code signed_zero(const Format& format, Random random) { return integer_code(format, 0, random.coin()); }

/// What the format has of infinity or NaN; its largest value if it has neither.
Code special(const Format& format, Kind kind, Random random) {
  if (!format.has_nan()) return format.largest();
  return encode(format, Number{.negative = format.is_signed && random.coin(),
                               .kind = kind == kNan ? Number::Kind::kNan : Number::Kind::kInfinity});
}

/// The two ends of the range, and the codes around zero.
Code extreme_integer(const Format& format, Random random) {
  const std::array<Code, 6> codes{format.largest(), format.sign_bit(), format.code_mask(), 0, 1, random[0].word};
  return codes[random.between(0, 5)] & format.code_mask();
}

class EdgePattern final : public Entries {
 public:
  explicit EdgePattern(const Request& request) : request_(request) {}

  [[nodiscard]] Code factor(const Factor& f) const override {
    const Format& format = request_.format(f.operand);
    const Random line = request_.stream(f.operand)[f.line];
    const Random random = line[f.k];
    const Kind kind = kind_of(f.operand == kA, f.line);
    if (format.is_integer()) return kind == kHuge ? format.largest() : extreme_integer(format, random);
    switch (kind) {
      case kOnes:
        return integer_code(format, 1);
      case kTies:
        return integer_code(format, random.between(0, 1), random.coin());
      case kCancelling:
        return cancelling(format, line[f.product / 2], f.product % 2 == 1);
      case kGrouped:
        return RandomValues(format)(line[f.k / 4]);
      case kWide:
        return value_between(format, -14, 6, random);
      case kSubnormal:
        return subnormal(format, random);
      case kHuge:
        return value_between(format, top_exponent(format) - 1, top_exponent(format), random) & ~format.sign_bit();
      case kZeros:
        return signed_zero(format, random);
      default:
        // Two neighbours, so that a sparse line is likely to keep one, and infinities sometimes cancel.
        return f.k / 2 == line.between(0, (request_.size.k - 1) / 2) ? special(format, kind, random)
                                                                     : RandomValues(format)(random);
    }
  }

  [[nodiscard]] Code c(Index row, Index col) const override {
    const Format& format = request_.format(kC);
    const Random random = request_.stream(kC)[row][col];
    const Kind kind = kind_of(true, row);
    if (format.is_integer()) {
      // Near an end of the range, where the sum wraps or saturates.
      const Code distance = random[0].between(0, 255);
      if (kind == kWide) return RandomValues(format)(random);
      return random.coin() ? format.largest() - distance : format.sign_bit() + distance;
    }
    const int tie_exponent = format.fraction_bits + 1;
    const bool rare = random[1].between(0, 3) == 0;
    switch (kind) {
      case kTies:
        return value_between(format, tie_exponent, tie_exponent + (rare ? 3 : 0), random);
      case kCancelling:
        return rare ? signed_zero(format, random) : value_between(format, -30, -10, random);
      case kSubnormal:
        return subnormal(format, random);
      case kHuge:
        return format.largest() | (rare ? format.sign_bit() : 0);
      case kZeros:
        return rare ? special(format, random[2].coin() ? kNan : kInfinite, random) : signed_zero(format, random);
      default:
        return value_between(format, -28, 12, random);
    }
  }

  [[nodiscard]] Code scale(Operand operand, Index line, Index block) const override {
    const Format& format = request_.format(operand);
    const Random random = request_.stream(operand)[line][block];
    switch (kind_of(operand == kScaleA, line)) {
      case kOnes:
      case kTies:
        return power_of_two(format, 0);
      case kWide:
        return value_between(format, -6, 6, random);
      case kSubnormal:
        return random.between(0, 3);
      case kHuge:
        return value_between(format, top_exponent(format) - 1, top_exponent(format), random) & ~format.sign_bit();
      case kNan:
        return block == 0 ? format.nan() : random_scale(format, random);
      default:
        return random_scale(format, random);
    }
  }

 private:
  [[nodiscard]] Kind kind_of(bool is_row, Index line) const {
    const Index number = line + request_.turn * (is_row ? request_.size.m : request_.size.n);
    return is_row ? kRowKinds[number % std::ssize(kRowKinds)] : kColumnKinds[number % std::ssize(kColumnKinds)];
  }

  /// Under saturation, outputs that all ended at the largest value would tell little.
  [[nodiscard]] int top_exponent(const Format& format) const {
    return request_.operation.saturate ? std::min(format.max_exponent(), 62) : format.max_exponent();
  }

  static Code cancelling(const Format& format, Random pair, bool second) {
    const Code code = value_between(format, 0, 1, pair);
    const Code last_bit = pair[1].between(0, 3) == 0 ? Code{1} << format.ignored_bits : 0;
    return second ? code ^ format.sign_bit() ^ last_bit : code;
  }

  Request request_;
};

}  // namespace

std::unique_ptr<Entries> edge_entries(const Request& request) { return std::make_unique<EdgePattern>(request); }

}  // namespace wavemma::patterns
