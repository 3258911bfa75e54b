// Operands for the benchmarks.
#pragma once

#include "wavemma/sim/gemm/gemm.h"

namespace wavemma::bench {

enum class Data {
  kNormal,
  kHalfZeros,
  kSpread,  ///< Magnitudes spread evenly in the exponent from 2^-20 to 2^20; a narrower format saturates.
  kOneNan,
};

struct Problem {
  /// Scaled instructions get MX blocks of the data; sparse ones get it as their stored values, with random positions.
  Problem(const Operation& operation, Index m, Index n, Index k, Data data);

  [[nodiscard]] GemmOperands operands() const {
    return {.a = a, .b = b, .index = index, .scale_a = scale_a, .scale_b = scale_b};
  }
  [[nodiscard]] double products() const { return static_cast<double>(a.rows() * a.cols() * b.cols()); }

  Matrix a;
  Matrix b;
  Matrix index;
  Matrix scale_a;
  Matrix scale_b;
};

}  // namespace wavemma::bench
