// The opcodes of the matrix instructions, in the VOP3P encoding.
#pragma once

#include <optional>

#include "wavemma/isa/instruction.h"

namespace wavemma {

/// A scaled instruction is a prefix that loads the scales, followed by the unscaled instruction.
struct Opcode {
  int main = 0;
  std::optional<int> scale_prefix;
};

/// Throws Error for a virtual instruction.
[[nodiscard]] Opcode opcode_of(const Instruction& instruction);

}  // namespace wavemma
