// A dataflow's prediction for single elements, in f64. It is cheap, and blind to the order of summation.
#pragma once

#include <array>
#include <optional>
#include <unordered_map>
#include <vector>

#include "wavemma/validation/diagnose/gemm_test.h"

namespace wavemma::diagnosis {

/// How well a dataflow predicts the sample.
struct Fit {
  double residual = 0;  ///< The root mean square of the errors over their sizes.
  double bits = 0;      ///< Roughly, how unlikely the agreement is by chance.
};

/// Sifts out the dataflows that cannot be right, before any is replayed. For one thread.
class Estimator {
 public:
  /// `base` lends its decoded lines where the dataflows agree, and must outlive this.
  Estimator(const GemmTest& test, Dataflow flow, Estimator* base = nullptr);

  [[nodiscard]] const GemmTest& test() const { return test_; }
  [[nodiscard]] const Dataflow& flow() const { return flow_; }

  /// The factors for each k, scaled and with a sparse operand expanded. Valid until forget_lines().
  [[nodiscard]] const std::vector<double>& line(int side, Index x);
  void forget_lines();

  /// What the products, and C, are multiplied by in the end.
  [[nodiscard]] double alpha() const { return test_.options.epilogue.alpha * flow_.product_factor; }
  [[nodiscard]] double c_term(Cell c_cell) const;

  /// The element `source` of the product, plus C's element `c_cell`.
  [[nodiscard]] Estimate estimate(Cell source, Cell c_cell);
  /// The output's element; nothing if it is unwritten.
  [[nodiscard]] std::optional<Estimate> estimate(Cell cell);
  [[nodiscard]] bool agrees(Cell cell);
  /// Nothing unless the whole sample agrees.
  [[nodiscard]] std::optional<Fit> fit();

 private:
  const GemmTest& test_;
  Dataflow flow_;
  std::array<Estimator*, 2> lenders_{};
  std::array<std::unordered_map<Index, std::vector<double>>, 2> lines_;
};

/// The share of the sample that the user's GEMM does not predict.
[[nodiscard]] double wrong_share(const GemmTest& test);
/// A mistake that concerns all of the output changes far more.
inline constexpr double kFewWrong = 1.0 / 16;

/// Whether the sample's values go with the right ones, whatever their factor. They do not if half of an operand is out
/// of its place, as with any permutation of index bits.
[[nodiscard]] bool resembles_the_product(const GemmTest& test);

/// An element whose products are to be explained: their sum must lie within `tolerance` of `sum`.
struct ObservedSum {
  Cell source;
  double sum = 0;
  double tolerance = 0;
  double c_term = 0;  ///< Taken off already. All three are divided by alpha.
};

/// Nothing for an element that is unwritten, not finite, or outside the test's scope.
[[nodiscard]] std::optional<ObservedSum> observed_sum_at(Estimator& estimator, Cell cell);

}  // namespace wavemma::diagnosis
