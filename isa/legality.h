// The checks behind make_operation. Each throws Error with the rule that is broken and what is allowed.
#pragma once

#include "wavemma/isa/operation.h"

namespace wavemma {

/// Each modifier by itself.
void check_modifiers(const Instruction& instruction, const Modifiers& modifiers, Encoding encoding);

void check_mode(const Instruction& instruction, const Mode& mode);

/// The rules that join several modifiers.
void check_combination(const Operation& operation);

}  // namespace wavemma
