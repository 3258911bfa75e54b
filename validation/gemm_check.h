// Judging a result of a GemmProblem: by its bits, by the error bound, or by its distance from the f64 product.
#pragma once

#include <optional>

#include "wavemma/validation/gemm_problem.h"

namespace wavemma {

/// The instruction's tile, and NaNs by nan_match_for.
[[nodiscard]] CompareOptions compare_defaults(const Instruction& instruction, const Evidence& evidence,
                                              const GemmOptions& options);

/// A kernel whose output has a narrower floating-point type than D has converted it. Unless the epilogue names a
/// format, this makes it that type.
void adopt_narrower_format(GemmProblem& problem, const Tensor& got);

/// Compares a kernel's output with the result `d`. `got` is either all of D or the computed part; for any other shape
/// or format this throws Error.
[[nodiscard]] Comparison compare_result(const GemmProblem& problem, const Tensor& d, const Tensor& got,
                                        const CompareOptions& options);
/// The same check of `got` alone, to be made before a long computation.
void check_result_shape(const GemmProblem& problem, const Tensor& got);

/// Judges the same elements of `got` against the f64 reference and its error bound.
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
