#include "wavemma/isa/formats/number.h"

#include <fmt/format.h>

#include "wavemma/support/error.h"

namespace wavemma {

void refuse_nan(const Format& format) { throw Error(fmt::format("{} has no NaN", format.name)); }

std::string to_hex(const Format& format, Code code) { return fmt::format("{:0{}x}", code, format.hex_digits()); }

std::string to_decimal(const Format& format, Code code) {
  const Number value = decode(format, code);
  if (format.is_integer()) return fmt::format("{}{}", value.negative ? "-" : "", value.significand);
  if (value.is_nan()) return "nan";
  if (format == kF64) return fmt::format("{}", std::bit_cast<double>(code));
  return fmt::format("{}", std::bit_cast<float>(static_cast<std::uint32_t>(encode(kF32, value))));
}

}  // namespace wavemma
