// From what the user gave to a GemmTest for each batch. Making and using one needs a DefaultFloatEnvironment.
#pragma once

#include <memory>

#include "wavemma/validation/diagnose/gemm_test.h"

namespace wavemma::diagnosis {

/// A kernel whose output has a coarser floating-point type than D has converted to that type.
[[nodiscard]] std::unique_ptr<GemmTest> make_test(const Datapath& datapath, const GemmOperands& operands,
                                                  const MatrixView& got, GemmOptions options, Origins origins = {});

/// For matrices that are the user's own memory.
[[nodiscard]] Origins origins_of(const GemmOperands& operands, const DiagnoseOptions& options);

class BatchedTest {
 public:
  /// Keeps references to all three. Throws Error unless the output has the shape of D.
  BatchedTest(const GemmProblem& problem, const Tensor& got, const DiagnoseOptions& options);

  [[nodiscard]] const GemmProblem& problem() const { return problem_; }
  /// How many batches hold anything.
  [[nodiscard]] Index count() const { return count_; }
  [[nodiscard]] std::unique_ptr<GemmTest> test_of(Index batch) const;
  /// The batch's output, held against other operands.
  [[nodiscard]] std::unique_ptr<GemmTest> test_of(Index batch, const GemmOperands& operands) const;
  /// As the user gave it, which may be codes in an unsigned array.
  [[nodiscard]] MatrixView got_of(Index batch) const;

 private:
  /// Which of its own batches the operand has in this one.
  [[nodiscard]] Index batch_of(const Tensor& operand, Index batch) const;
  [[nodiscard]] MatrixView unrounded_of(const Tensor& tensor, Operand operand, Index batch) const;

  const GemmProblem& problem_;
  const Tensor& got_;
  const DiagnoseOptions& options_;
  Index count_;
};

}  // namespace wavemma::diagnosis
