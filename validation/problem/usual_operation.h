// The operation for a GEMM whose instruction is not named.
#pragma once

#include <string_view>

#include "wavemma/sim/gemm/gemm.h"

namespace wavemma {

/// The target's usual instruction for these operands, set to their formats. Throws Error if there is none.
[[nodiscard]] Operation usual_operation(std::string_view target, const GemmOperands& operands,
                                        const Schedule& schedule = {});

}  // namespace wavemma
