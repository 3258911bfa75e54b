#include "wavemma/validation/explain/exact_value.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "wavemma/sim/arithmetic/exact_sum.h"

namespace wavemma {
namespace {

constexpr std::uint64_t kDigitMask = 0xffffffff;

/// Leaves two's complement digits, and returns whether the number is negative.
bool propagate_carries(std::vector<std::int64_t>& sums) {
  std::int64_t carry = 0;
  for (std::int64_t& sum : sums) {
    carry += sum;
    sum = carry & static_cast<std::int64_t>(kDigitMask);
    carry >>= 32;
  }
  return carry < 0;
}

/// Adds a number of up to 64 bits to two neighbouring digits.
void add_wide(std::vector<std::int64_t>& sums, std::size_t at, std::uint64_t wide) {
  sums[at] += static_cast<std::int64_t>(wide & kDigitMask);
  sums[at + 1] += static_cast<std::int64_t>(wide >> 32);
}

}  // namespace

ExactValue::ExactValue(std::vector<std::int64_t> sums, int first) : negative_(propagate_carries(sums)) {
  if (negative_) {
    for (std::int64_t& sum : sums) sum = -sum;
    propagate_carries(sums);
  }
  while (!sums.empty() && sums.back() == 0) sums.pop_back();
  if (sums.empty()) return;
  const auto lowest = std::ranges::find_if(sums, [](std::int64_t digit) { return digit != 0; });
  digits_.assign(lowest, sums.end());
  first_ = first + static_cast<int>(lowest - sums.begin());
}

ExactValue::ExactValue(const Number& value) : kind_(value.kind) {
  if (value.is_finite()) {
    const int shift = value.unit_exponent() & 31;
    std::vector<std::int64_t> sums(4);
    add_wide(sums, 0, (value.significand & kDigitMask) << shift);
    add_wide(sums, 1, (value.significand >> 32) << shift);
    *this = ExactValue(std::move(sums), value.unit_exponent() >> 5);
  }
  negative_ = value.negative && !is_zero() && !is_nan();
}

int ExactValue::leading_exponent() const {
  return 32 * (first_ + static_cast<int>(digits_.size())) - 1 - std::countl_zero(digits_.back());
}

int ExactValue::lowest_exponent() const { return 32 * first_ + std::countr_zero(digits_.front()); }

bool ExactValue::bit(int exponent) const {
  const int at = (exponent >> 5) - first_;
  return at >= 0 && at < std::ssize(digits_) && (digits_[at] >> (exponent & 31) & 1) != 0;
}

Number ExactValue::to_number() const {
  Number number{.negative = negative_, .kind = kind_};
  if (!has_bits()) return number;
  number.exponent = std::max(lowest_exponent(), leading_exponent() - 63);
  for (int exponent = leading_exponent(); exponent >= number.exponent; --exponent)
    number.significand = number.significand << 1 | (bit(exponent) ? 1 : 0);
  number.significand |= 1;  // The lowest one itself, or a stand-in for it.
  return number;
}

double ExactValue::to_double(int exponent) const {
  Number number = to_number();
  number.exponent -= exponent;
  return std::bit_cast<double>(encode(kF64, number));
}

std::string ExactValue::to_hex() const {
  if (is_nan()) return "nan";
  if (is_zero()) return "0x0p+0";
  const std::string_view sign = negative_ ? "-" : "";
  if (!is_finite()) return fmt::format("{}inf", sign);
  std::string fraction;
  for (int top = leading_exponent() - 1; top >= lowest_exponent(); top -= 4) {
    int digit = 0;
    for (int exponent = top; exponent > top - 4; --exponent) digit = 2 * digit + (bit(exponent) ? 1 : 0);
    fraction += "0123456789abcdef"[digit];
  }
  return fmt::format("{}0x1{}{}p{:+}", sign, fraction.empty() ? "" : ".", fraction, leading_exponent());
}

ExactValue ExactValue::operator-() const {
  ExactValue result = *this;
  result.negative_ = !negative_ && !is_zero() && !is_nan();
  return result;
}

ExactValue operator+(const ExactValue& x, const ExactValue& y) {
  if (!x.is_finite() && !y.is_finite()) return ExactValue(exact_add(x.to_number(), y.to_number()));
  if (!x.is_finite() || y.is_zero()) return x;
  if (!y.is_finite() || x.is_zero()) return y;
  const int first = std::min(x.first_, y.first_);
  const auto end = std::max(x.first_ + std::ssize(x.digits_), y.first_ + std::ssize(y.digits_));
  std::vector<std::int64_t> sums(end - first + 1);
  for (const ExactValue* term : {&x, &y}) {
    std::size_t at = term->first_ - first;
    for (const std::int64_t digit : term->digits_) sums[at++] += term->negative_ ? -digit : digit;
  }
  return {std::move(sums), first};
}

ExactValue operator*(const ExactValue& x, const ExactValue& y) {
  if (!x.has_bits() || !y.has_bits()) return ExactValue(multiply(x.to_number(), y.to_number()));
  std::vector<std::int64_t> sums(x.digits_.size() + y.digits_.size() + 1);
  for (std::size_t i = 0; i < x.digits_.size(); ++i) {
    for (std::size_t j = 0; j < y.digits_.size(); ++j)
      add_wide(sums, i + j, std::uint64_t{x.digits_[i]} * y.digits_[j]);
  }
  const ExactValue magnitude(std::move(sums), x.first_ + y.first_);
  return x.negative_ == y.negative_ ? magnitude : -magnitude;
}

}  // namespace wavemma
