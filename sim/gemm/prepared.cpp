#include "wavemma/sim/gemm/prepared.h"

#include "wavemma/support/error.h"

namespace wavemma {

PreparedOperand::PreparedOperand(Operand operand, const MatrixView& codes, const MatrixView& scales)
    : operand_(operand) {
  if (operand != Operand::kA && operand != Operand::kB) throw Error("only A or B can be prepared");
  codes_ = Matrix(by_k(codes));
  scales_ = Matrix(by_k(scales));
}

}  // namespace wavemma
