// Judging a result of a GemmProblem: by its bits, to within rounding, or by its distance from the f64 product.
#pragma once

#include <optional>

#include "wavemma/validation/problem/gemm_problem.h"

namespace wavemma {

/// The instruction's tile, and NaNs by nan_match_for.
[[nodiscard]] CompareOptions compare_defaults(const Instruction& instruction, const Evidence& evidence,
                                              const GemmOptions& options);
/// The same for a problem, whose float scales leave NaNs to their class.
[[nodiscard]] CompareOptions compare_defaults(const GemmProblem& problem, const Evidence& evidence);

/// Compares a kernel's output with the result `d`. `got` is either all of D or the computed part; for any other shape
/// or format this throws Error.
[[nodiscard]] Comparison compare_result(const GemmProblem& problem, const Tensor& d, const Tensor& got,
                                        const CompareOptions& options);
/// The same check of `got` alone, to be made before a long computation.
void check_result_shape(const GemmProblem& problem, const Tensor& got);

/// Whether the same elements of `got`, which may have any format, are right to within rounding. If they do not seem so
/// and all of D is judged, the bits of another schedule still pass.
[[nodiscard]] BoundCheck check_bound(const GemmProblem& problem, const Tensor& got, const CompareOptions& options);

/// Over elements where both sides are finite.
struct ErrorSummary {
  Index elements = 0;
  double largest = 0;
  double relative = 0;  ///< The errors' root mean square over the reference's.
};

/// The error of `d` against the f64 reference, on at most 4096 elements. Nothing if modifiers change signs.
[[nodiscard]] std::optional<ErrorSummary> measure_error(const GemmProblem& problem, const Tensor& d);

}  // namespace wavemma
