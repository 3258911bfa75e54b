#pragma once

#include "wavemma/sim/gemm/gemm.h"

namespace wavemma {

/// Throws Error, in the user's terms, unless the operands and options make a GEMM with this operation.
void check_gemm(const Operation& operation, const GemmOperands& operands, const GemmOptions& options);

/// The part of that which is about the operands' shapes and codes.
void check_gemm_operands(const Operation& operation, const GemmOperands& operands, const GemmOptions& options);

/// Throws Error unless D has this element.
void check_cell(const GemmOperands& operands, Cell cell);

/// What an operand of the GEMM is to the instruction if operands are swapped, and the reverse.
[[nodiscard]] Operand swapped_operand(Operand operand);

}  // namespace wavemma
