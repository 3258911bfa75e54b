// The product in f64, by Eigen, and the sizes of its sums.
#pragma once

#include <span>
#include <vector>

#include "wavemma/sim/gemm/gemm.h"

namespace wavemma {

/// No kernel's K loop advances by less.
inline constexpr int kShortestTile = 16;

/// What the rounding errors of one sum grow with. The first three include alpha and beta.
struct SumSizes {
  double norm = 0;     ///< The root of the sum of the products' squares.
  double running = 0;  ///< The root mean square of their partial sums, in ascending k.
  double c = 0;        ///< C's term.
  /// The mean square of the products in the quietest K tile, over that in all of K. The same for every element.
  double quietest = 1;
  double unit = 0;            ///< A power of two that divides every product and C.
  bool float_scales = false;  ///< They are applied in f32, so even a sum of integers is rounded.
};

/// Row-major.
struct Reference {
  std::vector<double> values;  ///< alpha A B + beta C, with scales applied and a sparse operand expanded.
  std::vector<SumSizes> sizes;
};

enum class Sizes { kSkip, kCompute };

/// For the rows and columns that `options` select. The operands must have shapes that gemm() accepts. Modifiers
/// that change signs are ignored.
[[nodiscard]] Reference reference_product(const Datapath& datapath, const GemmOperands& operands,
                                          const GemmOptions& options = {}, Sizes sizes = Sizes::kSkip);

/// The same for single elements.
[[nodiscard]] Reference reference_cells(const Datapath& datapath, const GemmOperands& operands,
                                        std::span<const Cell> cells, const GemmOptions& options = {},
                                        Sizes sizes = Sizes::kSkip);

}  // namespace wavemma
