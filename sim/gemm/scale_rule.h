// How a kernel applies float scales to one sum. Nothing here allocates or throws, so GPU code can use it too.
#pragma once

#include <cmath>

namespace wavemma {

/// Which two of the three factors are multiplied, and rounded, first.
enum class ScaleOrder {
  kAFirst,   ///< (sum * a) * b
  kBFirst,   ///< (sum * b) * a
  kProduct,  ///< sum * (a * b)
};

struct ScaleRule {
  ScaleOrder order = ScaleOrder::kAFirst;
  /// The last multiplication and the addition to the total are one FMA, as clang and Triton contract them.
  bool fused = true;

  friend constexpr bool operator==(const ScaleRule&, const ScaleRule&) = default;
};

/// The two factors that are left after the first multiplication.
struct LastFactors {
  float rounded;
  float other;
};

[[nodiscard]] constexpr LastFactors last_factors(ScaleOrder order, float sum, float a, float b) {
  if (order == ScaleOrder::kProduct) return {a * b, sum};
  return order == ScaleOrder::kAFirst ? LastFactors{sum * a, b} : LastFactors{sum * b, a};
}

/// total + sum * a * b. The compiler must not contract it. The bits of a NaN are the host's; see promote_run.
[[nodiscard]] constexpr float promoted(ScaleRule rule, float total, float sum, float a, float b) {
  const LastFactors last = last_factors(rule.order, sum, a, b);
  return rule.fused ? std::fma(last.rounded, last.other, total) : last.rounded * last.other + total;
}

}  // namespace wavemma
