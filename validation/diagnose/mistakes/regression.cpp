#include "wavemma/validation/diagnose/mistakes/regression.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "wavemma/validation/reference/f64_product.h"

namespace wavemma::diagnosis {

std::vector<Equation> equations_of(Estimator& estimator, Index count) {
  const Grid& scope = estimator.test().scope();
  const auto side = static_cast<Index>(std::ceil(std::sqrt(count)));
  const std::vector<Index> rows = spread_lines(scope, std::max(side, count / std::ssize(scope.cols)), kSideA);
  const std::vector<Index> cols = spread_lines(scope, (count + std::ssize(rows) - 1) / std::ssize(rows), kSideB);
  std::vector<Equation> equations;
  for (const Index row : rows) {
    for (const Index col : cols) {
      if (const std::optional<ObservedSum> observed = observed_sum_at(estimator, {row, col}))
        equations.push_back(
            {*observed, &estimator.line(kSideA, observed->source.row), &estimator.line(kSideB, observed->source.col)});
    }
  }
  return equations;
}

std::vector<double> regress(std::span<const Equation> equations, std::span<const Index> group_of_k) {
  const Index unknowns = std::ranges::max(group_of_k) + 2;
  std::vector<double> rows(equations.size() * unknowns);
  std::vector<double> errors;
  std::vector<Index> starts;  // Of the runs of k in one group, and the end of the last.
  for (Index k = 0; k <= std::ssize(group_of_k); ++k) {
    if (k == 0 || k == std::ssize(group_of_k) || group_of_k[k] != group_of_k[k - 1]) starts.push_back(k);
  }
  for (const Equation& seen : equations) {
    const std::span<double> row(&rows[errors.size() * unknowns], unknowns);
    for (std::size_t run = 0; run + 1 < starts.size(); ++run) {
      const auto a = seen.a->begin();
      row[group_of_k[starts[run]]] +=
          std::transform_reduce(a + starts[run], a + starts[run + 1], seen.b->begin() + starts[run], 0.0);
    }
    row.back() = seen.observed.c_term;
    errors.push_back((seen.observed.sum - std::reduce(row.begin(), row.end() - 1)) / seen.observed.tolerance);
    for (double& entry : row) entry /= seen.observed.tolerance;
  }
  std::vector<double> weights = least_squares(rows, unknowns, errors);
  for (double& weight : weights) weight += 1;
  return weights;
}

}  // namespace wavemma::diagnosis
