// Builtins made from functions of doubles.
#pragma once

#include <string>
#include <type_traits>

#include "wavemma/sim/launch/intrinsics/declaration.h"
#include "wavemma/sim/launch/intrinsics/values.h"

namespace wavemma {

/// A builtin that applies `function`, of one to three doubles, to each element. An integer argument or result is
/// converted.
template <class Function>
[[nodiscard]] Builtin real_function(Function function) {
  const auto apply = [function](const LaneCall& call) {
    const auto x = [&](int i) {
      return call.type(i).format != nullptr ? real_argument(call, i) : static_cast<double>(signed_argument(call, i));
    };
    double value = 0;
    if constexpr (std::is_invocable_v<Function, double>) {
      value = function(x(0));
    } else if constexpr (std::is_invocable_v<Function, double, double>) {
      value = function(x(0), x(1));
    } else {
      value = function(x(0), x(1), x(2));
    }
    if (call.result_type().format != nullptr) return set_real_result(call, value);
    call.set_result_code(std::isnan(value) ? 0 : encode(kI64, value));
  };
  const int count = std::is_invocable_v<Function, double> ? 1 : std::is_invocable_v<Function, double, double> ? 2 : 3;
  return {.per_lane = apply, .elementwise = true, .check = declared_as(std::string(count, 'n'), 'n')};
}

/// Adds `__ocml_NAME_f32` and the same for the other types.
inline void add_ocml(BuiltinTable& table, std::string_view name, const Builtin& builtin) {
  for (const char* type : {"_f16", "_2f16", "_f32", "_f64"}) table.add("__ocml_" + std::string(name) + type, builtin);
}

}  // namespace wavemma
