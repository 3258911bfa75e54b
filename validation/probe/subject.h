// The kernel under test, and the inputs that it is given.
#pragma once

#include <array>

#include "wavemma/validation/probe/probe.h"

namespace wavemma::probing {

/// The factors of a term, as MapTerm orders them.
enum Factor : std::size_t { kValueA, kValueB, kScaleOfA, kScaleOfB };
inline constexpr std::array kFactors{kValueA, kValueB, kScaleOfA, kScaleOfB};
inline constexpr std::array<std::string_view, 4> kFactorNames{"a", "b", "scale_a", "scale_b"};

[[nodiscard]] const MatrixView& factor_of(const GemmOperands& operands, Factor factor);

/// By Factor. The scales that the kernel does not take are absent.
using Inputs = std::array<Matrix, kFactors.size()>;
[[nodiscard]] GemmOperands view_of(const Inputs& inputs);

/// A matrix with the format and the shape of `like`, of code_at(row, col). Absent if `like` is.
[[nodiscard]] Matrix matrix_like(const MatrixView& like, const auto& code_at) {
  if (!like.present()) return {};
  Matrix matrix(*like.format, like.rows, like.cols);
  for (Index row = 0; row < like.rows; ++row) {
    for (Index col = 0; col < like.cols; ++col) matrix.set(row, col, code_at(row, col));
  }
  return matrix;
}

[[nodiscard]] bool holds_exactly(const Format& format, double value);

/// An entry of A by its row, or of B by its column; likewise for their scales.
void set_in_line(Inputs& inputs, Factor factor, Index line, Index along, Code code);

class Subject {
 public:
  /// Runs the kernel once, on zeros. Throws Error unless its operands make a GEMM.
  Subject(const BlackBox& kernel, const ScaleBlock& stated, Progress progress);

  [[nodiscard]] const MatrixView& like(Factor factor) const { return factor_of(kernel_.like, factor); }
  [[nodiscard]] bool has_scales() const { return like(kScaleOfA).present() || like(kScaleOfB).present(); }
  /// A and B hold this value, and the scales 1.
  [[nodiscard]] Inputs uniform(double value) const;
  [[nodiscard]] Matrix run(const Inputs& inputs);
  /// Throws Cancelled if the user has had enough.
  void report_progress() const;

  Index m;
  Index n;
  Index k;
  LineScales blocks;
  Matrix of_zeros;  ///< D for A and B of zeros. It has the format of every D.
  Index runs = 0;

 private:
  const BlackBox& kernel_;
  Progress progress_;
};

}  // namespace wavemma::probing
