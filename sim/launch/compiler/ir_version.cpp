#include "wavemma/sim/launch/compiler/ir_version.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string>

#include "wavemma/sim/launch/compiler/languages.h"
#include "wavemma/sim/launch/compiler/scanning.h"
#include "wavemma/support/error.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

constexpr int kReadableLlvm = 22;

/// Text need not say which version wrote it, but no LLVM up to 22 writes these.
constexpr auto kLaterSpellings =
    std::to_array<std::string_view>({"target triple = \"amdgpu", " f0x", "denormal_fpenv(", ".buffer.rsrc.p8.p1.i",
                                     ".buffer.rsrc.p7.p1.i", " +qnan", " -qnan", " +inf", " -inf"});

/// `LLVM22.1.8`. Every writer starts with the same block, in which a count and the characters, of 6 bits each, are
/// at byte 16.
std::string producer_of_bitcode(std::string_view bitcode) {
  constexpr std::string_view kCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
  constexpr std::size_t kStart = 16;
  constexpr std::size_t kMostBytes = 50;
  if (bitcode.size() < kStart + kMostBytes) return {};
  const auto field = [&](std::size_t index) {
    const auto byte = [&](std::size_t more) {
      return static_cast<unsigned char>(bitcode[kStart + 6 * index / 8 + more]);
    };
    return static_cast<std::size_t>((byte(0) | byte(1) << 8) >> (6 * index % 8) & 63);
  };
  std::string producer;
  for (std::size_t index = 1; index <= field(0); ++index) producer += kCharacters[field(index)];
  return producer;
}

/// Empty if the IR does not say.
std::string version_of_writer(std::string_view ir) {
  if (is_bitcode(ir)) return std::string(text_after(producer_of_bitcode(ir), "LLVM", ""));
  const std::string_view version = text_after(ir, "clang version ", " \"\n");
  return std::string(version.empty() ? text_after(ir, "LLVM version ", " \"\n") : version);
}

}  // namespace

void diagnose_newer_ir(std::string_view message, std::string_view name, std::string_view ir) {
  const std::string version = version_of_writer(ir);
  const bool says_so = parse_integer(version.substr(0, version.find('.'))).value_or(0) > kReadableLlvm;
  const auto is_in_ir = [&](std::string_view spelling) { return has_text(ir, spelling); };
  if (!says_so && (is_bitcode(ir) || std::ranges::none_of(kLaterSpellings, is_in_ir))) return;
  fail_as_newer(message, name, says_so ? version : "");
}

void fail_as_newer(std::string_view message, std::string_view name, std::string_view version) {
  throw Error(fmt::format(
      "{} was written by {}, and wavemma compiles with LLVM {}. Pass the code object instead: Triton's is "
      "asm[\"hsaco\"] of the compiled kernel, and IREE's the .hsaco that --iree-hal-dump-executable-binaries-to=DIR "
      "writes. clang says: {}",
      name, version.empty() ? fmt::format("an LLVM later than {}", kReadableLlvm) : "LLVM " + excerpt(version),
      kReadableLlvm, excerpt(text_after(message, "error: ", "\n"), 200)));
}

}  // namespace wavemma
