// How much each part of the sum counts in the output, by least squares.
#pragma once

#include <span>
#include <vector>

#include "wavemma/validation/diagnose/estimator.h"

namespace wavemma::diagnosis {

/// One element of the output, and the two lines whose products should add up to it.
struct Equation {
  ObservedSum observed;
  const std::vector<double>* a;
  const std::vector<double>* b;

  [[nodiscard]] double term(Index k) const { return (*a)[k] * (*b)[k]; }
};

/// About `count` elements, on few lines.
[[nodiscard]] std::vector<Equation> equations_of(Estimator& estimator, Index count);

/// The weight of each group of k, and last that of C. What the data leaves open stays 1.
[[nodiscard]] std::vector<double> regress(std::span<const Equation> equations, std::span<const Index> group_of_k);

}  // namespace wavemma::diagnosis
