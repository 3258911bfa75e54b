// What "within rounding" means for one element of a GEMM. docs/compare.md gives the reasons.
//
// A right sum lies near the exact one, near the model's, or between the two: whatever bias the hardware has is in the
// model's sum too. "Near" is the scatter that another order of the same additions causes. The store then rounds once.
#pragma once

#include <optional>

#include "wavemma/validation/compare/comparison.h"
#include "wavemma/validation/reference/reference.h"

namespace wavemma {

/// How far `count` roundings to this format may take a sum, over the usual size of its partial sums.
[[nodiscard]] double rounding_scatter(const Format& format, double count);

/// The format that a right kernel or host may sum in: f32, unless D and the output's type are both f64.
[[nodiscard]] const Format& wide_format(const Instruction& instruction, const Format& output);

class Tolerance {
 public:
  /// For a GEMM with this K, whose D has been stored in an array of type `output`.
  Tolerance(const Datapath& datapath, Index k, const GemmOptions& options, const Format& output);

  /// `model` is the model's sum before the store.
  [[nodiscard]] ElementCheck check(double got, double model, double exact, const SumSizes& sizes) const;
  /// What the store makes of a sum.
  [[nodiscard]] double stored(double sum) const;
  /// The significant bits that the store keeps.
  [[nodiscard]] int stored_bits() const;

 private:
  /// How far another order may take the sum.
  struct Scatter {
    double wide = 0;  ///< From the exact sum, with IEEE additions in the wide format.
    double own = 0;   ///< From the model's sum, with the model's steps.
  };

  [[nodiscard]] Scatter scatter(double exact, const SumSizes& sizes) const;
  [[nodiscard]] bool covers(double got, double low, double high) const;
  [[nodiscard]] bool could_hide_a_loss(double tolerance, double exact, const SumSizes& sizes) const;
  [[nodiscard]] ElementCheck check_integer(double got, double model, const SumSizes& sizes) const;
  [[nodiscard]] ElementCheck check_not_finite(double got, double model, double exact) const;

  Operation operation_;
  Epilogue epilogue_;
  double k_;
  const Format* declared_;
  const Format* output_;
  const Format* wide_;
  std::optional<int> exact_bits_;  ///< The model's steps lose nothing of sums that have no more.

  /// The worst case of their rounding is ten times its usual size. So only a search of their orders passes an element.
  bool has_narrow_parts_ = false;

  // Factors on the sizes of a sum.
  double wide_rounding_ = 0;
  double own_rounding_ = 0;
  double part_rounding_ = 0;
  double drift_ = 0;
  double alignment_ = 0;
  double early_narrowing_ = 0;
  double underflow_ = 0;  ///< Absolute.

  double shown_share_ = 0;  ///< The share of K whose loss must show.
};

}  // namespace wavemma
