// Inputs of one output that show a single detail of a step: where a term is cut, or which terms meet.
#pragma once

#include "wavemma/sim/datapath.h"
#include "wavemma/validation/patterns/random.h"

namespace wavemma {

/// A few terms at chosen distances: large ones that cancel and leave a small one bare, or a tie that a small one
/// breaks. Some are dense or hold special values. For a real instruction.
[[nodiscard]] ElementOperands hard_input(const Operation& operation, Random random);

}  // namespace wavemma
