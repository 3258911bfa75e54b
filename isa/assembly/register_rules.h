// Which registers an instruction's operands may be in.
#pragma once

#include <vector>

#include "wavemma/isa/assembly.h"

namespace wavemma {

/// The operands in the order that a line has them.
[[nodiscard]] std::vector<Operand> written_operands(const Instruction& instruction);

/// Throws Error with the rule that the registers break. Adds to the evidence what is not known of their overlap.
void check_register_use(AssemblyLine& line);

}  // namespace wavemma
