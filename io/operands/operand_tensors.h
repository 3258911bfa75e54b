#pragma once

#include <array>

#include "wavemma/io/tensors/tensor.h"
#include "wavemma/isa/instruction.h"

namespace wavemma {

/// A tensor for each operand that is present.
struct OperandTensors {
  std::array<Tensor, kGemmOperands.size()> tensors;

  [[nodiscard]] const Tensor& operator[](Operand operand) const { return tensors[static_cast<std::size_t>(operand)]; }
  [[nodiscard]] Tensor& operator[](Operand operand) { return tensors[static_cast<std::size_t>(operand)]; }
  [[nodiscard]] bool has(Operand operand) const { return (*this)[operand].format != nullptr; }
};

}  // namespace wavemma
