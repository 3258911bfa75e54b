// Executions of one instruction on a user's tensors, which are in row-major order. Dimensions before an operand's own
// count executions, and are broadcast as in NumPy. The front gets the notes of the evidence.
#pragma once

#include "wavemma/io/front.h"
#include "wavemma/io/operands/operand_tensors.h"
#include "wavemma/sim/wave.h"

namespace wavemma {

/// D's matrices, from operands as pack_matrices takes them. `executor` must be the operation's.
[[nodiscard]] Tensor run_on_matrices(WaveExecutor& executor, const Operation& operation, const OperandTensors& matrices,
                                     const Front& front);

/// D's registers, from operands as to_wave_operands takes them.
[[nodiscard]] Tensor run_on_registers(WaveExecutor& executor, const Operation& operation,
                                      const OperandTensors& registers, const Front& front);

}  // namespace wavemma
