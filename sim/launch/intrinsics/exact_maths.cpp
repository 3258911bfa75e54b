// Floating-point functions with one right answer. The C library's are used where IEEE 754 fixes their result.
#include "wavemma/sim/launch/intrinsics/declaration.h"
#include "wavemma/sim/launch/intrinsics/elementary.h"
#include "wavemma/sim/launch/intrinsics/intrinsics.h"
#include "wavemma/sim/launch/intrinsics/real_function.h"

namespace wavemma {
namespace {

/// The bit of a class mask, in LLVM and in the ISA: signalling NaN, quiet NaN, then -infinity up to +infinity.
int class_of(const Format& format, Code code) {
  const Number value = decode(format, code);
  if (value.is_nan()) return static_cast<int>((code >> (format.fraction_bits - 1)) & 1);
  const int size = value.is_infinity() ? 3 : value.is_zero() ? 0 : value.is_subnormal() ? 1 : 2;
  return value.negative ? 5 - size : 6 + size;
}

void test_class(const LaneCall& call) {
  call.set_result_code((call.code(1) >> class_of(*call.type(0).format, call.code(0))) & 1);
}

double scaled(double x, double exponent) { return std::ldexp(x, static_cast<int>(std::clamp(exponent, -5e3, 5e3))); }

/// frexp's exponent; 0 for an infinity or a NaN.
int exponent_of(double x) { return x == 0 || !std::isfinite(x) ? 0 : std::ilogb(x) + 1; }
double mantissa_of(double x) { return std::ldexp(x, -exponent_of(x)); }

/// With a NaN among them, the least of the others.
double median(double a, double b, double c) {
  if (std::isunordered(a, b) || std::isnan(c)) return smaller_number(smaller_number(a, b), c);
  return larger_number(smaller_number(a, b), smaller_number(larger_number(a, b), c));
}

/// x - floor(x), but never 1.
void fraction(const LaneCall& call) {
  const double x = real_argument(call, 0);
  set_real_result(call, std::min(x - std::floor(x), 1 - std::ldexp(0.5, -call.type(0).format->fraction_bits)));
}

/// `v_trig_preop_f64`: one of the pieces of 2/pi by which the device library reduces a large angle.
void piece_of_two_over_pi(const LaneCall& call) {
  const auto exponent = static_cast<int>((call.code(0) >> 52) & 0x7ff);
  const int skipped = static_cast<int>(call.code(1) % 32) * 53 + std::max(exponent - 1077, 0);
  const Number piece = Number::from_integer(static_cast<std::int64_t>(elementary::bits_of_two_over_pi(skipped)),
                                            (exponent >= 1968 ? 128 : 0) - 53 - skipped);
  call.set_result_code(encode(kF64, piece, {.rounding = Rounding::kTowardZero}));
}

/// In f64, a sum that is inexact is rounded to odd, so that the rounding to a narrower result is the only one to count.
void multiply_add(const LaneCall& call) {
  const double a = real_argument(call, 0);
  const double b = real_argument(call, 1);
  const double c = real_argument(call, 2);
  double sum = std::fma(a, b, c);
  if (call.type(0).format != &kF64 && std::isfinite(sum) && std::bit_cast<Code>(sum) % 2 == 0) {
    const double from_c = sum - a * b;
    const double lost = (a * b - (sum - from_c)) + (c - from_c);
    if (lost != 0) sum = std::nextafter(sum, lost * HUGE_VAL);
  }
  set_real_result(call, sum);
}

void add_llvm_intrinsics(BuiltinTable& table) {
  for (const std::string_view name : {"llvm.minnum", "llvm.minimumnum"}) table.add(name, real_function(smaller_number));
  for (const std::string_view name : {"llvm.maxnum", "llvm.maximumnum"}) table.add(name, real_function(larger_number));
  table.add("llvm.minimum", real_function(smaller_or_nan));
  table.add("llvm.maximum", real_function(larger_or_nan));
  table.add("llvm.canonicalize", real_function([](double x) { return x; }));
  table.add("llvm.ldexp", real_function(scaled));
  for (const std::string_view name : {"llvm.lround", "llvm.llround"}) {
    table.add(name, real_function([](double x) { return std::round(x); }));
  }
  for (const std::string_view name : {"llvm.lrint", "llvm.llrint"}) {
    table.add(name, real_function([](double x) { return std::rint(x); }));
  }
  table.add_elementwise("llvm.is.fpclass", test_class);
  table.add_elementwise("llvm.frexp", [](const LaneCall& call) {
    set_real_result(call, mantissa_of(real_argument(call, 0)));
    call.set_result_code(exponent_of(real_argument(call, 0)), 1);
  });
  table.add_elementwise("llvm.modf", [](const LaneCall& call) {
    double whole = 0;
    set_real_result(call, std::modf(real_argument(call, 0), &whole));
    set_real_result(call, whole, 1);
  });
}

void add_exact_instructions(BuiltinTable& table) {
  table.add("llvm.amdgcn.fmed3", real_function(median));
  table.add("llvm.amdgcn.frexp.mant", real_function(mantissa_of));
  table.add("llvm.amdgcn.frexp.exp", real_function(exponent_of));
  table.add("llvm.amdgcn.fmul.legacy", real_function([](double a, double b) { return a == 0 || b == 0 ? 0 : a * b; }));
  table.add_elementwise("llvm.amdgcn.class", test_class);
  table.add_elementwise("llvm.amdgcn.fract", fraction);
  table.add_per_lane("llvm.amdgcn.trig.preop", piece_of_two_over_pi);
}

void add_exact_functions(BuiltinTable& table) {
  const auto add = [&](std::string_view name, auto function) { add_ocml(table, name, real_function(function)); };
  add("fabs", [](double x) { return std::abs(x); });
  add("floor", [](double x) { return std::floor(x); });
  add("ceil", [](double x) { return std::ceil(x); });
  add("trunc", [](double x) { return std::trunc(x); });
  add("round", [](double x) { return std::round(x); });
  add("rint", [](double x) { return std::rint(x); });
  add("nearbyint", [](double x) { return std::rint(x); });
  add("sqrt", [](double x) { return std::sqrt(x); });
  add("isnan", [](double x) { return std::isnan(x); });
  add("isinf", [](double x) { return std::isinf(x); });
  add("isfinite", [](double x) { return std::isfinite(x); });
  add("signbit", [](double x) { return std::signbit(x); });
  add("copysign", [](double x, double y) { return std::copysign(x, y); });
  add("fmod", [](double x, double y) { return std::fmod(x, y); });
  add("remainder", [](double x, double y) { return std::remainder(x, y); });
  add("fdim", [](double x, double y) { return std::fdim(x, y); });
  add("fmin", smaller_number);
  add("fmax", larger_number);
  add("ldexp", scaled);
  add("scalbn", scaled);
  add_ocml(table, "fma", {.per_lane = multiply_add, .elementwise = true, .check = declared_as("fff", 'f')});
}

}  // namespace

void add_exact_maths(BuiltinTable& table) {
  add_llvm_intrinsics(table);
  add_exact_instructions(table);
  add_exact_functions(table);
}

}  // namespace wavemma
