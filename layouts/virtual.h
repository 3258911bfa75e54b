// How IREE lowers a virtual instruction. No value moves between lanes.
//
// VMFMA gives each real MFMA the next items of A and B. VDMFMA spends two sparse rows on one dense row: the even lane's
// values take positions 0 and 1 of each group, the odd lane's take 2 and 3, and the two rows of D are added at the end.
#pragma once

#include <vector>

#include "wavemma/layouts/registers.h"

namespace wavemma {

/// The real instruction under the virtual one's MODE.
[[nodiscard]] Operation real_operation_of(const Operation& virtual_operation);

/// A, B and the index of real instruction number `step`, from the virtual instruction's A and B.
[[nodiscard]] WaveOperands lower_inputs(const Operation& virtual_operation, int step, const Registers& a,
                                        const Registers& b);

/// The real accumulator for a virtual C. VDMFMA's (c0, c1) becomes (c0, 0, c1, 0).
[[nodiscard]] Registers lower_accumulator(const Operation& virtual_operation, const Registers& c);

/// Which k of A and of B one accumulator meets, in the order that it meets them.
struct Chain {
  std::vector<Index> a_k;
  std::vector<Index> b_k;
};

/// The chains that make up one output of a virtual instruction: one for VMFMA, two for VDMFMA. C starts the first and
/// +0 the second.
[[nodiscard]] std::vector<Chain> chains_of(const Operation& virtual_operation);

}  // namespace wavemma
