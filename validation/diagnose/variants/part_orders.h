// Whether an output is the sum of the parts of a split K, in some order.
//
// Atomics arrive in any order, which may differ from element to element. So an element is right if some order of its
// parts gives its bits, or if it lies between the results of two. Since many values can be reached in that way, the
// errors must also be as large as random orders make them, not to one side, and no larger in any row, column or tile.
#pragma once

#include <array>
#include <optional>
#include <span>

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
  Index turn = 0;  ///< K is dealt to the parts in turn, this many at a time.
  const Format* format = nullptr;
  bool atomic = false;
  CPlace c_place = CPlace::kInFirstPart;

  bool operator==(const KSplit&) const = default;
};

/// One element, as the sum of its parts.
class PartSum {
 public:
  /// `parts` and `c` include alpha and beta. Keeps references to the split and the output's format.
  PartSum(const KSplit& split, const Format& output, std::span<const double> parts, double c);

  /// The sum of the rounded parts.
  [[nodiscard]] double exact() const { return exact_; }
  /// About one rounding of the largest sums on the way.
  [[nodiscard]] double unit() const { return step_at(*split_.format, size_); }
  /// No order is further from exact(), even if a part rounds the other way.
  [[nodiscard]] double reach() const;
  /// Of the error of atomics in a random order, at most: as if each running sum lay just above a power of two.
  [[nodiscard]] double variance() const;
  /// What the output holds if the parts arrive in a random order.
  [[nodiscard]] double draw(Random random);
  /// Beside roundings to 16 bits, those of f32 are not followed.
  [[nodiscard]] bool is_alike(double drawn, double got) const;

 private:
  const KSplit& split_;
  const Format& output_;
  std::array<double, kMostParts> addends_{};
  Index count_;
  double first_ = 0;
  double last_ = 0;
  double exact_ = 0;
  double size_ = 0;
};

enum class OrderFit {
  kNone,
  kNearlyAll,    ///< The others lie between two results, as when a part rounds the other way with another order of k.
  kAllSearched,  ///< The others, of a large output, have errors of the right size.
  kEveryBit,
};

struct OrderResult {
  OrderFit fit = OrderFit::kNone;
  std::optional<Cell> refuting;  ///< An element that no order gives.
};

/// On the output's first rows and columns, with the order of k that `whole` has.
[[nodiscard]] OrderResult fit_orders(const GemmTest& test, const KSplit& split, Summation whole, const Grid& corner);

}  // namespace wavemma::diagnosis
