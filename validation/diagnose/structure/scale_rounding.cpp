// An MX operand that the kernel quantised by another rule for the scale than its reference did.
//
// The rules differ by a factor of two, in blocks whose largest value is near a border. The values before quantising
// are gone, so this cannot be replayed. But it changes only certain codes of those blocks, each by a known most. The
// errors are traced back to the operand's entries, and must come from those alone.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "wavemma/validation/diagnose/structure/errors.h"
#include "wavemma/validation/reference/f64_product.h"

namespace wavemma::diagnosis {
namespace {

/// How far each value of the line can move if its block gets a scale twice as large, or half as large.
Vector possible_changes(const Dataflow& flow, int side, Index x, bool larger) {
  const Side& own = flow.sides[side];
  const Format& format = *own.values.format;
  const double largest = to_double(format, format.largest());
  const double least = to_double(format, 1);
  const double top_binade = std::ldexp(1.0, format.max_exponent());
  const double even_below = std::ldexp(2.0, format.min_exponent());  // Up to here, the values are evenly spaced.
  Vector changes = own.values.values(x);
  for (double& value : changes) value = std::abs(value);
  for (Index first = 0; first < std::ssize(changes); first += flow.scale_block) {
    const std::span block =
        std::span(changes).subspan(first, std::min<Index>(flow.scale_block, std::ssize(changes) - first));
    const double most = std::ranges::max(block);
    const double scale = own.scales.value({x, first / flow.scale_block});
    for (double& value : block) {
      double change = 0;
      if (larger && most == largest) {
        change = value == largest                                         ? 2 * top_binade - largest
                 : value < even_below && std::fmod(value, 2 * least) != 0 ? least
                                                                          : 0;
      } else if (!larger && most <= top_binade) {
        change = value > largest / 2 ? value - largest / 2 : value <= even_below / 2 ? least / 2 : 0;
      }
      value = change * scale;
    }
  }
  return changes;
}

Vector squared(Vector values) {
  for (double& value : values) value *= value;
  return values;
}

/// The share of the errors' squares that comes from some entries of an operand.
struct ErrorShare {
  double share = 0;
  double deviation = 0;  ///< Of that estimate.
  double entries = 0;    ///< Their share of the operand.
};

ErrorShare share_of_changes(const Errors& all, int side, bool larger) {
  constexpr Index kEntries = 1 << 16;
  constexpr Index kLines = 32;
  constexpr Index kOthers = 256;
  Estimator& estimator = all.estimator();
  const Index k = estimator.flow().k;
  // With fewer lines, as in decoding, each needs more elements.
  const Errors errors =
      all.sampled(side, std::max(kEntries / k, kLines), kOthers * std::max<Index>(kLines / all.count(side), 1));
  std::vector<Vector> others;
  std::vector<Vector> other_squares;
  Vector weights(k);
  for (const Index other : errors.grid().lines(1 - side)) {
    other_squares.push_back(squared(others.emplace_back(estimator.line(1 - side, other))));
    add_multiple(weights, 1, other_squares.back());
  }
  ErrorShare result;
  double total = 0;
  for (const Index x : errors.grid().lines(side)) {
    const Vector error = errors.line(side, x).error;
    const double norm = dot(errors.line(side, x).right, errors.line(side, x).right);
    // Entry k of the echo estimates the change of that value, and `chance` is what the other changes add to its square.
    Vector echo(k);
    Vector chance(k);
    for (std::size_t i = 0; i < others.size(); ++i) {
      add_multiple(echo, error[i], others[i]);
      add_multiple(chance, error[i] * error[i], other_squares[i]);
    }
    const Vector changes = possible_changes(estimator.flow(), side, x, larger);
    for (Index at = 0; at < k && norm != 0; ++at) {
      if (changes[at] == 0 || weights[at] == 0) continue;
      result.share += (echo[at] * echo[at] - chance[at]) / weights[at] / norm;
      result.deviation += 2 * std::pow(chance[at] / weights[at] / norm, 2);
      ++result.entries;
    }
    if (norm != 0) total += dot(error, error) / norm;
  }
  return {result.share / total, std::sqrt(result.deviation) / total,
          result.entries / static_cast<double>(k * errors.count(side))};
}

/// Whether no element is further off than those changes can take it.
bool is_within_changes(const Errors& errors, std::span<const int> sides, bool larger) {
  constexpr double kDeviations = 5;
  const Dataflow& flow = errors.estimator().flow();
  Vector variances(errors.grid().size());
  for (const int changed : sides) {
    std::array<Vector, 2> squares;
    for (const int side : kSides) {
      for (const Index x : errors.grid().lines(side)) {
        std::ranges::copy(
            squared(side == changed ? possible_changes(flow, side, x, larger) : errors.estimator().line(side, x)),
            std::back_inserter(squares[side]));
      }
    }
    add_f64_product(squares[kSideA], squares[kSideB], flow.k, variances);
  }
  auto variance = variances.begin();
  return std::ranges::all_of(errors.grid().rows, [&](Index row) {
    const ErrorLine line = errors.line(kSideA, row);
    return std::ranges::equal(line.error, line.tolerance, [&](double error, double tolerance) {
      return std::abs(error) <= kDeviations * std::sqrt(*variance++) + tolerance + line.noise;
    });
  });
}

}  // namespace

std::optional<PossibleCause> fit_scale_rounding(const Errors& errors) {
  constexpr double kSure = 6;            // Deviations.
  constexpr double kMostEntries = 0.55;  // Any error comes from most entries.
  constexpr double kLeastShare = 0.2;
  constexpr double kNearlyAll = 0.8;
  const Dataflow& flow = errors.estimator().flow();
  const Loader& scales = flow.sides[kSideA].scales;
  if (!scales.present() || *scales.format != kE8m0 || errors.test().instruction().sparse) return std::nullopt;
  // Requantising is a small change, and most other faults are not.
  const ErrorLine first = errors.line(kSideA, errors.grid().rows.front());
  if (!(4 * dot(first.error, first.error) < dot(first.right, first.right))) return std::nullopt;
  for (const bool larger : {true, false}) {
    std::vector<int> sides;
    double total = 0;
    for (const int side : kSides) {
      const ErrorShare found = share_of_changes(errors, side, larger);
      if (!(found.share > std::max(kLeastShare, kSure * found.deviation)) || found.entries > kMostEntries) continue;
      sides.push_back(side);
      total += found.share;
    }
    if (total < kNearlyAll || !is_within_changes(errors, sides, larger)) continue;
    return PossibleCause{
        CauseKind::kScaleRounding,
        fmt::format(
            "The product is of {} quantised by another rule: the errors come from the values that change where a "
            "block gets {}.",
            sides_name(sides),
            larger ? "twice the scale, as when that is rounded up from the largest value instead of down by OCP's rule"
                   : "half the scale, as when that is rounded down by OCP's rule instead of up"),
        "Quantise the reference with the kernel's rounding of scales, or give it the kernel's own codes and scales."};
  }
  return std::nullopt;
}

}  // namespace wavemma::diagnosis
