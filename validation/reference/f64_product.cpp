#include "wavemma/validation/reference/f64_product.h"

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <limits>

namespace wavemma {

void add_f64_product(std::span<const double> a, std::span<const double> b, Index depth, std::span<double> sums) {
  // Eigen's matrices are column-major, so each map is a transpose.
  const Eigen::Map<const Eigen::MatrixXd> a_transposed(a.data(), depth, std::ssize(a) / depth);
  const Eigen::Map<const Eigen::MatrixXd> b_transposed(b.data(), depth, std::ssize(b) / depth);
  Eigen::Map<Eigen::MatrixXd> sums_transposed(sums.data(), b_transposed.cols(), a_transposed.cols());
  sums_transposed.noalias() += b_transposed.transpose() * a_transposed;
}

std::vector<double> least_squares(std::span<const double> rows, Index unknowns, std::span<const double> targets) {
  constexpr double kRidge = 1e-11;
  const Eigen::Map<const Eigen::MatrixXd> transposed(rows.data(), unknowns, std::ssize(targets));
  Eigen::MatrixXd normal = transposed * transposed.transpose();
  normal.diagonal().array() = normal.diagonal().array() * (1 + kRidge) + std::numeric_limits<double>::min();
  const Eigen::VectorXd x =
      normal.ldlt().solve(transposed * Eigen::Map<const Eigen::VectorXd>(targets.data(), std::ssize(targets)));
  return {x.begin(), x.end()};
}

}  // namespace wavemma
