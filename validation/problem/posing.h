// From a request and its operands to a GemmProblem. Every front takes this path.
#pragma once

#include <cstdint>
#include <string_view>

#include "wavemma/io/operands/requested.h"
#include "wavemma/validation/compare/open_choices.h"
#include "wavemma/validation/problem/gemm_problem.h"

namespace wavemma {

/// Picks the instruction if the request names none, and converts the operands.
[[nodiscard]] GemmProblem pose_gemm(const GemmRequest& request, GivenOperands given, const Front& front);
/// The same for operands that have been converted.
[[nodiscard]] GemmProblem pose_gemm(const GemmRequest& request, ConvertedOperands operands, const Front& front);
/// The first, for a caller that will compute only some rows and columns of D, as parse_index_list reads them. Lines of
/// A and B that these do not need may be left unconverted, as zeros.
[[nodiscard]] GemmProblem pose_gemm_part(const GemmRequest& request, GivenOperands given,
                                         const std::optional<std::string>& rows, const std::optional<std::string>& cols,
                                         const Front& front);
/// The same with operands that the seed makes.
[[nodiscard]] GemmProblem pose_random_gemm(const GemmRequest& request, const GemmSize& size, std::uint64_t seed,
                                           const Front& front);

/// to_gemm_options, with a note on options that are legal together but change nothing.
[[nodiscard]] GemmOptions to_gemm_options(const GemmRequest& request, const Front& front);

/// The choices that the request leaves to be inferred.
[[nodiscard]] OpenChoices unnamed_in(const GemmRequest& request);

/// The target's usual instruction for these operands, set to their formats. Throws Error if there is none.
[[nodiscard]] Operation usual_operation(std::string_view target, const GemmOperands& operands,
                                        const Schedule& schedule = {});

}  // namespace wavemma
