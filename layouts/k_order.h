// How frameworks number k. They give each lane runs of consecutive k, and deal the runs to the lane groups in turn:
// with H groups and runs of V, the t-th value of a lane in group g is k = V * g + t % V + V * H * (t / V).
#pragma once

#include <vector>

#include "wavemma/isa/operation.h"
#include "wavemma/layouts/matrix.h"

namespace wavemma {

enum class Framework { kIree, kFlyDsl, kRocwmma };

/// The run length that a framework loads for this instruction. rocWMMA's is that of a fragment of the instruction's K.
[[nodiscard]] int run_length_of(const Operation& operation, Framework framework);

/// For each k of the instructions that one run feeds, in the ISA's numbering, the framework's k. Throws Error unless
/// the length is a power of two and gives A and B the same order.
[[nodiscard]] std::vector<Index> k_order_of_runs(const Operation& operation, Index run);

/// Where each half wave needs all of k, rocWMMA loads half of it into each, and fetches the rest from the other half.
enum class HalfWaveMerge {
  kAppend,      ///< A lane's own registers, then the other half's: 0-15 beside 8-15, 0-7.
  kInterleave,  ///< One of each in turn, as it did up to 2024: 0, 1, 8, 9, 2, 3, ... beside 8, 9, 0, 1, 10, 11, ...
};

/// The order of k in the lower (0) or the upper (1) half wave.
[[nodiscard]] std::vector<Index> k_order_of_half_wave(const Operation& operation, HalfWaveMerge merge, int half);

}  // namespace wavemma
