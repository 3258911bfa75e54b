// IREE and Triton follow LLVM's development branch, whose textual IR has a few spellings that LLVM 22 cannot read.
#pragma once

#include <string>
#include <string_view>

namespace wavemma {

/// The comment with which respelled IR ends.
inline constexpr std::string_view kRespelledMark = "; Respelled for LLVM 22\n";

/// Whether the text has a spelling that only an LLVM after 22 writes.
[[nodiscard]] bool is_newer_ir(std::string_view ir);

/// The same module in LLVM 22's spelling, line for line, as far as the differences are known:
///
///     target triple = "amdgpu9.42-amd-amdhsa"      amdgcn, and a target-cpu attribute
///     f0x3dcccccd, 1.0e-01, +inf, -qnan            0x3FB99999A0000000 and the like
///     llvm.amdgcn.make.buffer.rsrc.p7.p1.i32       the intrinsic with a 64-bit size
///     gfx1250's WMMAs without negation arguments   the intrinsics with them
[[nodiscard]] std::string respell_newer_ir(std::string_view ir);

}  // namespace wavemma
