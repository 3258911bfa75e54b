#include "wavemma/sim/launch/runtime/atomics.h"

#include <algorithm>
#include <map>

#include "wavemma/sim/launch/intrinsics/values.h"
#include "wavemma/support/error.h"

namespace wavemma {
namespace {

template <auto kFunction>
Code on_bits(const ValueType& /*type*/, Code old, Code operand) {
  return kFunction(old, operand);
}

template <auto kKeepsOld>
Code on_signed(const ValueType& type, Code old, Code operand) {
  return kKeepsOld(sign_extended(old, type.element_bits), sign_extended(operand, type.element_bits)) ? old : operand;
}

template <auto kFunction>
Code on_reals(const ValueType& type, Code old, Code operand) {
  const double result = kFunction(to_double(*type.format, old), to_double(*type.format, operand));
  return std::isnan(result) ? type.format->nan() : encode(*type.format, result);
}

}  // namespace

AtomicOperation find_atomic_operation(std::string_view name) {
  static const std::map<std::string_view, AtomicOperation> operations{
      {"xchg", on_bits<[](Code /*a*/, Code b) { return b; }>},
      {"add", on_bits<std::plus{}>},
      {"sub", on_bits<std::minus{}>},
      {"and", on_bits<std::bit_and{}>},
      {"or", on_bits<std::bit_or{}>},
      {"xor", on_bits<std::bit_xor{}>},
      {"nand", on_bits<[](Code a, Code b) { return ~(a & b); }>},
      {"max", on_signed<std::greater{}>},
      {"min", on_signed<std::less{}>},
      {"umax", on_bits<[](Code a, Code b) { return std::max(a, b); }>},
      {"umin", on_bits<[](Code a, Code b) { return std::min(a, b); }>},
      {"uinc_wrap", on_bits<[](Code a, Code b) { return b <= a ? 0 : a + 1; }>},
      {"udec_wrap", on_bits<[](Code a, Code b) { return a == 0 || b < a ? b : a - 1; }>},
      {"usub_cond", on_bits<[](Code a, Code b) { return b <= a ? a - b : a; }>},
      {"usub_sat", on_bits<[](Code a, Code b) { return b <= a ? a - b : 0; }>},
      {"fadd", on_reals<std::plus{}>},
      {"fsub", on_reals<std::minus{}>},
      {"fmax", on_reals<larger_number>},
      {"fmin", on_reals<smaller_number>},
      {"fmaximum", on_reals<larger_or_nan>},
      {"fminimum", on_reals<smaller_or_nan>},
  };
  const auto found = operations.find(name);
  if (found == operations.end()) throw Error("the operation " + std::string(name) + " is unknown");
  return found->second;
}

}  // namespace wavemma
