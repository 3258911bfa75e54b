// The constants that fit in an instruction's source field.
#pragma once

#include <optional>
#include <string_view>

#include "wavemma/isa/formats/format.h"

namespace wavemma {

inline constexpr std::string_view kInlineConstants =
    "the integers -16 to 64; 0.5, 1.0, 2.0, 4.0 and their negatives; 0.15915494";

/// The code that the constant gives an operand of this format; nothing if the text is not an inline constant.
/// An integer is a bit pattern, so `1` is a subnormal f32 and `-1` a NaN. A floating-point constant has its value in
/// the format, and its f32 bits in an i32. As in LLVM, a constant may also be written as those bits.
[[nodiscard]] std::optional<Code> parse_inline_constant(std::string_view text, const Format& format);

}  // namespace wavemma
