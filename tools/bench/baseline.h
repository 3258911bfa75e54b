// The yardstick: Eigen's GEMM on one thread, compiled for this machine.
#pragma once

namespace wavemma::bench {

/// d = a * b for square matrices.
[[gnu::visibility("default")]] void eigen_gemm(int size, const float* a, const float* b, float* d);
[[gnu::visibility("default")]] void eigen_gemm(int size, const double* a, const double* b, double* d);

}  // namespace wavemma::bench
