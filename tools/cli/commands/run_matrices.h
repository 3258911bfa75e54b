// The operands of `run`, given as matrices.
#pragma once

#include "tools/cli/arguments.h"
#include "wavemma/layouts/registers.h"

namespace wavemma {

struct PackedMatrices {
  Operation operation;  ///< With the formats that the options and the matrices' types chose.
  WaveOperands operands;
  /// The top left part of each block of D that the matrices span.
  Index rows = 0;
  Index cols = 0;
};

/// One number fills an operand. Smaller matrices must fit each other, and are padded with zeros, with a note.
[[nodiscard]] PackedMatrices pack_matrices(const Arguments& arguments, const Operation& operation);

/// Scales that are all 1.
[[nodiscard]] Registers unit_scales(const Operation& operation, Operand scale);

}  // namespace wavemma
