// The single ways in which a summation may depart from the user's. summations.cpp combines them.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "wavemma/validation/diagnose/summations/summations.h"

namespace wavemma::diagnosis {

/// One departure from the user's summation. A default one changes nothing.
struct Change {
  std::optional<PossibleCause> cause;
  std::function<void(Summation&)> apply;
};
using Changes = std::vector<Change>;

[[nodiscard]] inline Changes or_unchanged(Changes changes) {
  changes.insert(changes.begin(), Change{});
  return changes;
}

// Another order of the same additions: order_changes.cpp.

/// The ISA's order, and runs of consecutive k in each lane.
[[nodiscard]] Changes usual_orders(const Scene& scene);
/// Where C enters, and when a virtual instruction's chains are added. The first changes nothing.
[[nodiscard]] Changes addition_points(const Scene& scene);
/// K in parts, and the orders in which these are added.
[[nodiscard]] Changes splits(const Scene& scene, Reach reach);
/// The K loop runs backwards, or starts in the middle.
[[nodiscard]] Changes loop_orders(const Scene& scene);
/// The orders that permute and flip k's low bits; those with the fewest bits first. They are too many to list. `visit`
/// says whether to go on, and so does this.
bool for_each_bit_order(const Scene& scene, const std::function<bool(const Change&)>& visit);

// Other roundings: arithmetic_changes.cpp.

/// How the finished sum becomes D. The first changes nothing.
[[nodiscard]] Changes roundings(const Scene& scene, Reach reach);
/// The steps of another instruction, target or model.
[[nodiscard]] Changes other_arithmetic(const Scene& scene);
/// One rounding of an f64 sum, and a chain of fused multiply-adds.
[[nodiscard]] Changes hosts(const Scene& scene);
/// Integers saturate where the user's wrap, or the reverse.
[[nodiscard]] Changes saturations(const Scene& scene);

[[nodiscard]] bool has_short_accumulator(const Scene& scene);
/// If it has, the instruction's f32 twin, with the output's format kept. Otherwise no change.
[[nodiscard]] Change widened(const Scene& scene, std::optional<PossibleCause> cause);
/// If it has not, its twin with an accumulator of this 16-bit format, where there is one.
[[nodiscard]] Changes short_twin(const Scene& scene, const Format& format);
/// The running sum is rounded to this format between stretches of K.
[[nodiscard]] Changes short_sums(const Scene& scene, const Format& format);

}  // namespace wavemma::diagnosis
