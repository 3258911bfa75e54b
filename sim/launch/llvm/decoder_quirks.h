// Machine code that LLVM 22's disassembler cannot be given as it is.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace wavemma {

/// The bytes at an instruction, with zeros past the code's end. LLVM crashes where it finds a literal cut off.
using CodeWindow = std::array<std::uint8_t, 32>;

/// Whether it is one of the invalid instructions at which LLVM crashes. They were found by decoding random words.
[[nodiscard]] bool would_crash_llvm(const CodeWindow& code, std::string_view processor);

/// On gfx125x a scaled WMMA is 16 bytes, of which the first 8 load the scales. Their third source is unused: LLVM 22
/// decodes only 0x100 there, and LLVM 24 writes 0x80. Other instructions are left as they are.
void respell_scaled_wmma(CodeWindow& code);

/// From gfx11 on, LLVM takes a 16-bit VOP3 instruction with OP_SEL set for a source that it lacks as one without
/// halves, and drops all of OP_SEL. This clears the last bit that is set for a source, and says whether there was one.
[[nodiscard]] bool clear_last_source_op_sel(CodeWindow& code);

}  // namespace wavemma
