// Eigen's matrix product, kept apart because Eigen is slow to compile.
#pragma once

#include <span>

#include "wavemma/layouts/matrix.h"

namespace wavemma {

/// sums += a * transpose(b). All are row-major, and the rows of `a` and `b` have `depth` > 0 entries.
void add_f64_product(std::span<const double> a, std::span<const double> b, Index depth, std::span<double> sums);

}  // namespace wavemma
