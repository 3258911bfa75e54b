// Every matrix instruction of every target. The rows themselves are in catalog/, a file per instruction set.
#pragma once

#include <span>

#include "wavemma/isa/instruction.h"

namespace wavemma {

/// A row for each instruction and wave size, real instructions first. The rows live as long as the program.
[[nodiscard]] std::span<const Instruction> instructions_of(const Target& target);

/// Whether a search without a target finds it: it is a representative's, or one that the representative lacks.
[[nodiscard]] bool stands_for_its_set(const Instruction& instruction);

/// The instruction that a virtual one is built from.
[[nodiscard]] const Instruction& real_instruction_of(const Instruction& virtual_instruction);

}  // namespace wavemma
