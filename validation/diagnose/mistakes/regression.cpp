#include "wavemma/validation/diagnose/mistakes/regression.h"

#include <algorithm>
#include <numeric>

#include "wavemma/validation/reference/f64_product.h"

namespace wavemma::diagnosis {

std::vector<double> regress(std::span<const Equation> equations, std::span<const Index> group_of_k) {
  const Index unknowns = std::ranges::max(group_of_k) + 2;
  std::vector<double> rows(equations.size() * unknowns);
  std::vector<double> errors;
  for (const Equation& seen : equations) {
    const std::span<double> row(&rows[errors.size() * unknowns], unknowns);
    for (Index k = 0; k < std::ssize(group_of_k); ++k) row[group_of_k[k]] += seen.term(k);
    row.back() = seen.observed.c_term;
    errors.push_back((seen.observed.sum - std::reduce(row.begin(), row.end() - 1)) / seen.observed.tolerance);
    for (double& entry : row) entry /= seen.observed.tolerance;
  }
  std::vector<double> weights = least_squares(rows, unknowns, errors);
  for (double& weight : weights) weight += 1;
  return weights;
}

}  // namespace wavemma::diagnosis
