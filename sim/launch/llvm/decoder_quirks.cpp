#include "wavemma/sim/launch/llvm/decoder_quirks.h"

#include <llvm/Support/Endian.h>

#include <bit>

namespace wavemma {
namespace {

std::uint32_t code_word(const CodeWindow& code, int index) { return llvm::support::endian::read32le(&code[4 * index]); }

/// The upper half of a VOP3P instruction's first word: its encoding and opcode.
std::uint32_t vop3p_opcode(const CodeWindow& code, int index) { return code_word(code, index) >> 16; }

bool loads_wmma_scales(const CodeWindow& code) {
  constexpr std::uint32_t kLoadScale = 0xcc35;
  constexpr std::uint32_t kLoadScale16 = 0xcc3a;
  return vop3p_opcode(code, 0) == kLoadScale || vop3p_opcode(code, 0) == kLoadScale16;
}

/// A selector of 7, or DST_UNUSED of 3.
bool is_reserved_sdwa(const CodeWindow& code) {
  constexpr std::uint32_t kSdwaSource = 0xf9;
  constexpr std::uint32_t kVopc = 0x3e;
  constexpr std::uint32_t kVop1 = 0x3f;
  const std::uint32_t first = code_word(code, 0);
  const std::uint32_t encoding = first >> 25;
  if (encoding > kVop1 || (first & 0x1ff) != kSdwaSource) return false;
  const bool bad_destination = encoding != kVopc && ((code[5] & 7) == 7 || (code[5] >> 3 & 3) == 3);
  return bad_destination || (code[6] & 7) == 7 || (encoding != kVop1 && (code[7] & 7) == 7);
}

/// LLVM resizes A and B of an f8f6f4 instruction by their formats, and takes for granted that they are vector
/// registers.
bool has_scalar_matrix(std::uint32_t sources) {
  constexpr std::uint32_t kBothVector = 0x100 | 0x100 << 9;
  return (sources & kBothVector) != kBothVector;
}

bool is_bad_f8f6f4_mfma(const CodeWindow& code) {
  constexpr std::uint32_t kLoadScale = 0xd3ac;
  constexpr std::uint32_t kMfma16x16 = 0xd3ad;
  constexpr std::uint32_t kMfma32x32 = 0xd3ae;
  const int at = vop3p_opcode(code, 0) == kLoadScale ? 2 : 0;
  const std::uint32_t opcode = vop3p_opcode(code, at);
  return (opcode == kMfma16x16 || opcode == kMfma32x32) && has_scalar_matrix(code_word(code, at + 1));
}

bool is_bad_f8f6f4_wmma(const CodeWindow& code) {
  constexpr std::uint32_t kWmma = 0xcc33;
  const int at = loads_wmma_scales(code) ? 2 : 0;
  return vop3p_opcode(code, at) == kWmma && has_scalar_matrix(code_word(code, at + 1));
}

/// From s_barrier_signal to s_barrier_join, and s_wakeup_barrier. They take M0 or an inline constant.
bool is_barrier_with_literal(const CodeWindow& code) {
  constexpr std::uint32_t kSop1 = 0x17d;
  constexpr int kLiteral64 = 0xfe;
  const int opcode = code[1];
  return code_word(code, 0) >> 23 == kSop1 && code[0] >= kLiteral64 &&
         ((opcode >= 0x4e && opcode <= 0x52) || opcode == 0x57);
}

}  // namespace

bool would_crash_llvm(const CodeWindow& code, std::string_view processor) {
  if (processor.starts_with("gfx12") && is_barrier_with_literal(code)) return true;
  if (processor.starts_with("gfx125")) return is_bad_f8f6f4_wmma(code);
  if (processor == "gfx950" && is_bad_f8f6f4_mfma(code)) return true;
  return (processor.starts_with("gfx9") || processor.starts_with("gfx10")) && is_reserved_sdwa(code);
}

bool clear_last_source_op_sel(CodeWindow& code) {
  constexpr std::uint32_t kVop3 = 0x35;
  const std::uint32_t first = code_word(code, 0);
  const std::uint32_t last = std::bit_floor(first & (7U << 11));
  if (first >> 26 != kVop3 || last == 0) return false;
  llvm::support::endian::write32le(code.data(), first & ~last);
  return true;
}

void respell_scaled_wmma(CodeWindow& code) {
  constexpr int kThirdSourceAt = 18;
  if (!loads_wmma_scales(code)) return;
  const std::uint32_t other_fields = code_word(code, 1) & ~(0x1ffU << kThirdSourceAt);
  llvm::support::endian::write32le(&code[4], other_fields | (0x100U << kThirdSourceAt));
}

}  // namespace wavemma
