#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "wavemma/sim/launch/object/code_object.h"

namespace wavemma {

/// LlvmReader::disassemble. A last piece of under 4 bytes counts as an instruction that cannot be decoded.
[[nodiscard]] std::vector<Disassembled> disassemble_code(std::span<const std::byte> code, std::string_view processor,
                                                         int wave);

}  // namespace wavemma
