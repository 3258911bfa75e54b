#include "wavemma/sim/launch/intrinsics/elementary.h"

#include <gtest/gtest.h>
#include <mpfr.h>

#include <cmath>
#include <functional>
#include <random>
#include <vector>

namespace wavemma {
namespace {

namespace e = elementary;

/// MPFR's correctly rounded value of a function of x and y.
double rounded(const std::function<void(mpfr_ptr, mpfr_ptr)>& function, double x, double y) {
  MPFR_DECL_INIT(a, 53);
  MPFR_DECL_INIT(b, 53);
  mpfr_set_d(a, x, MPFR_RNDN);
  mpfr_set_d(b, y, MPFR_RNDN);
  function(a, b);
  return mpfr_get_d(a, MPFR_RNDN);
}

/// Special values, then `count` of every size and as many near 1, of both signs.
std::vector<double> samples(int count) {
  std::vector<double> sizes{0, 0.5, 1, 2, 3, 1e-310, 709.5, 710.2, 745, 1e22, 1.7e308, INFINITY, NAN};
  std::mt19937_64 random(1);
  for (int i = 0; i < count; ++i) {
    const double fraction = 1 + std::ldexp(static_cast<double>(random() >> 12), -52);
    sizes.push_back(std::ldexp(fraction, static_cast<int>(random() % 2040) - 1020));
    sizes.push_back(std::ldexp(fraction, static_cast<int>(random() % 14) - 5));
  }
  for (std::size_t i = sizes.size(); i-- > 0;) sizes.push_back(-sizes[i]);
  return sizes;
}

bool is_close(double got, double expected, int units) {
  if (std::isnan(expected)) return std::isnan(got);
  if (std::signbit(got) != std::signbit(expected)) return false;
  const double unit = std::max(std::ldexp(1.0, std::max(std::ilogb(expected), -1022) - 52), 0x1p-1074);
  return got == expected || (std::isfinite(expected) && std::abs(got - expected) <= units * unit);
}

TEST(Elementary, FunctionsOfOneArgumentAreWithinAFewUnits) {
  struct Case {
    const char* name;
    double (*ours)(double);
    int (*exact)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);
    int units = 4;
  };
  const std::vector<Case> cases{
      {"exp", e::exp, mpfr_exp},       {"exp2", e::exp2, mpfr_exp2},     {"exp10", e::exp10, mpfr_exp10},
      {"expm1", e::expm1, mpfr_expm1}, {"log", e::log, mpfr_log},        {"log2", e::log2, mpfr_log2},
      {"log10", e::log10, mpfr_log10}, {"log1p", e::log1p, mpfr_log1p},  {"cbrt", e::cbrt, mpfr_cbrt},
      {"sinh", e::sinh, mpfr_sinh},    {"cosh", e::cosh, mpfr_cosh},     {"tanh", e::tanh, mpfr_tanh},
      {"erf", e::erf, mpfr_erf},       {"erfc", e::erfc, mpfr_erfc, 16}, {"sin", e::sin, mpfr_sin},
      {"cos", e::cos, mpfr_cos},       {"tan", e::tan, mpfr_tan},        {"sinpi", e::sinpi, mpfr_sinpi},
      {"cospi", e::cospi, mpfr_cospi}, {"asin", e::asin, mpfr_asin},     {"acos", e::acos, mpfr_acos},
      {"atan", e::atan, mpfr_atan},
  };
  for (const Case& each : cases) {
    for (const double x : samples(500)) {
      const double expected = rounded([&](mpfr_ptr a, mpfr_ptr) { each.exact(a, a, MPFR_RNDN); }, x, 0);
      if (is_close(each.ours(x), expected, each.units)) continue;
      ADD_FAILURE() << std::hexfloat << each.name << '(' << x << ") is " << each.ours(x) << ", not " << expected;
      break;
    }
  }
}

TEST(Elementary, FunctionsOfTwoArgumentsAreWithinAFewUnits) {
  const std::vector<double> values = samples(40);
  for (const double x : values) {
    for (const double y : values) {
      const double power = rounded([](mpfr_ptr a, mpfr_ptr b) { mpfr_pow(a, a, b, MPFR_RNDN); }, x, y);
      ASSERT_TRUE(is_close(e::pow(x, y), power, 16)) << std::hexfloat << x << ' ' << y << ' ' << e::pow(x, y);
      const double angle = rounded([](mpfr_ptr a, mpfr_ptr b) { mpfr_atan2(a, a, b, MPFR_RNDN); }, x, y);
      ASSERT_TRUE(is_close(e::atan2(x, y), angle, 4)) << std::hexfloat << x << ' ' << y;
    }
  }
}

TEST(Elementary, PowersOfTwoAreExact) {
  for (int n = -1074; n < 1024; ++n) {
    ASSERT_EQ(e::exp2(n), std::ldexp(1.0, n));
    ASSERT_EQ(e::log2(std::ldexp(1.0, n)), n);
  }
}

}  // namespace
}  // namespace wavemma
