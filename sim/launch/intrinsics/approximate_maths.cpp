// Functions that a GPU approximates. Here they are computed in f64 and rounded to the result's format.
#include <fmt/format.h>

#include "wavemma/sim/launch/intrinsics/declaration.h"
#include "wavemma/sim/launch/intrinsics/elementary.h"
#include "wavemma/sim/launch/intrinsics/intrinsics.h"
#include "wavemma/sim/launch/intrinsics/real_function.h"

namespace wavemma {
namespace {

namespace e = elementary;

using Unary = double (*)(double);

double reciprocal(double x) { return 1 / x; }
double square_root(double x) { return std::sqrt(x); }
double reciprocal_root(double x) { return 1 / std::sqrt(x); }

Builtin approximate(auto function) {
  Builtin builtin = real_function(function);
  builtin.approximate = true;
  return builtin;
}

/// In f32 these instructions read and write subnormals as zero, whatever the mode.
Builtin flushing(Unary function) {
  const auto apply = [function](const LaneCall& call) {
    const bool flushes = call.type(0).format == &kF32;
    const auto flush = [&](double x) { return flushes && std::abs(x) < 0x1p-126 ? std::copysign(0, x) : x; };
    set_real_result(call, flush(function(flush(real_argument(call, 0)))));
  };
  return {.per_lane = apply, .elementwise = true, .approximate = true};
}

void add_instructions(BuiltinTable& table) {
  table.add("llvm.amdgcn.exp2", flushing(e::exp2));
  table.add("llvm.amdgcn.log", flushing(e::log2));
  table.add("llvm.amdgcn.rcp", flushing(reciprocal));
  table.add("llvm.amdgcn.rsq", flushing(reciprocal_root));
  table.add("llvm.amdgcn.sqrt", flushing(square_root));
  table.add("llvm.amdgcn.tanh", approximate(e::tanh));
  // The angle is in turns.
  table.add("llvm.amdgcn.sin", approximate([](double x) { return e::sinpi(2 * x); }));
  table.add("llvm.amdgcn.cos", approximate([](double x) { return e::cospi(2 * x); }));
  table.add("llvm.amdgcn.fdiv.fast", approximate([](double x, double y) { return x / y; }));
}

/// Those that are both `llvm.NAME` and `__ocml_NAME_TYPE`.
void add_common_functions(BuiltinTable& table) {
  const std::initializer_list<std::pair<std::string_view, Builtin>> functions{
      {"exp", approximate(e::exp)},   {"exp2", approximate(e::exp2)},   {"exp10", approximate(e::exp10)},
      {"log", approximate(e::log)},   {"log2", approximate(e::log2)},   {"log10", approximate(e::log10)},
      {"sin", approximate(e::sin)},   {"cos", approximate(e::cos)},     {"tan", approximate(e::tan)},
      {"asin", approximate(e::asin)}, {"acos", approximate(e::acos)},   {"atan", approximate(e::atan)},
      {"sinh", approximate(e::sinh)}, {"cosh", approximate(e::cosh)},   {"tanh", approximate(e::tanh)},
      {"pow", approximate(e::pow)},   {"atan2", approximate(e::atan2)},
  };
  for (const auto& [name, builtin] : functions) {
    table.add(fmt::format("llvm.{}", name), builtin);
    add_ocml(table, name, builtin);
  }
  table.add("llvm.powi", approximate(e::pow));
  table
      .add_elementwise("llvm.sincos",
                       [](const LaneCall& call) {
                         set_real_result(call, e::sin(real_argument(call, 0)), 0);
                         set_real_result(call, e::cos(real_argument(call, 0)), 1);
                       })
      .approximate = true;
}

/// Returns the sine, and stores the cosine where the second argument points.
Builtin sine_and_cosine(Unary sine, Unary cosine) {
  const auto apply = [=](const LaneCall& call) {
    set_real_result(call, cosine(real_argument(call, 0)));
    call.store(1, call.result_bytes());
    set_real_result(call, sine(real_argument(call, 0)));
  };
  return {.per_lane = apply, .approximate = true, .check = declared_as("fp", 'f')};
}

void add_library_functions(BuiltinTable& table) {
  const std::initializer_list<std::pair<std::string_view, Unary>> functions{
      {"expm1", e::expm1},
      {"log1p", e::log1p},
      {"erf", e::erf},
      {"erfc", e::erfc},
      {"cbrt", e::cbrt},
      {"rsqrt", reciprocal_root},
      {"sinpi", e::sinpi},
      {"cospi", e::cospi},
      {"native_exp", e::exp},
      {"native_exp2", e::exp2},
      {"native_exp10", e::exp10},
      {"native_log", e::log},
      {"native_log2", e::log2},
      {"native_log10", e::log10},
      {"native_sin", e::sin},
      {"native_cos", e::cos},
      {"native_sqrt", square_root},
      {"native_rsqrt", reciprocal_root},
      {"native_recip", reciprocal},
  };
  for (const auto& [name, function] : functions) add_ocml(table, name, approximate(function));
  add_ocml(table, "pown", approximate(e::pow));
  add_ocml(table, "ncdf", approximate([](double x) { return e::erfc(-x * std::sqrt(0.5)) / 2; }));
  add_ocml(table, "sincos", sine_and_cosine(e::sin, e::cos));
  add_ocml(table, "sincospi", sine_and_cosine(e::sinpi, e::cospi));
}

}  // namespace

void add_approximate_maths(BuiltinTable& table) {
  add_instructions(table);
  add_common_functions(table);
  add_library_functions(table);
}

}  // namespace wavemma
