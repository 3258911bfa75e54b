// The operations of `atomicrmw`.
#pragma once

#include <string_view>

#include "wavemma/sim/launch/call_site.h"

namespace wavemma {

/// The new value of one element in memory. Floating-point results round to nearest even and keep subnormals.
using AtomicOperation = Code (*)(const ValueType& type, Code old, Code operand);

/// By LLVM's name for it. Throws Error for an unknown one.
[[nodiscard]] AtomicOperation find_atomic_operation(std::string_view name);

}  // namespace wavemma
