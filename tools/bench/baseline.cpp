#include "baseline.h"

#include <Eigen/Core>

namespace wavemma::bench {
namespace {

template <class T>
void multiply(int size, const T* a, const T* b, T* d) {
  using Square = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;
  Eigen::Map<Square>(d, size, size).noalias() =
      Eigen::Map<const Square>(a, size, size) * Eigen::Map<const Square>(b, size, size);
}

}  // namespace

void eigen_gemm(int size, const float* a, const float* b, float* d) { multiply(size, a, b, d); }
void eigen_gemm(int size, const double* a, const double* b, double* d) { multiply(size, a, b, d); }

}  // namespace wavemma::bench
