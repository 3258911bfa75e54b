// A GEMM as the instruction sees it: operands checked, swapped and compressed, and the schedule spelled out as lists of
// k.
#pragma once

#include <bit>
#include <vector>

#include "wavemma/layouts/sparsity.h"
#include "wavemma/sim/gemm/gemm.h"

namespace wavemma {

/// What one accumulator meets, instruction after instruction. An entry beyond its operand stands for padding.
struct Pass {
  std::vector<Index> a_k;  ///< Columns of A, one for each product.
  std::vector<Index> b_k;  ///< Rows of B; for a sparse instruction, two for each product.
  std::vector<Index> scale_blocks;
};

/// One part of a split K: one pass, or a VDMFMA's two.
using Part = std::vector<Pass>;

/// Where a tree of additions divides the parts from `first` to below `end`: neighbours are added first.
[[nodiscard]] constexpr Index tree_middle(Index first, Index end) {
  return first + static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(end - first - 1)));
}

class Plan {
 public:
  /// Throws Error for anything that gemm refuses.
  Plan(const Datapath& datapath, const GemmOperands& given, const GemmOptions& options);
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;
  ~Plan() = default;

  /// With swapped operands, those of the transposed product. A sparse A is stored values with an index.
  GemmOperands operands;
  std::vector<Part> parts;
  /// The parts' numbers in the order in which they are added; empty for a tree.
  std::vector<Index> reduction;
  Evidence evidence;

 private:
  SparseMatrix compressed_;
};

}  // namespace wavemma
