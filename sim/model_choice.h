// What it means for an operation to run with another model, or with a set of them.
#pragma once

#include <string>

#include "wavemma/isa/operation.h"
#include "wavemma/sim/arithmetic/models.h"

namespace wavemma {

/// The operation's formats as ServedInstruction::inputs has them.
[[nodiscard]] std::string inputs_name(const Operation& operation);

/// The model itself, but `integer` for `exact` on an integer instruction. Of a set, the member that lists the
/// instruction, or the real one that it is made of; if there is none, the instruction's own model.
[[nodiscard]] Arithmetic model_for(const Operation& operation, const Arithmetic& given);

/// The operation's evidence under that model. Another model than its own makes the arithmetic `assumed`, unless it
/// was measured on this instruction and these formats.
[[nodiscard]] Evidence evidence_with(const Operation& operation, const Arithmetic& given);

}  // namespace wavemma
