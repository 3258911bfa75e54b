// Tests of the map that no rounding can disturb. Inputs are small positive integers, and B is zero but for a stripe of
// rows that is short enough for every sum to be exact. Signs are left out, since RDNA3 does not add them exactly.
#pragma once

#include <functional>
#include <vector>

#include "wavemma/validation/probe/subject.h"

namespace wavemma::probing {

/// Sums up to this are exact in every format that an accumulator or an output can have.
inline constexpr double kExactSum = 256;

struct Stripe {
  Index first_k;
  Index end_k;
  /// Each factor's entries, row-major. B's include the rows that were zero.
  const std::array<std::vector<double>, kFactors.size()>& values;
  const Matrix& d;

  /// The product of a term's entries, which must lie in the stripe.
  [[nodiscard]] double value_of(const MapTerm& term) const;
};

/// Runs the kernel on each stripe of one random data set; with scales, of two. No sum of A x B exceeds `largest_sum`.
void for_each_stripe(Subject& subject, Index seed, double largest_sum, const std::function<void(const Stripe&)>& visit);

/// Where the kernel is not A x B. One wrong term escapes a data set with a chance of about a third.
struct Mismatches {
  std::vector<bool> outputs;  ///< Row-major.
  std::vector<bool> ks;       ///< The rows of B in stripes that showed any.
};
[[nodiscard]] Mismatches find_mismatches(Subject& subject, int data_sets, double largest_sum);

}  // namespace wavemma::probing
