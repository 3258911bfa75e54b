// A GEMM as a kernel computes it: tile by tile, instruction by instruction, through packed registers.
#pragma once

#include <vector>

#include "tests/sim/hard_data.h"

namespace wavemma::test {

/// Starts from `c` (absent: zero) and runs the instructions whose k, in the ISA's order, are `ks`. Everything beyond
/// the operands is +0, as masked loads give it. A VDMFMA may keep its real accumulator until the end.
[[nodiscard]] Matrix run_register_kernel(const Operation& op, const GemmData& problem, const MatrixView& c,
                                         const std::vector<Index>& ks, Collapse collapse = Collapse::kPerTile);

}  // namespace wavemma::test
