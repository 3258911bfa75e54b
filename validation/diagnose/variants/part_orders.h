// Whether an output is the sum of the parts of a split K, in some order.
//
// Atomics arrive in any order, which may differ from element to element. So an element is right if some order of its
// parts gives its bits, or if it lies between the results of two. Since many values can be reached in that way, the
// errors must also be as large as random orders make them, no larger in any row, column or tile, and without a trend.
#pragma once

#include <optional>
#include <span>

#include "wavemma/validation/diagnose/variants/part_sum.h"

namespace wavemma::diagnosis {

enum class OrderFit {
  kNone,
  kNearlyAll,    ///< The others lie between two results, as when a part rounds the other way with another order of k.
  kAllSearched,  ///< The others, of a large output, have errors of the right size.
  kEveryBit,
};

struct OrderResult {
  OrderFit fit = OrderFit::kNone;
  std::optional<Cell> refuting;  ///< An element that no order gives.
  /// The output has the errors of these very parts. Otherwise any small fault might pass for enough atomic additions.
  bool shows_the_split = false;
};

/// On these blocks of the output, with the order of k that `whole` has.
[[nodiscard]] OrderResult fit_orders(const GemmTest& test, const KSplit& split, Summation whole,
                                     std::span<const Grid> blocks);

}  // namespace wavemma::diagnosis
