// A kernel's arithmetic, in host code that cannot fault and gives the same bits on every host.
#pragma once

#include "wavemma/sim/launch/jit/host_builder.h"

namespace wavemma {

/// The host's value for one of the kernel's.
using ValueLookup = llvm::function_ref<llvm::Value*(llvm::Value*)>;

/// Null unless the instruction is arithmetic, a comparison, a numeric conversion, or a call of one of the intrinsics
/// that BuiltinTable lists.
[[nodiscard]] llvm::Value* translate_arithmetic(HostBuilder& builder, llvm::Instruction& instruction, ValueLookup host);

}  // namespace wavemma
