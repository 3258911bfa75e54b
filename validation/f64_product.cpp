#include "wavemma/validation/f64_product.h"

#include <Eigen/Core>

namespace wavemma {

void add_f64_product(std::span<const double> a, std::span<const double> b, Index depth, std::span<double> sums) {
  // Eigen's matrices are column-major, so each map is a transpose.
  const Eigen::Map<const Eigen::MatrixXd> a_transposed(a.data(), depth, std::ssize(a) / depth);
  const Eigen::Map<const Eigen::MatrixXd> b_transposed(b.data(), depth, std::ssize(b) / depth);
  Eigen::Map<Eigen::MatrixXd> sums_transposed(sums.data(), b_transposed.cols(), a_transposed.cols());
  sums_transposed.noalias() += b_transposed.transpose() * a_transposed;
}

}  // namespace wavemma
