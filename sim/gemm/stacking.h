#pragma once

#include <optional>
#include <span>

#include "wavemma/sim/gemm/plan.h"

namespace wavemma {

/// The batch as one product with the rows of all, so that a shared B is decoded once. Nothing unless B is shared, the
/// other operands' rows lie evenly spaced in memory, and no row's result depends on its number. The plan is the first
/// product's.
[[nodiscard]] std::optional<GemmOperands> stack_rows(std::span<const GemmOperands> batch, const Plan& plan,
                                                     const GemmOptions& options);

}  // namespace wavemma
