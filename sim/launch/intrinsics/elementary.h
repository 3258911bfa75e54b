// Elementary functions that give the same bits on every host, which those of the C library do not. They use only
// operations that IEEE 754 rounds correctly. Each is within a few units in the last place of an f64, so that a result
// rounded to f32 is nearly always the correctly rounded one. Special values are as in C.
#pragma once

namespace wavemma::elementary {

[[nodiscard]] double exp(double x);
[[nodiscard]] double exp2(double x);
[[nodiscard]] double exp10(double x);
[[nodiscard]] double expm1(double x);
[[nodiscard]] double log(double x);
[[nodiscard]] double log2(double x);
[[nodiscard]] double log10(double x);
[[nodiscard]] double log1p(double x);
[[nodiscard]] double pow(double x, double y);
[[nodiscard]] double cbrt(double x);

[[nodiscard]] double sinh(double x);
[[nodiscard]] double cosh(double x);
[[nodiscard]] double tanh(double x);
[[nodiscard]] double erf(double x);
[[nodiscard]] double erfc(double x);

[[nodiscard]] double sin(double x);
[[nodiscard]] double cos(double x);
[[nodiscard]] double tan(double x);
/// sin(pi x) and cos(pi x).
[[nodiscard]] double sinpi(double x);
[[nodiscard]] double cospi(double x);
[[nodiscard]] double asin(double x);
[[nodiscard]] double acos(double x);
[[nodiscard]] double atan(double x);
[[nodiscard]] double atan2(double y, double x);

/// The 53 bits of 2/pi that follow the first `skipped` after the point, as an integer. Those past 1200 are zero.
[[nodiscard]] double bits_of_two_over_pi(int skipped);

}  // namespace wavemma::elementary
