// The single ways in which a summation may depart from the user's. summations.cpp combines them.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "wavemma/validation/diagnose/summations/summations.h"

namespace wavemma::diagnosis {

inline constexpr int kMostParts = 64;  ///< Of a split K.

/// One departure from the user's summation. A default one changes nothing.
struct Change {
  std::optional<PossibleCause> cause;
  std::function<void(Summation&)> apply;
};
using Changes = std::vector<Change>;

[[nodiscard]] Summation applied(Summation summation, const Change& change);

/// Visits every combination of one change from each list. The last list turns fastest. Says whether to go on.
bool combine(const Summation& summation, std::span<const Changes> lists, const SummationVisitor& visit);

[[nodiscard]] inline Changes or_unchanged(Changes changes) {
  changes.insert(changes.begin(), Change{});
  return changes;
}

// Another order of the same additions: order_changes.cpp.

/// Equal for two orders that feed the same k to each place of a chain.
using OrderKey = std::vector<std::vector<Index>>;
/// Nothing if the instruction cannot follow the order.
[[nodiscard]] std::optional<OrderKey> order_key(const Operation& operation, std::string_view k_order);

/// The ISA's order, runs of consecutive k in each lane, and rocWMMA's, as far as they differ from the given one.
[[nodiscard]] Changes usual_orders(const Operation& operation, const Schedule& given);
/// The operands swapped, if that changes the summation's bits. It does where even and odd rows have different orders.
[[nodiscard]] Changes swaps(const Summation& summation);
/// Where C enters, and when a virtual instruction's chains are added. The first changes nothing.
[[nodiscard]] Changes addition_points(const GemmTest& test);
/// The order in which float scales are multiplied, whether that is fused, and perhaps how often. The first changes
/// nothing.
[[nodiscard]] Changes scalings(const GemmTest& test, bool promotions);
/// K in parts of at least `shortest` k, and the orders in which these are added.
[[nodiscard]] Changes splits(const GemmTest& test, Scope scope, Index shortest);
/// The K loop runs backwards, or starts in the middle.
[[nodiscard]] Changes loop_orders(const GemmTest& test);
/// The orders that permute and flip k's low bits; those with the fewest bits first. They are too many to list. `visit`
/// says whether to go on, and so does this.
bool for_each_bit_order(const GemmTest& test, const std::function<bool(const Change&)>& visit);

// Other roundings: arithmetic_changes.cpp.

/// How the finished sum becomes D. The first changes nothing.
[[nodiscard]] Changes roundings(const GemmTest& test, Scope scope);
/// The target's other instructions that take the same arrays and can give the output's type.
[[nodiscard]] Changes own_target_instructions(const GemmTest& test);
/// The steps of another instruction, target or model.
[[nodiscard]] Changes other_arithmetic(const GemmTest& test);
/// One rounding of an f64 sum, and a chain of fused multiply-adds.
[[nodiscard]] Changes hosts(const GemmTest& test);
/// Integers saturate where the user's wrap, or the reverse.
[[nodiscard]] Changes saturations(const GemmTest& test);

[[nodiscard]] bool has_short_accumulator(const GemmTest& test);
/// If it has, the instruction's f32 twin, with the output's format kept. Otherwise no change.
[[nodiscard]] Change widened(const GemmTest& test, std::optional<PossibleCause> cause);
/// If it has not, its twin with an accumulator of this 16-bit format, where there is one.
[[nodiscard]] Changes short_twin(const GemmTest& test, const Format& format);
/// The running sum is rounded to this format between stretches of K.
[[nodiscard]] Changes short_sums(const GemmTest& test, const Format& format);
/// The whole sum is rounded to this format before alpha or its float scales multiply it, if those have no blocks of K.
[[nodiscard]] Changes narrowed_before_scales(const Dataflow& flow, const Format& format);

}  // namespace wavemma::diagnosis
