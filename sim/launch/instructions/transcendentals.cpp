// The instructions that a GPU only approximates, to about one unit in the last place. Here they are computed in f64 and
// rounded, so nearly always correctly. They use only operations that IEEE 754 defines, and not the C library's
// functions, so every host gives the same bits.
#include <numbers>

#include "wavemma/sim/launch/instructions/lane_function.h"

namespace wavemma::engine {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// The sum of coefficient(n) x^n for n below kTerms.
template <int kTerms, class Coefficient>
[[gnu::always_inline]] inline double polynomial(double x, Coefficient /*coefficient*/) {
  static constexpr auto kCoefficients = [] {
    std::array<double, kTerms> all{};
    for (int n = 0; n < kTerms; ++n) all[n] = Coefficient{}(n);
    return all;
  }();
  return [x]<int... kIndex>(std::integer_sequence<int, kIndex...>) {
    double sum = 0;
    ((sum = sum * x + kCoefficients[kTerms - 1 - kIndex]), ...);
    return sum;
  }(std::make_integer_sequence<int, kTerms>());
}

constexpr double factorial(int n) { return n <= 1 ? 1 : n * factorial(n - 1); }

/// e^x - 1 for |x| up to 0.35.
[[gnu::always_inline]] inline double small_expm1(double x) {
  return x * polynomial<11>(x, [](int n) { return 1 / factorial(n + 1); });
}

[[gnu::always_inline]] inline double power_of_two(double x) {
  const double bounded = x < -200 ? -200 : x > 200 ? 200 : x;
  constexpr double kShift = 0x1.8p52;  // Adding it rounds to a whole number, which is then in the low bits.
  const double shifted = bounded + kShift;
  const auto scale = std::bit_cast<double>((bits_of(shifted) + 1023) << 52);
  return (1 + small_expm1((bounded - (shifted - kShift)) * std::numbers::ln2)) * scale;
}

[[gnu::always_inline]] inline double binary_logarithm(float x) {
  // x is 2^exponent m, with m between the square roots of 1/2 and 2. Then ln m = 2 artanh((m - 1) / (m + 1)).
  const I32 exponent = static_cast<I32>(bits_of(x) - bits_of(std::numbers::sqrt2_v<float> / 2)) >> 23;
  const double m = std::bit_cast<float>(bits_of(x) - (static_cast<U32>(exponent) << 23));
  const double ratio = (m - 1) / (m + 1);
  const double sum = exponent + 2 * std::numbers::log2e * ratio *
                                    polynomial<9>(ratio * ratio, [](int n) { return 1.0 / (2 * n + 1); });
  return x == 0 ? -kInfinity : x < 0 ? kInvalid<double> : std::isfinite(x) ? sum : x;
}

/// The sine of x whole turns.
[[gnu::always_inline]] inline double sine_of_turns(double x) {
  const double fraction = x == 0 ? x : x - nearest_even(x);
  const double folded = std::abs(fraction) > 0.25 ? std::copysign(0.5, fraction) - fraction : fraction;
  const double angle = 2 * std::numbers::pi * folded;
  return angle * polynomial<10>(-angle * angle, [](int n) { return 1 / factorial(2 * n + 1); });
}

[[gnu::always_inline]] inline double hyperbolic_tangent(double x) {
  const double grown =
      std::abs(x) < 0.17 ? small_expm1(2 * std::abs(x)) : power_of_two(2 * std::numbers::log2e * std::abs(x)) - 1;
  return std::copysign(grown / (grown + 2), x);
}

/// The 53 bits of 2/pi that follow the first `skipped` after the point, as an integer. Those past 1200 are zero.
double bits_of_two_over_pi(int skipped) {
  static constexpr std::array<U64, 19> kWords{
      0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561, 0xb7246e3a424dd2e0,
      0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4,
      0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d,
      0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b0000};
  const auto word = [](std::size_t i) { return i < kWords.size() ? kWords[i] : 0; };
  const int offset = skipped % 64;
  const U64 window = word(skipped / 64) << offset | (word(skipped / 64 + 1) >> 1) >> (63 - offset);
  return static_cast<double>(window >> 11);
}

/// These take an f32 subnormal for zero, whatever MODE says, and give none.
float result_of(double value) { return flushed(static_cast<float>(value)); }

}  // namespace

void add_transcendentals(InstructionTable& table) {
  VectorAlu alu{table};
  const auto add = [&](std::string_view names, auto function) {
    alu.add(names, function).with(&LaneFunction::approximate);
  };
  constexpr auto kReciprocal = [](float a) { return flushed(1 / flushed(a)); };
  add("v_{s_,}rcp_{f16,bf16,f32}", kReciprocal);
  alu.add("v_rcp_iflag_f32", kReciprocal);  // It is for integer division, which corrects its error.
  add("v_{s_,}sqrt_{f16,bf16,f32}", [](float a) { return std::sqrt(flushed(a)); });
  add("v_{s_,}rsq_{f16,bf16,f32}", [](float a) { return result_of(1 / std::sqrt(static_cast<double>(flushed(a)))); });
  add("v_{s_,}exp_{f16,bf16,f32} v_exp_legacy_f32", [](float a) { return result_of(power_of_two(a)); });
  add("v_{s_,}log_{f16,bf16,f32} v_log_legacy_f32", [](float a) { return result_of(binary_logarithm(flushed(a))); });
  add("v_sin_{f16,bf16,f32}", [](float a) { return static_cast<float>(sine_of_turns(a)); });
  add("v_cos_{f16,bf16,f32}",
      [](float a) { return static_cast<float>(sine_of_turns(0.25 - std::abs(a - nearest_even(a)))); });
  add("v_tanh_{f16,bf16,f32}", [](float a) { return static_cast<float>(hyperbolic_tangent(a)); });
  add("v_rcp_f64", [](double a) { return 1 / a; });
  add("v_sqrt_f64", [](double a) { return std::sqrt(a); });
  add("v_rsq_f64", [](double a) { return 1 / std::sqrt(a); });

  alu.add("v_trig_preop_f64", [](double a, U32 segment) {
    const int exponent = static_cast<int>(bits_of(std::abs(a)) >> 52);
    const int skipped = static_cast<int>(segment % 32) * 53 + std::max(exponent - 1077, 0);
    return std::ldexp(bits_of_two_over_pi(skipped), -53 - skipped + (exponent >= 1968 ? 128 : 0));
  });
}

}  // namespace wavemma::engine
