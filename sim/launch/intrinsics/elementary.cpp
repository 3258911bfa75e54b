#include "wavemma/sim/launch/intrinsics/elementary.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>

namespace wavemma::elementary {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

/// high + low: about twice the precision of a double.
struct Wide {
  double high = 0;
  double low = 0;
};

constexpr Wide kLog2E{std::numbers::log2e, 0x1.777d0ffda0d24p-56};
constexpr Wide kLog2Ten{0x1.a934f0979a371p+1, 0x1.7f2495fb7fa6dp-53};
constexpr Wide kLn2{std::numbers::ln2, 0x1.abc9e3b39803fp-56};
constexpr Wide kHalfPi{std::numbers::pi / 2, 0x1.1a62633145c07p-54};

Wide exact_sum(double a, double b) {
  const double sum = a + b;
  const double from_b = sum - a;
  return {sum, (a - (sum - from_b)) + (b - from_b)};
}

Wide operator+(Wide a, Wide b) {
  const Wide sum = exact_sum(a.high, b.high);
  return exact_sum(sum.high, sum.low + a.low + b.low);
}

Wide operator*(Wide a, Wide b) {
  const double product = a.high * b.high;
  if (!std::isfinite(product) || product == 0) return {product};
  return exact_sum(product, std::fma(a.high, b.high, -product) + a.high * b.low + a.low * b.high);
}

/// 1 + x ratio(1) (1 + x ratio(2) (...)): a power series, given by the ratios of its coefficients.
double series(double x, int terms, auto ratio) {
  double sum = 1;
  for (int n = terms; n >= 1; --n) sum = 1 + x * ratio(n) * sum;
  return sum;
}

/// 1 + x/3 + x^2/5 + ... without its first term.
double odd_reciprocals(double x, int terms) {
  double sum = 0;
  for (int n = terms; n >= 1; --n) sum = x * (1.0 / (2 * n + 1) + sum);
  return sum;
}

/// For |x| < 0.7.
double small_expm1(double x) {
  return x * series(x, 16, [](int n) { return 1.0 / (n + 1); });
}

double wide_exp2(Wide x) {
  if (std::isnan(x.high)) return kNan;
  if (std::abs(x.high) > 1100) return x.high > 0 ? kInfinity : 0;
  const double whole = std::rint(x.high);
  return std::ldexp(1 + small_expm1((x.high - whole + x.low) * kLn2.high), static_cast<int>(whole));
}

/// With x = 2^e m and m near 1, ln m = 2 atanh((m - 1) / (m + 1)).
Wide wide_log2(double x) {
  if (x == 0) return {-kInfinity};
  if (x < 0 || !std::isfinite(x)) return {x > 0 ? x : kNan};
  int exponent = 0;
  static_cast<void>(std::frexp(x * (x < 1 ? std::numbers::sqrt2 : std::numbers::sqrt2 / 2), &exponent));
  if (x < 1) --exponent;
  const double m = std::ldexp(x, -exponent);
  const Wide divisor = exact_sum(m, 1);
  const double s = (m - 1) / divisor.high;
  const Wide ratio{s, (std::fma(-s, divisor.high, m - 1) - s * divisor.low) / divisor.high};
  const Wide half_log = ratio + Wide{s * odd_reciprocals(s * s, 12)};
  return Wide{static_cast<double>(exponent)} + Wide{2} * half_log * kLog2E;
}

double gaussian(double x) { return wide_exp2(Wide{-x} * Wide{x} * kLog2E); }

/// Where erf's series gives way to erfc's continued fraction.
constexpr double kErfSplit = 1;

/// An angle in quarter turns: quadrant + fraction, with |fraction| <= 1/2.
struct Quarters {
  int quadrant = 0;
  Wide fraction;

  void add(double quarters) {
    fraction = fraction + Wide{std::fmod(quarters, 4)};
    const double whole = std::rint(fraction.high);
    fraction = fraction + Wide{-whole};
    quadrant += static_cast<int>(whole);
  }
};

/// Multiplies by 2/pi a piece at a time, leaving out the leading bits, which add only whole turns.
Quarters from_radians(double x) {
  Quarters angle;
  const int first = std::max(std::ilogb(x) - 54, 0);
  for (int skipped = first; skipped < first + 4 * 53; skipped += 53) {
    const Wide part = Wide{std::ldexp(x, -skipped - 53)} * Wide{bits_of_two_over_pi(skipped)};
    angle.add(part.high);
    angle.add(part.low);
  }
  return angle;
}

double sine(const Quarters& angle, int more_quadrants) {
  const int quadrant = (angle.quadrant + more_quadrants) & 3;
  const double x = (angle.fraction * kHalfPi).high;
  const int odd = 1 - quadrant % 2;
  const double sum = series(-x * x, 10, [odd](int n) { return 1.0 / ((2 * n + odd) * (2 * n + odd - 1)); });
  return (quadrant < 2 ? sum : -sum) * (odd == 1 ? x : 1);
}

double sine_of_half_turns(double x, int more_quadrants) {
  if (!std::isfinite(x)) return kNan;
  Quarters angle;
  angle.add(2 * std::fmod(x, 2));
  return sine(angle, more_quadrants) + 0.0;
}

}  // namespace

double exp(double x) { return wide_exp2(Wide{x} * kLog2E); }
double exp2(double x) { return wide_exp2({x}); }
double exp10(double x) { return wide_exp2(Wide{x} * kLog2Ten); }
double expm1(double x) { return std::abs(x) < 0.7 ? small_expm1(x) : exp(x) - 1; }

double log(double x) { return (wide_log2(x) * kLn2).high; }
double log2(double x) { return wide_log2(x).high; }
double log10(double x) { return (wide_log2(x) * kLn2 * Wide{std::numbers::log10e}).high; }

double log1p(double x) {
  if (x == 0 || x <= -1 || !std::isfinite(x)) return x == 0 ? x : log(1 + x);
  const Wide sum = exact_sum(1, x);
  return log(sum.high) + sum.low / sum.high;
}

double pow(double x, double y) {
  if (y == 0 || x == 1 || (x == -1 && std::isinf(y))) return 1;
  if (x < 0 && std::isfinite(x) && y != std::trunc(y)) return kNan;
  const double magnitude = wide_exp2(wide_log2(std::abs(x)) * Wide{y});
  return std::abs(std::fmod(y, 2)) == 1 ? std::copysign(magnitude, x) : magnitude;
}

double cbrt(double x) {
  constexpr Wide kThird{1.0 / 3, 0x1p-54 / 3};
  return std::copysign(wide_exp2(wide_log2(std::abs(x)) * kThird), x);
}

double sinh(double x) {
  if (std::abs(x) > 40) return std::copysign(cosh(x), x);
  const double e = expm1(std::abs(x));
  return std::copysign((e + e / (e + 1)) / 2, x);
}

double cosh(double x) {
  if (std::isinf(x)) return kInfinity;
  const double half = wide_exp2(Wide{std::min(std::abs(x), 800.0)} * kLog2E + Wide{-1});
  return half + 0.25 / half;
}

double tanh(double x) {
  const double e = expm1(2 * std::min(std::abs(x), 40.0));
  return std::copysign(e / (e + 2), x);
}

double erf(double x) {
  if (std::abs(x) >= kErfSplit) return std::copysign(1 - erfc(std::abs(x)), x);
  return x * (2 * std::numbers::inv_sqrtpi * gaussian(x) * series(x * x, 20, [](int n) { return 2.0 / (2 * n + 1); }));
}

double erfc(double x) {
  if (x <= -kErfSplit) return 2 - erfc(-x);
  if (!(x >= kErfSplit)) return 1 - erf(x);
  double fraction = x;
  for (int n = 220; n >= 1; --n) fraction = x + 0.5 * n / fraction;
  return gaussian(x) * (std::numbers::inv_sqrtpi / fraction);
}

double sin(double x) {
  if (std::abs(x) < 0x1p-27) return x;
  return std::isfinite(x) ? sine(from_radians(x), 0) : kNan;
}

double cos(double x) {
  if (std::abs(x) < 0x1p-27) return 1;
  return std::isfinite(x) ? sine(from_radians(x), 1) : kNan;
}

double tan(double x) { return sin(x) / cos(x); }

double sinpi(double x) {
  const double value = sine_of_half_turns(x, 0);
  return value == 0 ? std::copysign(0, x) : value;
}

double cospi(double x) { return sine_of_half_turns(x, 1); }

double asin(double x) { return atan2(x, std::sqrt((1 - x) * (1 + x))); }
double acos(double x) { return atan2(std::sqrt((1 - x) * (1 + x)), x); }

double atan(double x) {
  const double size = std::abs(x);
  if (size > 2) return std::copysign(kHalfPi.high - atan(1 / size), x);
  if (size > 0.5) return std::copysign(kHalfPi.high / 2 + atan((size - 1) / (size + 1)), x);
  return x * (1 + odd_reciprocals(-x * x, 26));
}

double atan2(double y, double x) {
  if (std::isnan(x) || std::isnan(y)) return kNan;
  const double slope = y == 0 ? 0 : std::abs(y) == std::abs(x) ? 1 : std::abs(y / x);
  return std::copysign(std::signbit(x) ? std::numbers::pi - atan(slope) : atan(slope), y);
}

double bits_of_two_over_pi(int skipped) {
  static constexpr std::array<std::uint64_t, 19> kWords{
      0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561, 0xb7246e3a424dd2e0,
      0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4,
      0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d,
      0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b0000};
  const auto word = [](std::size_t i) { return i < kWords.size() ? kWords[i] : 0; };
  const int offset = skipped % 64;
  const std::uint64_t window = word(skipped / 64) << offset | (word(skipped / 64 + 1) >> 1) >> (63 - offset);
  return static_cast<double>(window >> 11);
}

}  // namespace wavemma::elementary
