#include "wavemma/validation/fit/hard_inputs.h"

#include <algorithm>
#include <array>
#include <bit>

#include "wavemma/isa/formats/number.h"
#include "wavemma/layouts/sparsity.h"

namespace wavemma {
namespace {

/// Beyond the widest grid and the largest cutoff that a model can have.
constexpr int kWidestGap = 50;

/// A product or C to be written. Formats with less range or precision take what they can of it.
struct Term {
  int exponent = 0;
  bool negative = false;
  std::array<Code, 2> fractions{};  ///< Of the two factors, from the top bit down. C has the first.
};

int least_exponent(const Format& format) { return format.min_exponent() - format.fraction_bits; }

Code code_of(const Format& format, int exponent, Code fraction = 0, bool negative = false) {
  const Number value{.significand = (Code{1} << 63) | (fraction >> 1),
                     .exponent = std::clamp(exponent, least_exponent(format), format.max_exponent()),
                     .fraction_bits = 63,
                     .negative = negative};
  return encode(format, value, {.rounding = Rounding::kTowardZero, .overflow = Overflow::kSaturate});
}

class InputWriter {
 public:
  InputWriter(const Operation& operation, Random random)
      : op_(operation), i_(*operation.instruction), random_(random), used_(i_.products()) {
    operands_.a.resize(i_.products());
    operands_.b.resize(i_.k);
    for (int p = 0; i_.sparse && p < i_.products(); p += 2) {
      operands_.index.push_back(between(0, 2));
      operands_.index.push_back(between(static_cast<int>(operands_.index.back()) + 1, 3));
    }
    if (i_.scaled()) {
      operands_.scale_a.assign(i_.k / i_.scale_block, code_of(*op_.scale_a, 0));
      operands_.scale_b.assign(i_.k / i_.scale_block, code_of(*op_.scale_b, 0));
    }
    // Terms fall into a window, so that they often share a step or a group whatever its length.
    const int widest = static_cast<int>(std::bit_width(static_cast<unsigned>(i_.products()))) - 1;
    window_ = 1 << between(std::min(widest, 1), widest);
    first_ = window_ * between(0, i_.products() / window_ - 1);
  }

  ElementOperands write() && {
    const int form = between(0, 15);
    if (i_.d->is_integer()) {
      near_saturation();
    } else if (form < 4) {
      cancelling_products();
    } else if (form < 6) {
      cancelling_c();
    } else if (form < 12) {
      tie();
    } else if (form < 15) {
      spread(form == 12 ? window_ : between(1, 3));
    } else {
      special_values();
    }
    return std::move(operands_);
  }

 private:
  int between(int least, int most) { return static_cast<int>(random_[drawn_++].between(least, most)); }
  bool coin() { return random_[drawn_++].coin(); }
  Code word() { return random_[drawn_++].word; }

  Term power(int exponent) { return {exponent, coin()}; }
  Term any(int exponent) { return {exponent, coin(), {word(), word()}}; }
  Term either(int exponent) { return coin() ? power(exponent) : any(exponent); }

  /// For the largest term: mostly high, which leaves room below it.
  int top() {
    constexpr int kPastF32 = 130;
    const int reach = i_.scaled() ? op_.scale_a->max_exponent() + op_.scale_b->max_exponent() : 0;
    const int highest = std::min(op_.a->max_exponent() + op_.b->max_exponent() + reach, kPastF32);
    const int lowest = op_.a->min_exponent() + op_.b->min_exponent() - reach;
    const int form = between(0, 9);
    if (form == 0) return coin() ? between(lowest, highest) : highest - between(0, 3);
    if (form == 1) return std::max(lowest, i_.c->min_exponent() - between(0, 26));
    return std::min(highest, i_.c->max_exponent() - 2) - between(0, 3);
  }

  Code& b_of(int p) { return operands_.b[i_.sparse ? expanded_k(p, operands_.index[p]) : p]; }

  /// A free place in the window; once that is full, the next one after it.
  int place() {
    int p = first_ + between(0, window_ - 1);
    for (int tried = 0; used_[p] && tried < window_; ++tried) p = first_ + (p + 1) % window_;
    for (int tried = 0; used_[p] && tried < i_.products(); ++tried) p = (p + 1) % i_.products();
    return p;
  }

  /// The first term of a block sets its scale, which gives narrow formats their reach.
  Number scale_for(int p, int exponent) {
    if (!i_.scaled()) return Number::from_integer(1);
    const int block = p / i_.scale_block;
    const auto first = used_.begin() + std::ptrdiff_t{block} * i_.scale_block;
    if (std::count(first, first + i_.scale_block, true) == 0) {
      const int wanted = exponent - op_.a->max_exponent() - op_.b->max_exponent();
      operands_.scale_a[block] = code_of(*op_.scale_a, wanted / 2);
      operands_.scale_b[block] = code_of(*op_.scale_b, wanted - wanted / 2);
    }
    return multiply(decode(*op_.scale_a, operands_.scale_a[block]), decode(*op_.scale_b, operands_.scale_b[block]));
  }

  /// Gives the product as it was written.
  Number add_product(const Term& term) {
    const int p = place();
    const Number scale = scale_for(p, term.exponent);
    const int exponent = term.exponent - scale.leading_exponent();
    // Both factors are normal if they can be.
    const int of_b = std::clamp(exponent / 2, op_.b->min_exponent(), op_.b->max_exponent());
    const int of_a = std::clamp(exponent - of_b, op_.a->min_exponent(), op_.a->max_exponent());
    b_of(p) = code_of(*op_.b, exponent - of_a, term.fractions[1]);
    const Number b = decode(*op_.b, b_of(p));
    operands_.a[p] = code_of(*op_.a, exponent - b.leading_exponent(), term.fractions[0], term.negative);
    used_[p] = true;
    return multiply(multiply(decode(*op_.a, operands_.a[p]), b), scale);
  }

  void set_c(const Term& term) { operands_.c = code_of(*i_.c, term.exponent, term.fractions[0], term.negative); }

  void cancelling_products() {
    Term large = either(top());
    add_product(large);
    large.negative = !large.negative;
    add_product(large);
    const int form = between(0, 4);
    if (form < 3) add_product(either(large.exponent - between(0, kWidestGap - 8)));
    if (form > 1) set_c(any(large.exponent - between(0, kWidestGap)));
  }

  void cancelling_c() {
    Number large = add_product(power(top()));
    large.negative = !large.negative;
    operands_.c = encode(*i_.c, large);
    for (int n = between(1, 2); n > 0; --n) add_product(either(large.exponent - between(0, kWidestGap - 8)));
  }

  /// A large term, half of its last place, and a small term that decides the rounding unless it is cut.
  void tie() {
    // A 16-bit result may come from an f32 one. Just below a power of two the last place is half as large.
    const bool at_power = between(0, 7) == 0;
    const bool by_f32 = i_.d->width() == 16 && (at_power || *i_.c == kF32) && coin();
    const int precision = (by_f32 ? kF32 : *i_.d).fraction_bits + (at_power ? 2 : 1);
    const int gap = between(1, std::max(kWidestGap - precision, 4));
    if (between(0, 3) != 0) {
      const int half = add_product(power(std::min(top(), i_.c->max_exponent() - precision - 1))).leading_exponent();
      set_c(at_power ? power(half + precision) : any(half + precision));
      const Term small = power(half - gap);
      add_product(small);
      // Two that cancel leave something only if they are floored apart.
      if (between(0, 3) == 0) add_product({small.exponent, !small.negative});
    } else {
      const int large = add_product(power(top())).leading_exponent();
      add_product(power(large - precision));
      coin() ? set_c(power(large - precision - gap)) : (void)add_product(power(large - precision - gap));
    }
  }

  void spread(int count) {
    const int largest = top() - between(0, 3);
    const int width = between(0, kWidestGap - 8);
    for (int n = 0; n < count; ++n) add_product(any(largest - between(0, width)));
    if (between(0, 3) == 0) {
      // Below a power of two, the least loss changes every bit of a result that is truncated.
      set_c(power(largest + between(0, kWidestGap - 8)));
    } else {
      set_c(any(largest + between(-width, width / 2)));
    }
  }

  Code special(const Format& format) {
    const Code nan = format.has_nan() ? format.nan() : 0;
    const std::array<Code, 7> codes{0,
                                    Code{1} << format.ignored_bits,
                                    code_of(format, 0),
                                    format.largest(),
                                    format.has_infinity() ? format.infinity() : format.largest(),
                                    nan,
                                    format.has_infinity() ? nan | 5 : 0};
    return codes[between(0, std::ssize(codes) - 1)] | (coin() ? format.sign_bit() : 0);
  }

  void special_values() {
    if (coin() && op_.a->specials != Specials::kNanAtNegativeZero) std::ranges::fill(operands_.a, op_.a->sign_bit());
    for (int n = between(0, 2); n > 0; --n) {
      const int p = place();
      operands_.a[p] = special(*op_.a);
      b_of(p) = special(*op_.b);
      if (i_.scaled() && coin())
        operands_.scale_a[p / i_.scale_block] = special(*op_.scale_a) & ~op_.scale_a->sign_bit();
    }
    operands_.c = special(*i_.c);
  }

  void near_saturation() {
    for (Code& code : operands_.a) code = word() & op_.a->code_mask();
    for (Code& code : operands_.b) code = word() & op_.b->code_mask();
    const Code distance = between(0, 63);
    operands_.c = coin() ? i_.c->largest() - distance : i_.c->sign_bit() + distance;
  }

  const Operation& op_;
  const Instruction& i_;
  Random random_;
  Index drawn_ = 0;
  ElementOperands operands_;
  std::vector<bool> used_;
  int window_ = 1;
  int first_ = 0;
};

}  // namespace

ElementOperands hard_input(const Operation& operation, Random random) { return InputWriter(operation, random).write(); }

}  // namespace wavemma
