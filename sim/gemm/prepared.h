// Weights that many GEMMs use.
#pragma once

#include "wavemma/isa/instruction.h"
#include "wavemma/layouts/matrix.h"

namespace wavemma {

/// A copy of A or B, with its scales, in the order that the kernels read fastest. It suits every target and schedule.
///
/// It keeps codes. Decoded values take two to five times the memory, and reading that is slower than decoding again.
class PreparedOperand {
 public:
  /// `operand` is kA or kB, and the views are as GemmOperands has them. Throws Error for any other.
  PreparedOperand(Operand operand, const MatrixView& codes, const MatrixView& scales = {});

  [[nodiscard]] Operand operand() const { return operand_; }
  /// These two go into GemmOperands.
  [[nodiscard]] MatrixView codes() const { return by_k(codes_); }
  [[nodiscard]] MatrixView scales() const { return by_k(scales_); }

 private:
  /// Turns the operand into a row for each k, and back.
  [[nodiscard]] MatrixView by_k(const MatrixView& view) const {
    return operand_ == Operand::kA ? view.transposed() : view;
  }

  Operand operand_;

  Matrix codes_;
  Matrix scales_;
};

}  // namespace wavemma
