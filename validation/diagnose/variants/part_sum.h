// One element of a split K whose parts are rounded, and what the orders of their addition can make of it.
#pragma once

#include <array>
#include <cmath>
#include <optional>
#include <span>
#include <vector>

#include "wavemma/validation/diagnose/estimator.h"
#include "wavemma/validation/diagnose/summations/changes.h"
#include "wavemma/validation/patterns/random.h"

namespace wavemma::diagnosis {

enum class CPlace {
  kInFirstPart,
  kInOutput,  ///< The output holds C before the first part is added.
  kAfter,
};

struct KSplit {
  int parts = 0;
  std::vector<Index> ends;  ///< Of the chunks of K, which are dealt to the parts in turn.
  const Format* format = nullptr;
  bool atomic = false;
  CPlace c_place = CPlace::kInFirstPart;
  bool truncates = false;  ///< The parts, not their sums.

  /// Two parts give the same bits in either order.
  [[nodiscard]] bool has_open_order() const { return atomic && parts + (c_place == CPlace::kInOutput ? 1 : 0) > 2; }

  bool operator==(const KSplit&) const = default;
};

/// The ends of chunks of this length.
[[nodiscard]] std::vector<Index> chunks_of(Index k, Index length);
/// Whether all chunks but the last have one length, as those of `gemm` do.
[[nodiscard]] bool are_even(const std::vector<Index>& ends);

/// One element's products in f64, ready for any split that cuts K between instructions.
class RunningSums {
 public:
  RunningSums(Estimator& estimator, Cell cell);

  /// Whether its products and C are.
  [[nodiscard]] bool is_finite() const { return std::isfinite(size + c); }
  /// Valid until the next call.
  [[nodiscard]] std::span<double> parts(const KSplit& split);

  double got;
  double c;
  double size = 0;  ///< The range of the running sum, which is about Estimate::size.

 private:
  Index tile_;
  std::vector<double> sums_{0};
  std::array<double, kMostParts> parts_{};
};

/// One element, as the sum of its parts.
class PartSum {
 public:
  /// `parts` and `c` include alpha and beta. Keeps references to the split and the output's format.
  PartSum(const KSplit& split, const Format& output, std::span<const double> parts, double c);

  /// The sum of the rounded parts.
  [[nodiscard]] double exact() const { return exact_; }
  /// If a part or C is infinite or NaN: whether the output is what every order gives.
  [[nodiscard]] std::optional<bool> agrees_if_special(double got) const {
    if (std::isfinite(unrounded_)) return std::nullopt;
    return std::isnan(unrounded_) ? std::isnan(got) : got == unrounded_;
  }
  /// What the rounding of the parts has added to it. Every order has this error, and no other split does.
  [[nodiscard]] double part_error() const { return exact_ - unrounded_; }
  /// Positive on average if the output has part_error(), and else as often negative.
  [[nodiscard]] double sign_of_split(double got) const { return part_error() / unit() * (got - unrounded_) / unit(); }
  /// About one rounding of the largest sums on the way.
  [[nodiscard]] double unit() const { return step_at(*split_.format, size_); }
  /// No order is further from exact(), even if a part rounds the other way.
  [[nodiscard]] double reach() const;
  /// Of the error of atomics in a random order, at most: as if each running sum lay just above a power of two.
  [[nodiscard]] double variance() const;
  /// What the output holds if the parts arrive in a random order.
  [[nodiscard]] double draw(Random random);
  /// Tries every order, so the parts must be few.
  [[nodiscard]] bool can_give(double got);
  /// Beside roundings to 16 bits, those of f32 are not followed.
  [[nodiscard]] bool is_alike(double drawn, double got) const;

 private:
  /// With the addends in their present order.
  [[nodiscard]] double total() const;

  const KSplit& split_;
  const Format& output_;
  std::array<double, kMostParts> addends_;  ///< Not zeroed: one is made for each element, and few are used.
  Index count_;
  double first_;
  double last_;
  double unrounded_;
  double exact_;
  double size_;
};

/// Of numbers that are each as likely to be negative, unless something is to be seen.
struct Moments {
  double sum = 0;
  double squares = 0;

  void add(double value) {
    sum += value;
    squares += value * value;
  }
  /// How many standard deviations their sum lies above zero.
  [[nodiscard]] double deviations() const { return squares == 0 ? 0 : sum / std::sqrt(squares); }
};

/// So many deviations of PartSum::sign_of_split show a split. One wrong split in 30,000 reaches them.
inline constexpr double kShownSplit = 4;

}  // namespace wavemma::diagnosis
