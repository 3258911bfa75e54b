// The product in f64, by Eigen, and how far from it a right kernel can be.
#pragma once

#include <span>
#include <vector>

#include "wavemma/sim/gemm/gemm.h"

namespace wavemma {

/// Row-major.
struct Reference {
  std::vector<double> values;  ///< alpha A B + beta C, with scales applied and a sparse operand expanded.
  /// The largest error that rounding can explain, by the derivation in docs/compare.md. Infinite where an input is not
  /// finite or a sum may overflow.
  std::vector<double> bounds;
};

enum class Bounds { kSkip, kCompute };

/// Whether modifiers negate products or C, so that the result is not A B + C.
[[nodiscard]] bool changes_signs(const Operation& operation);

/// For the rows and columns that `options` select. The operands must be ones that gemm() accepts. Throws Error if
/// modifiers change signs.
[[nodiscard]] Reference reference_product(const Datapath& datapath, const GemmOperands& operands,
                                          const GemmOptions& options = {}, Bounds bounds = Bounds::kSkip);

/// The same for single elements.
[[nodiscard]] Reference reference_cells(const Datapath& datapath, const GemmOperands& operands,
                                        std::span<const Cell> cells, const GemmOptions& options = {},
                                        Bounds bounds = Bounds::kSkip);

}  // namespace wavemma
