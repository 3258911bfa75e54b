// Floating-point arithmetic, of the vector ALU and of the scalar one. 16-bit values are worked on as f32, which has so
// many more bits that rounding a sum or a product twice does no harm.
#include "wavemma/sim/launch/instructions/lane_function.h"

namespace wavemma::engine {
namespace {

/// For a 16-bit result. The product is exact in f64, and the sum's error is found as Knuth has it.
[[gnu::always_inline]] inline float fma_to_odd(float a, float b, float c) {
  const double product = static_cast<double>(a) * b;
  const double sum = product + c;
  const double from_c = sum - product;
  return rounded_to_odd(sum, (product - (sum - from_c)) + (c - from_c));
}

/// Direct3D 9's product, in which zero times anything is zero.
float legacy_product(float a, float b) { return a == 0 || b == 0 ? 0 : a * b; }

/// Two roundings, and no subnormals.
float unfused(float a, float b, float c) { return flushed(flushed(flushed(a) * flushed(b)) + flushed(c)); }
float unfused_f16(float a, float b, float c) {
  const auto flush = [](float value) { return std::abs(value) < 0x1p-14F ? std::copysign(0.0F, value) : value; };
  return flush(flush(widened_f16(narrowed_to_f16(flush(a) * flush(b)))) + flush(c));
}

template <class T>
[[gnu::always_inline]] inline bool is_signalling(T value) {
  return std::isnan(value) && (bits_of(value) & kQuietBit<T>) == 0;
}

/// How a minimum or a maximum treats NaNs.
enum class Nans { kLose, kSignallingWin, kWin };

template <Nans kNans, class T>
[[gnu::always_inline]] inline T unless_nan_wins(T a, T b, T result) {
  if (kNans == Nans::kLose) return result;
  const T nan = is_signalling(a) || (std::isnan(a) && !is_signalling(b)) ? a : b;
  return (kNans == Nans::kWin ? std::isnan(nan) : is_signalling(nan)) ? quieted(nan) : result;
}
template <Nans kNans, class T>
[[gnu::always_inline]] inline T lesser(T a, T b) {
  const T result = unless_nan_wins<kNans>(a, b, minimum_number(a, b));
  return std::isnan(result) ? quieted(result) : result;
}
template <Nans kNans, class T>
[[gnu::always_inline]] inline T greater(T a, T b) {
  const T result = unless_nan_wins<kNans>(a, b, maximum_number(a, b));
  return std::isnan(result) ? quieted(result) : result;
}

template <Nans kNans>
[[gnu::always_inline]] inline float median(float a, float b, float c) {
  if (std::isnan(a) || std::isnan(b) || std::isnan(c)) return lesser<kNans>(lesser<kNans>(a, b), c);
  const float top = maximum_number(maximum_number(a, b), c);
  return top == a ? maximum_number(b, c) : top == b ? maximum_number(a, c) : maximum_number(a, b);
}

template <class T>
int exponent_field(T value) {
  return static_cast<int>(bits_of(std::abs(value)) >> (std::numeric_limits<T>::digits - 1));
}

/// The power of two by which a division's operands are kept away from the ends of the range.
template <class T>
constexpr int kDivisionScale = sizeof(T) == 4 ? 64 : 128;

/// `value` is the denominator or the numerator. The carry says that the quotient comes out scaled.
template <class T>
WithCarry<T> scale_for_division(T value, T denominator, T numerator) {
  constexpr int kScale = kDivisionScale<T>;
  constexpr T kLeastNormal = std::numeric_limits<T>::min();
  const auto scale_if = [&](T operand, int exponent) { return value == operand ? std::ldexp(value, exponent) : value; };
  if (numerator == 0 || denominator == 0) return {kInvalid<T>, false};
  const bool tiny_reciprocal = std::abs(denominator) > 1 / kLeastNormal;
  const bool tiny_quotient = std::abs(numerator / denominator) < kLeastNormal;
  if (exponent_field(numerator) - exponent_field(denominator) >= (sizeof(T) == 4 ? 96 : 768))
    return {scale_if(denominator, kScale), true};
  if (std::abs(denominator) < kLeastNormal) return {std::ldexp(value, kScale), false};
  // The guides scale this denominator up, which would overflow. Down is what makes the quotient right.
  if (tiny_reciprocal && tiny_quotient) return {scale_if(denominator, -kScale), true};
  if (tiny_reciprocal) return {std::ldexp(value, -kScale), false};
  if (tiny_quotient) return {scale_if(numerator, kScale), true};
  return {exponent_field(numerator) <= (sizeof(T) == 4 ? 23 : 53) ? std::ldexp(value, kScale) : value, false};
}

/// Undoes that scaling, with one rounding. The guides give only one factor, which cannot serve for both a huge and a
/// tiny quotient; c, the quotient so far, tells the two apart.
template <class T>
T fma_for_division(T a, T b, T c, bool is_scaled) {
  const T sum = std::fma(a, b, c);
  if (!is_scaled) return sum;
  if (std::abs(c) >= 1) return std::ldexp(sum, kDivisionScale<T>);
  // Adding the least number that stays normal leaves just the bits that a subnormal result keeps.
  const T least = std::copysign(std::ldexp(std::numeric_limits<T>::min(), kDivisionScale<T>), sum);
  if (!(std::abs(sum) < std::abs(least))) return std::ldexp(sum, -kDivisionScale<T>);
  const T lost = std::fma(a, b, c - sum);
  const T coarse = (sum + least) - least;
  const T half_step = std::abs(least) * std::numeric_limits<T>::epsilon() / 2;
  const bool wrong_way = std::abs(sum - coarse) == half_step && lost != 0 && (lost > 0) == (sum > coarse);
  return std::ldexp(std::copysign(wrong_way ? coarse + 2 * (sum - coarse) : coarse, sum), -kDivisionScale<T>);
}

template <class T>
T fix_up_quotient(T quotient, T denominator, T numerator) {
  constexpr T kInfinity = std::numeric_limits<T>::infinity();
  constexpr int kBelowAll = std::numeric_limits<T>::min_exponent - std::numeric_limits<T>::digits - 1;
  const T sign = std::signbit(denominator) != std::signbit(numerator) ? -1 : 1;
  if (std::isnan(numerator)) return quieted(numerator);
  if (std::isnan(denominator)) return quieted(denominator);
  if ((denominator == 0 && numerator == 0) || (std::isinf(denominator) && std::isinf(numerator))) return kInvalid<T>;
  if (denominator == 0 || std::isinf(numerator)) return sign * kInfinity;
  if (std::isinf(denominator) || numerator == 0 || exponent_field(numerator) - exponent_field(denominator) < kBelowAll)
    return sign * 0;
  return std::copysign(std::isfinite(quotient) ? quotient : kInfinity, sign);
}

template <class T>
I32 frexp_exponent(T value) {
  int exponent = 0;
  if (std::isfinite(value)) std::frexp(value, &exponent);
  return exponent;
}

void add_basic_operations(VectorAlu& alu) {
  alu.add<float, double>("v_add_f{16,32,64} v_pk_add_{f16,bf16,f32} s_add_f{16,32}",
                         []<class T>(T a, T b) { return a + b; });
  alu.add<float, double>("v_mul_f{16,32,64} v_pk_mul_{f16,bf16,f32} s_mul_f{16,32}",
                         []<class T>(T a, T b) { return a * b; });
  alu.add("{v,s}_sub_f{16,32}", [](float a, float b) { return a - b; });
  alu.add("v_subrev_f{16,32}", [](float a, float b) { return b - a; });
  alu.add("v_mul_{legacy,dx9_zero}_f32", [](float a, float b) { return legacy_product(a, b); });

  // The forms with a constant write it where it belongs among the three.
  constexpr auto kFma = []<class T>(T a, T b, T c) { return std::fma(a, b, c); };
  alu.add<float, double>("v_fma{,mk,ak}_f{32,64} v_pk_fma_f32 s_fma{mk,ak}_f32 v_fma_mix_f32{,_bf16}", kFma);
  alu.add<float, double>("v_fmac_f{32,64} s_fmac_f32", kFma).with(&LaneFunction::accumulates);
  constexpr auto kNarrowFma = [](float a, float b, float c) { return fma_to_odd(a, b, c); };
  alu.add("v_fma{,mk,ak,_legacy}_f16 v_pk_fma_{f16,bf16} v_fma_mix{lo,hi}_{f16,bf16}", kNarrowFma);
  alu.add("{v,s,v_pk}_fmac_f16", kNarrowFma).with(&LaneFunction::accumulates);
  constexpr auto kLegacyFma = [](float a, float b, float c) { return a == 0 || b == 0 ? c : std::fma(a, b, c); };
  alu.add("v_fma_dx9_zero_f32", kLegacyFma);
  alu.add("v_fmac_dx9_zero_f32", kLegacyFma).with(&LaneFunction::accumulates);

  constexpr auto kMad = [](float a, float b, float c) { return unfused(a, b, c); };
  alu.add("v_mad{,mk,ak}_f32", kMad);
  alu.add("v_mac_f32", kMad).with(&LaneFunction::accumulates);
  alu.add("v_mad_legacy_f32", [](float a, float b, float c) {
    return flushed(flushed(legacy_product(flushed(a), flushed(b))) + flushed(c));
  });
  constexpr auto kNarrowMad = [](float a, float b, float c) { return unfused_f16(a, b, c); };
  alu.add("v_mad{,mk,ak,_legacy}_f16", kNarrowMad);
  alu.add("v_mac_f16", kNarrowMad).with(&LaneFunction::accumulates);

  alu.add<float, double>("v_div_scale_f{32,64}", []<class T>(T a, T b, T c) { return scale_for_division(a, b, c); });
  alu.add<float, double>("v_div_fmas_f{32,64}",
                         []<class T>(T a, T b, T c, bool vcc) { return fma_for_division(a, b, c, vcc); })
      .with(&LaneFunction::takes_subnormals);
  alu.add<float, double>("v_div_fixup_{f16,legacy_f16,f32,f64}",
                         []<class T>(T a, T b, T c) { return fix_up_quotient(a, b, c); })
      .with(&LaneFunction::own_nans);
}

void add_roundings(VectorAlu& alu) {
  alu.add<float, double>("v_floor_f{16,32,64} s_floor_f{16,32}", []<class T>(T a) { return std::floor(a); });
  alu.add<float, double>("v_ceil_f{16,32,64} s_ceil_f{16,32}", []<class T>(T a) { return std::ceil(a); });
  alu.add<float, double>("v_trunc_f{16,32,64} s_trunc_f{16,32}", []<class T>(T a) { return std::trunc(a); });
  alu.add<float, double>("v_rndne_f{16,32,64} s_rndne_f{16,32}", []<class T>(T a) { return nearest_even(a); });
  alu.add("v_fract_f16", [](float a) { return std::min(a - std::floor(a), 1 - 0x1p-11F); });
  alu.add<float, double>("v_fract_f{32,64}", []<class T>(T a) {
    return std::min(a - std::floor(a), 1 - std::numeric_limits<T>::epsilon() / 2);
  });

  // No f32 is large enough to bring 2^-300 back into range, and f64 holds each product exactly.
  static constexpr auto kScaled = [](float a, I32 exponent, int most) {
    return static_cast<float>(a *
                              std::bit_cast<double>(static_cast<U64>(1023 + std::clamp(exponent, -most, most)) << 52));
  };
  alu.add("v_ldexp_f16", [](float a, I16 exponent) { return kScaled(a, exponent, 64); });
  alu.add("v_ldexp_f32", [](float a, I32 exponent) { return kScaled(a, exponent, 300); });
  alu.add("v_ldexp_f64", [](double a, I32 exponent) { return std::ldexp(a, exponent); });
  alu.add<float, double>("v_frexp_mant_f{16,32,64}", []<class T>(T a) { return std::ldexp(a, -frexp_exponent(a)); });
  alu.add<float, double>("v_frexp_exp_i32_f{32,64}", []<class T>(T a) { return frexp_exponent(a); });
  alu.add("v_frexp_exp_i16_f16", [](float a) { return static_cast<I16>(frexp_exponent(a)); });
}

/// Where MODE has no IEEE bit, the mnemonics have `_num`.
template <class... T, class Make>
void add_extreme(VectorAlu& alu, std::string_view numbers, std::string_view nans, Make /*make*/) {
  alu.add<T...>(numbers, Make{}.template operator()<Nans::kLose>())
      .in_ieee_mode(Make{}.template operator()<Nans::kSignallingWin>())
      .with(&LaneFunction::own_nans);
  alu.add<T...>(nans, Make{}.template operator()<Nans::kWin>()).with(&LaneFunction::own_nans);
}

void add_float_extremes(VectorAlu& alu) {
  add_extreme<float, double>(alu, "v_min{,_num}_f{16,32,64} v_pk_min{,_num}_{f16,bf16} s_min{,_num}_f{16,32}",
                             "v_minimum_f{16,32,64} v_pk_minimum_f16 s_minimum_f{16,32}",
                             []<Nans kNans> { return []<class T>(T a, T b) { return lesser<kNans>(a, b); }; });
  add_extreme<float, double>(alu, "v_max{,_num}_f{16,32,64} v_pk_max{,_num}_{f16,bf16} s_max{,_num}_f{16,32}",
                             "v_maximum_f{16,32,64} v_pk_maximum_f16 s_maximum_f{16,32}",
                             []<Nans kNans> { return []<class T>(T a, T b) { return greater<kNans>(a, b); }; });
  add_extreme(alu, "v_min3{,_num}_f{16,32} v_pk_min3_num_f16", "v_minimum3_f{16,32} v_pk_minimum3_f16", []<Nans kNans> {
    return [](float a, float b, float c) { return lesser<kNans>(lesser<kNans>(a, b), c); };
  });
  add_extreme(alu, "v_max3{,_num}_f{16,32} v_pk_max3_num_f16", "v_maximum3_f{16,32} v_pk_maximum3_f16", []<Nans kNans> {
    return [](float a, float b, float c) { return greater<kNans>(greater<kNans>(a, b), c); };
  });
  add_extreme(alu, "v_minmax{,_num}_f{16,32}", "v_minimummaximum_f{16,32}", []<Nans kNans> {
    return [](float a, float b, float c) { return greater<kNans>(lesser<kNans>(a, b), c); };
  });
  add_extreme(alu, "v_maxmin{,_num}_f{16,32}", "v_maximumminimum_f{16,32}", []<Nans kNans> {
    return [](float a, float b, float c) { return lesser<kNans>(greater<kNans>(a, b), c); };
  });
  alu.add("v_med3{,_num}_f{16,32}", [](float a, float b, float c) { return median<Nans::kLose>(a, b, c); })
      .in_ieee_mode([](float a, float b, float c) { return median<Nans::kSignallingWin>(a, b, c); })
      .with(&LaneFunction::own_nans);
}

}  // namespace

void add_float_arithmetic(InstructionTable& table) {
  VectorAlu alu{table};
  for (const auto add : {add_basic_operations, add_roundings, add_float_extremes}) add(alu);
}

}  // namespace wavemma::engine
