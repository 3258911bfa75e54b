// Operands for the benchmarks, and outputs to diagnose.
#pragma once

#include <vector>

#include "wavemma/validation/diagnose/diagnose.h"
#include "wavemma/validation/patterns/patterns.h"

namespace wavemma::bench {

enum class Data {
  kNormal,
  kHalfZeros,
  kSpread,  ///< Magnitudes spread evenly in the exponent from 2^-20 to 2^20; a narrower format saturates.
  kOneNan,
  kSoftmax,  ///< A's rows are softmax weights of scores with a standard deviation of 11.3, as a head of 128 gives
             ///< unscaled.
  kTiny,     ///< Normal values times 10^-20.
  kAnyBits,  ///< Random codes: every exponent, infinities and NaNs.
};

/// Without a C. Scaled instructions get MX blocks of the data; sparse ones get it as their stored values, with random
/// positions.
[[nodiscard]] GemmData make_problem(const Operation& operation, const GemmSize& size, Data data = Data::kNormal);

/// A sparse instruction counts its stored values.
[[nodiscard]] inline double products_in(const GemmData& problem) {
  return static_cast<double>(problem.a.rows() * problem.a.cols() * problem.b.cols());
}

struct Output {
  const char* name;
  Matrix d;
  DiagnosisVerdict verdict;
};

/// Right and wrong ones, for the benchmark of diagnose.
[[nodiscard]] std::vector<Output> outputs_to_diagnose(const Datapath& datapath, const GemmData& problem);

}  // namespace wavemma::bench
