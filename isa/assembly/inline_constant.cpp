#include "wavemma/isa/assembly/inline_constant.h"

#include <charconv>
#include <cmath>
#include <numbers>

#include "wavemma/isa/formats/number.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

constexpr int kLowestInteger = -16;
constexpr int kHighestInteger = 64;

/// 1/(2 pi) as the hardware has it. The f64 and bf16 codes are truncated, not rounded.
Code inverse_two_pi(const Format& format) {
  if (format == kF64) return 0x3fc45f306dc9c882;
  if (format == kF16) return 0x3118;
  return format == kBf16 ? 0x3e22 : 0x3e22f983;
}

bool is_constant_code(Code code, const Format& format) {
  for (const double value : {0.5, 1.0, 2.0, 4.0}) {
    if ((code & ~format.sign_bit()) == encode(format, value)) return true;
  }
  return code <= kHighestInteger || code >= (static_cast<Code>(kLowestInteger) & format.code_mask()) ||
         code == inverse_two_pi(format);
}

std::optional<Code> code_of_float(std::string_view text, const Format& format) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  constexpr double kPrintedPrecision = 1e-8;
  if (std::abs(value - std::numbers::inv_pi / 2) < kPrintedPrecision) return inverse_two_pi(format);
  const double size = std::abs(value);
  if (size != 0 && size != 0.5 && size != 1 && size != 2 && size != 4) return std::nullopt;
  return encode(format, value);
}

std::optional<Code> code_of(std::string_view text, const Format& format) {
  if (has_hex_prefix(text)) return parse_hex(text);
  const auto integer = parse_integer(text);
  if (!integer) return code_of_float(text, format);
  if (*integer < kLowestInteger) return std::nullopt;
  return static_cast<Code>(*integer) & (*integer < 0 ? format.code_mask() : ~Code{0});
}

}  // namespace

std::optional<Code> parse_inline_constant(std::string_view text, const Format& format) {
  const Format& floating = format.is_integer() ? kF32 : format;
  const std::optional<Code> code = code_of(text, floating);
  return code && *code <= floating.code_mask() && is_constant_code(*code, floating) ? code : std::nullopt;
}

}  // namespace wavemma
