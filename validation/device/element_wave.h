// Between one output's operands and a whole wave's.
#pragma once

#include "wavemma/layouts/registers.h"
#include "wavemma/sim/datapath.h"

namespace wavemma {

/// The code with which an element takes no part: 0, a scale of 1, or the first two positions of a sparse group.
[[nodiscard]] Code neutral_code(const Operation& operation, Operand operand, const Element& element);

/// A wave whose D[0][0] of block 0 is that output; all else is neutral. Throws Error if a code has no place in it.
[[nodiscard]] WaveOperands embed_element(const Operation& operation, const ElementOperands& operands);

/// What the instruction reads for one output.
[[nodiscard]] ElementOperands extract_element(const Operation& operation, const WaveOperands& operands,
                                              const Element& output);

}  // namespace wavemma
