// One instruction's operands and result as a user has them: tensors of matrices, or of registers. See docs/run.md.
#pragma once

#include "wavemma/io/front.h"
#include "wavemma/io/operands/operand_tensors.h"
#include "wavemma/layouts/registers.h"

namespace wavemma {

struct PackedMatrices {
  WaveOperands operands;
  /// The top left part of each block of D that the matrices span.
  Index rows = 0;
  Index cols = 0;
};

/// The tensors have the operation's formats. One number fills an operand. Smaller matrices must fit each other, and
/// are padded with zeros, with a note.
[[nodiscard]] PackedMatrices pack_matrices(const Operation& operation, const OperandTensors& matrices,
                                           const Front& front);

/// One operand at its full size: rows x cols, with the blocks stacked or in a dimension before them.
[[nodiscard]] Registers pack_tensor(const Operation& operation, Operand operand, const Tensor& matrix);

/// The operand's matrix, or the top left part of it; several blocks take a dimension before rows and columns.
[[nodiscard]] Tensor unpack_tensor(const Operation& operation, Operand operand, const Registers& registers,
                                   std::optional<Index> rows = {}, std::optional<Index> cols = {});

/// Takes 32-bit words (one for all, one per register, registers x lanes or lanes x registers), or a row of items for
/// each lane. Throws Error for any other tensor.
[[nodiscard]] Registers to_registers(const Operation& operation, Operand operand, const Tensor& tensor);

/// to_registers for each operand that is present. Absent scales are 1.
[[nodiscard]] WaveOperands to_wave_operands(const Operation& operation, const OperandTensors& registers);

/// Untyped words, registers x lanes.
[[nodiscard]] Tensor to_tensor(const Registers& registers);

}  // namespace wavemma
