// A flattened kernel, rewritten for the host.
#pragma once

#include "wavemma/sim/launch/jit/jit.h"

namespace llvm {
class Function;
class Module;
}  // namespace llvm

namespace wavemma {

/// The name of the KernelEntry that translate_kernel adds.
inline constexpr const char* kEntryName = "kernel";

/// Fills in all of `result` but its code. The function is built anew, so it has none of the kernel's attributes, flags
/// and undefined values, which would let the host choose a result. It touches memory only through the runtime.
void translate_kernel(llvm::Function& kernel, llvm::Module& host, const Binder& bind, CompiledKernel& result);

}  // namespace wavemma
