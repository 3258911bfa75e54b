#include "wavemma/sim/launch/newer_ir.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <optional>

#include "wavemma/isa/formats/number.h"

namespace wavemma {
namespace {

constexpr std::string_view kTriple = "target triple = \"amdgpu";
constexpr std::size_t kNowhere = std::string_view::npos;

bool contains(std::string_view text, std::string_view part) { return text.find(part) != kNowhere; }

/// What follows the first `start`, up to one of the characters of `ends`. Empty if there is no `start`.
std::string_view after(std::string_view text, std::string_view start, std::string_view ends) {
  const std::size_t at = text.find(start);
  if (at == kNowhere) return {};
  text.remove_prefix(at + start.size());
  return text.substr(0, text.find_first_of(ends));
}

const Format* format_named(std::string_view type) {
  return type == "half"     ? &kF16
         : type == "bfloat" ? &kBf16
         : type == "float"  ? &kF32
         : type == "double" ? &kF64
                            : nullptr;
}

/// Nothing unless the whole word is a floating-point literal.
std::optional<Code> literal_code(std::string_view word, const Format& format) {
  const char* const end = word.data() + word.size();
  if (Code code = 0; word.starts_with("f0x") && std::from_chars(word.data() + 3, end, code, 16).ptr == end) return code;
  if (word == "+qnan" || word == "-qnan") return format.nan() | (word[0] == '-' ? format.sign_bit() : 0);
  if (word != "+inf" && word != "-inf" && !contains(word, ".")) return {};
  double value = 0;
  if (std::from_chars(word.data() + (word[0] == '+' ? 1 : 0), end, value).ptr != end) return {};
  return encode(format, value);
}

/// LLVM 22 writes a float as the double of the same value.
std::string old_literal(Code code, const Format& format) {
  if (format.width() == 16) return fmt::format("0x{}{:04X}", format == kF16 ? 'H' : 'R', code);
  if (format == kF64) return fmt::format("0x{:016X}", code);
  const Number value = decode(kF32, code);
  const Code nan = (code >> 31) << 63 | kF64.infinity() | (code & 0x7fffff) << 29;
  return old_literal(value.is_nan() ? nan : encode(kF64, value), kF64);
}

/// A literal has the floating-point type that was named last on its line.
std::string with_old_literals(std::string_view line) {
  std::string result;
  const Format* format = nullptr;
  while (!line.empty()) {
    std::size_t size = std::max<std::size_t>(line.find_first_of(" ,()[]<>{}\";"), 1);
    if (std::string_view(" ,()[]<>{}").find(line[0]) != kNowhere) size = 1;
    if (line[0] == '"') size = after(line, "\"", "\"").size() + 2;
    if (line[0] == ';') size = line.size();
    const std::string_view word = line.substr(0, size);
    if (const Format* const named = format_named(word)) format = named;
    const std::optional<Code> code = format != nullptr ? literal_code(word, *format) : std::nullopt;
    result += code ? old_literal(*code, *format) : word;
    line.remove_prefix(word.size());
  }
  return result;
}

/// The declaration becomes a function that widens the size and calls LLVM 22's intrinsic.
std::string with_old_resources(std::string line) {
  constexpr std::string_view kName = "@llvm.amdgcn.make.buffer.rsrc.p";
  const std::string types(after(line, kName, "("));  // 7.p1.i32
  const std::string_view size = after(types, ".i", "");
  if (size.empty()) return line;
  if (!line.starts_with("declare")) return line.erase(line.find(kName) + 1, std::string_view("llvm.").size());
  return fmt::format(
      "define internal ptr addrspace({0}) @amdgcn.make.buffer.rsrc.p{3}(ptr addrspace({1}) %base, i16 %stride, "
      "i{2} %size, i32 %flags) {{ %wide = {4} i{2} %size to i64 "
      "%resource = call ptr addrspace({0}) @llvm.amdgcn.make.buffer.rsrc.p{0}.p{1}(ptr addrspace({1}) %base, "
      "i16 %stride, i64 %wide, i32 %flags) ret ptr addrspace({0}) %resource }}",
      types[0], after(types, ".p", "."), size, types, size == "64" ? "bitcast" : "zext");
}

/// Puts back the flags that negate A and B.
std::string with_old_wmma(std::string line) {
  constexpr std::string_view kName = "@llvm.amdgcn.wmma.";
  const std::string_view name = after(line, kName, "(");
  if (!contains(name, ".16x16x32.f16.") && !contains(name, ".16x16x32.bf16.") && !contains(name, ".16x16x4.f32.")) {
    return line;
  }
  const std::size_t first = line.find(kName) + kName.size() + name.size() + 1;
  if (first >= line.size() || line[first] != '<') return line;
  std::size_t comma = first;
  for (int depth = 0; comma < line.size() && (depth > 0 || line[comma] != ','); ++comma) {
    depth += line[comma] == '<' ? 1 : line[comma] == '>' ? -1 : 0;
  }
  const std::string flag = line.starts_with("declare") ? "i1 immarg" : "i1 false";
  return line.insert(comma, ", " + flag).insert(first, flag + ", ");
}

}  // namespace

bool is_newer_ir(std::string_view ir) {
  const bool is_bitcode = contains(ir.substr(0, 64), "BC\xc0\xde");
  return !is_bitcode && (contains(ir, kTriple) || contains(ir, " f0x"));
}

std::string respell_newer_ir(std::string_view ir) {
  std::string chip(after(ir, kTriple, "-\""));  // 9.42; without a point, a whole family
  const bool names_chip = std::erase(chip, '.') == 1 && !contains(ir, "\"target-cpu\"");
  std::string result;
  while (!ir.empty()) {
    std::string line(ir.substr(0, ir.find('\n')));
    ir.remove_prefix(std::min(line.size() + 1, ir.size()));
    if (line.starts_with(kTriple)) line = "target triple = \"amdgcn-amd-amdhsa\"";
    if (names_chip && line.starts_with("attributes #") && line.ends_with('}')) {
      line.insert(line.size() - 1, fmt::format(R"("target-cpu"="gfx{}" )", chip));
    }
    result += with_old_wmma(with_old_resources(with_old_literals(line))) + '\n';
  }
  return result.append(kRespelledMark);
}

}  // namespace wavemma
