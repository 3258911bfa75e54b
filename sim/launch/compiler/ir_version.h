// Triton and IREE follow LLVM's development branch, whose IR and assembly clang 22 often cannot read.
#pragma once

#include <string_view>

namespace wavemma {

/// For IR, as text or bitcode, that did not compile with this message. If a later LLVM wrote it, throws Error, which
/// says what to pass instead.
void diagnose_newer_ir(std::string_view message, std::string_view name, std::string_view ir);

/// Throws that Error. `version` is the writer's, or empty if it is not known.
[[noreturn]] void fail_as_newer(std::string_view message, std::string_view name, std::string_view version);

}  // namespace wavemma
