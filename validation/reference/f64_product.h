// The linear algebra that Eigen does, kept apart because Eigen is slow to compile.
#pragma once

#include <span>
#include <vector>

#include "wavemma/layouts/matrix.h"

namespace wavemma {

/// sums += a * transpose(b). All are row-major, and the rows of `a` and `b` have `depth` > 0 entries.
void add_f64_product(std::span<const double> a, std::span<const double> b, Index depth, std::span<double> sums);

/// The x that brings `rows` * x nearest to `targets`. `rows` is row-major, with `unknowns` columns. An unknown that
/// the rows leave open is near zero.
[[nodiscard]] std::vector<double> least_squares(std::span<const double> rows, Index unknowns,
                                                std::span<const double> targets);

}  // namespace wavemma
