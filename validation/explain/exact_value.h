// Binary fractions of any length, for sums and errors that must not round.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "wavemma/isa/formats/number.h"

namespace wavemma {

/// A whole number times a power of two, an infinity or NaN. Those follow IEEE 754. There is one zero.
class ExactValue {
 public:
  ExactValue() = default;
  explicit ExactValue(const Number& value);
  ExactValue(const Format& format, Code code) : ExactValue(decode(format, code)) {}

  [[nodiscard]] bool is_finite() const { return kind_ == Number::Kind::kFinite; }
  [[nodiscard]] bool is_nan() const { return kind_ == Number::Kind::kNan; }
  [[nodiscard]] bool is_zero() const { return is_finite() && digits_.empty(); }
  [[nodiscard]] bool is_negative() const { return negative_; }
  /// Finite and not zero.
  [[nodiscard]] bool has_bits() const { return !digits_.empty(); }

  /// The exponents of the magnitude's highest and lowest one, if it has_bits.
  [[nodiscard]] int leading_exponent() const;
  [[nodiscard]] int lowest_exponent() const;
  /// The magnitude's bit of weight 2^exponent.
  [[nodiscard]] bool bit(int exponent) const;

  /// As exact_dot's result: encoding it to any format rounds as encoding the value would.
  [[nodiscard]] Number to_number() const;
  /// value / 2^exponent, rounded.
  [[nodiscard]] double to_double(int exponent = 0) const;
  /// Every bit, as C and Python write floats in hex: `-0x1.8p+3`, `0x0p+0`, `inf`, `-inf` or `nan`.
  [[nodiscard]] std::string to_hex() const;

  [[nodiscard]] ExactValue operator-() const;
  friend ExactValue operator+(const ExactValue& x, const ExactValue& y);
  friend ExactValue operator-(const ExactValue& x, const ExactValue& y) { return x + -y; }
  friend ExactValue operator*(const ExactValue& x, const ExactValue& y);
  /// NaN equals NaN.
  friend bool operator==(const ExactValue&, const ExactValue&) = default;

 private:
  /// From signed digits of any size below 2^62, of which the last has room for the carries.
  ExactValue(std::vector<std::int64_t> sums, int first);

  /// The magnitude in base 2^32, lowest digit first. Neither end is zero.
  std::vector<std::uint32_t> digits_;
  int first_ = 0;  ///< The lowest digit's weight is 2^(32 * first_).
  bool negative_ = false;
  Number::Kind kind_ = Number::Kind::kFinite;
};

}  // namespace wavemma
