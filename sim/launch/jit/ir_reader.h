// Reading LLVM IR for an AMD GPU.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "wavemma/sim/launch/jit/jit.h"

namespace llvm {
class LLVMContext;
class Module;
}  // namespace llvm

namespace wavemma {

/// From text or bitcode. Throws Error, naming `name`, if it is not valid or is for another machine.
[[nodiscard]] std::unique_ptr<llvm::Module> read_ir(std::string_view ir, std::string_view name,
                                                    llvm::LLVMContext& context);

[[nodiscard]] std::vector<KernelHeader> kernel_headers(const llvm::Module& module);

}  // namespace wavemma
