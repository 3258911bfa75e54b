// A kernel's file, whose name says which language it is in.
#pragma once

#include <string>
#include <string_view>

#include "wavemma/sim/launch/hip_compiler.h"

namespace wavemma {

/// `.ll`, `.llir`, `.bc`, or `-` for standard input.
[[nodiscard]] bool names_llvm_ir(std::string_view path);

/// IR as it is, or HIP (`.hip`, `.cpp`, `.cu`) compiled to IR. Throws Error for any other name, and for IR with options
/// for the preprocessor.
[[nodiscard]] std::string load_ir(const HipSource& source, const HipOptions& options);

}  // namespace wavemma
