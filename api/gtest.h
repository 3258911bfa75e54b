// A GoogleTest matcher for a kernel's output. It needs GoogleTest 1.11 or later.
//
//     EXPECT_THAT(row_major(d, m, n), matches_gemm(op, {.a = a, .b = b}));
#pragma once

#include <gmock/gmock.h>

#include <ostream>
#include <string_view>
#include <utility>

#include "wavemma/validation/diagnose/diagnose.h"
#include "wavemma/validation/problem/posing.h"
#include "wavemma/views.h"

namespace wavemma {

// NOLINTBEGIN(readability-identifier-naming): GoogleTest looks for these names.

/// A failure shows a matrix as its shape and format.
inline void PrintTo(const MatrixView& matrix, std::ostream* out) {
  if (matrix.present()) {
    *out << matrix.rows << 'x' << matrix.cols << ' ' << matrix.format->name << " matrix";
  } else {
    *out << "absent matrix";
  }
}
inline void PrintTo(const Matrix& matrix, std::ostream* out) { PrintTo(matrix.view(), out); }

class GemmMatcher {
 public:
  using is_gtest_matcher = void;

  GemmMatcher(Datapath datapath, const GemmOperands& operands, GemmOptions options, const OpenChoices& open)
      : datapath_(std::move(datapath)),
        a_(copy(operands.a)),
        b_(copy(operands.b)),
        c_(copy(operands.c)),
        index_(copy(operands.index)),
        scale_a_(copy(operands.scale_a)),
        scale_b_(copy(operands.scale_b)),
        options_(std::move(options)),
        open_(open) {}

  /// Also matches a right product that was summed in a way that no legal schedule reproduces.
  [[nodiscard]] GemmMatcher within_rounding() const {
    GemmMatcher matcher = *this;
    matcher.demand_ = Demand::kWithinRounding;
    return matcher;
  }
  /// Infers only these choices. That is how to name an option's default value: `inferring({.split_k = false})`.
  [[nodiscard]] GemmMatcher inferring(const OpenChoices& open) const {
    GemmMatcher matcher = *this;
    matcher.open_ = open;
    return matcher;
  }

  bool MatchAndExplain(const MatrixView& got, std::ostream* out) const {
    const Diagnosis diagnosis = diagnose(datapath_, {a_, b_, c_, index_, scale_a_, scale_b_}, got, options_,
                                         {.open = open_, .demand = demand_});
    if (out != nullptr) *out << '\n' << to_string(diagnosis);
    return diagnosis.meets(demand_);
  }
  void DescribeTo(std::ostream* out) const { describe("has", *out); }
  void DescribeNegationTo(std::ostream* out) const { describe("does not have", *out); }

 private:
  static Matrix copy(const MatrixView& view) { return view.present() ? Matrix(view) : Matrix(); }

  void describe(const char* verb, std::ostream& out) const {
    out << verb << (demand_ == Demand::kBits ? " the bits" : ", to within rounding, the values") << " of a GEMM "
        << (open_.instruction ? "" : "with " + to_string(datapath_.operation) + " ") << "on "
        << datapath_.operation.instruction->target->name;
  }

  Datapath datapath_;
  Matrix a_, b_, c_, index_, scale_a_, scale_b_;
  GemmOptions options_;
  OpenChoices open_;
  Demand demand_ = Demand::kBits;
};

// NOLINTEND(readability-identifier-naming)

/// Matches a Matrix or MatrixView that has the bits of this GEMM, for some legal value of the options that are left at
/// their defaults; otherwise the message is the diagnosis. The operands are copied. Matching throws Error for a GEMM
/// that cannot be computed, or an output of another shape.
[[nodiscard]] inline GemmMatcher matches_gemm(const Datapath& datapath, const GemmOperands& operands,
                                              const GemmOptions& options = {}) {
  return {datapath, operands, options, unnamed_in(options)};
}

/// The same for any of the target's instructions that takes these operands. Throws Error if there is none.
[[nodiscard]] inline GemmMatcher matches_gemm(std::string_view target, const GemmOperands& operands,
                                              const GemmOptions& options = {}) {
  OpenChoices open = unnamed_in(options);
  open.instruction = true;
  return {usual_operation(target, operands, options.schedule), operands, options, open};
}

}  // namespace wavemma
