// How frameworks number k. They give each lane runs of consecutive k, and deal the runs to the lane groups in turn:
// with H groups and runs of V, the t-th value of a lane in group g is k = V * g + t % V + V * H * (t / V).
#pragma once

#include <vector>

#include "wavemma/isa/operation.h"
#include "wavemma/layouts/matrix.h"

namespace wavemma {

enum class Framework { kIree, kFlyDsl };

/// The run length that a framework loads for this instruction.
[[nodiscard]] int run_length_of(const Operation& operation, Framework framework);

/// For each k of the instructions that one run feeds, in the ISA's numbering, the framework's k. Throws Error unless
/// the length is a power of two and gives A and B the same order.
[[nodiscard]] std::vector<Index> k_order_of_runs(const Operation& operation, Index run);

}  // namespace wavemma
