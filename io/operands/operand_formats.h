// Which format each of a user's arrays becomes, and the modifiers that select it. See docs/gemm.md.
#pragma once

#include <array>

#include "wavemma/io/tensors/tensor.h"
#include "wavemma/sim/gemm/gemm.h"

namespace wavemma {

/// Where modifiers can choose an operand's format, the user chooses, or else the tensor's type: an integer array's
/// signedness, or a small floating-point type. Floats for an `iu8` or `iu4` operand are signed if one is negative.
/// Operands are named as the user has them, before any swap.
class OperandFormats {
 public:
  /// `options` say whether operands are swapped, and whether C may keep its own format.
  explicit OperandFormats(Operation operation, const GemmOptions& options = {});

  /// Takes the user's word. `fp8` and `bf8` mean the instruction's own, FNUZ or OCP.
  void choose(Operand operand, std::string_view format_name);
  /// Lets the tensor's type choose, and returns the format to convert it to. Throws Error if it contradicts the user.
  [[nodiscard]] const Format& choose_for(Operand operand, const Tensor& tensor);

  /// Whether raw codes, or unsigned integers that may be codes, lack the user's word on their format.
  [[nodiscard]] bool lacks_format(Operand operand, const Tensor& tensor) const;

  [[nodiscard]] bool is_chosen(Operand operand) const { return choice(operand) != nullptr; }
  /// The choice so far, or else the operation's own format.
  [[nodiscard]] const Format& format(Operand operand) const;
  /// With the modifiers for every choice. Throws Error if there are none, or if they contradict those that it had.
  [[nodiscard]] Operation operation() const;

 private:
  [[nodiscard]] const Format* choice(Operand operand) const { return chosen_[static_cast<std::size_t>(operand)]; }

  Operation operation_;
  bool swapped_;
  Epilogue epilogue_;
  std::array<const Format*, kAllOperands.size()> chosen_{};
};

}  // namespace wavemma
