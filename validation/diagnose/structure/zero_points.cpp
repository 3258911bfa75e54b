// A wrong zero point shifts each group of a quantised operand's values. The error is then the shift times the sum of
// the other operand's values in that group.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "wavemma/validation/diagnose/structure/errors.h"

namespace wavemma::diagnosis {
namespace {

/// The distance between neighbouring levels, if the values lie on at most 32 evenly spaced ones.
std::optional<double> step_of(Vector values) {
  constexpr double kMostLevels = 32;  // More are too close for dequantised values of 16 bits to show them.
  constexpr double kNearLevel = 0.2;
  if (!std::isfinite(dot(values, values))) return std::nullopt;
  std::ranges::sort(values);
  const double range = values.back() - values.front();
  double gap = range;
  for (std::size_t i = 1; i < values.size(); ++i) {
    if (values[i] != values[i - 1]) gap = std::min(gap, values[i] - values[i - 1]);
  }
  if (!(range < kMostLevels * gap)) return std::nullopt;
  // Rounding makes the least gap too small, so there may be fewer levels than it suggests.
  std::optional<double> best;
  double least = kNearLevel;
  for (int levels = static_cast<int>(std::lround(range / gap)), turn = 0; levels > 0 && turn < 3; --levels, ++turn) {
    const double step = range / levels;
    double worst = 0;
    for (const double value : values)
      worst = std::max(worst, std::abs(std::remainder(value - values.front(), step)) / step);
    if (worst >= least) continue;
    least = worst;
    best = step;
  }
  return best;
}

class ZeroPointFit {
 public:
  ZeroPointFit(const Errors& errors, int side, Index group) : errors_(errors), side_(side), group_(group) {}

  /// By how many steps all the values are too large.
  std::optional<double> common_shift(double more_noise) {
    const Index first = errors_.grid().lines(side_).front();
    const std::optional<Vector> term = term_of(first);
    if (!term) return std::nullopt;
    const double shift = std::round(2 * dot(errors_.line(side_, first).error, *term) / dot(*term, *term)) / 2;
    const auto model = [&](const ErrorLine& line) {
      Vector left = line.error;
      if (const std::optional<Vector> own = term_of(line.number)) add_multiple(left, -shift, *own);
      return left;
    };
    // With few elements in each line, their sum of squares says too little about the noise.
    return std::isnormal(shift) &&
                   (errors_.count(1 - side_) >= kSpareElements ? errors_.fit(side_, 0, model, more_noise)
                                                               : fits_across(shift, more_noise))
               ? std::optional(shift)
               : std::nullopt;
  }

 private:
  /// What one step more in every value adds to this line of the output. Nothing if its values are not quantised.
  std::optional<Vector> term_of(Index x) {
    Estimator& estimator = errors_.estimator();
    const Vector& values = estimator.line(side_, x);
    const Side& own = estimator.flow().sides[side_];
    Vector steps;
    for (Index first = 0; first < std::ssize(values); first += group_) {
      const auto begin = values.begin() + first;
      const std::optional<double> step =
          own.values.format->is_integer() ? 1 : step_of({begin, begin + std::min(group_, values.end() - begin)});
      if (!step) return std::nullopt;
      steps.push_back(estimator.alpha() * *step);
    }
    Vector term;
    for (const Index other : errors_.grid().lines(1 - side_)) term.push_back(dot(steps, group_sums(other)));
    return term;
  }

  const Vector& group_sums(Index other) {
    Vector& sums = group_sums_[other];
    if (!sums.empty()) return sums;
    const Vector& values = errors_.estimator().line(1 - side_, other);
    sums.resize((std::ssize(values) + group_ - 1) / group_);
    for (Index k = 0; k < std::ssize(values); ++k) sums[k / group_] += values[k];
    return sums;
  }

  bool fits_across(double shift, double more_noise) {
    std::vector<Vector> terms;
    for (const Index x : errors_.grid().lines(side_))
      terms.push_back(term_of(x).value_or(Vector(errors_.count(1 - side_))));
    std::size_t at = 0;
    const auto model = [&](const ErrorLine& line) {
      Vector left = line.error;
      for (std::size_t i = 0; i < left.size(); ++i) left[i] -= shift * terms[i][at];
      ++at;
      return left;
    };
    return errors_.fit(1 - side_, 0, model, more_noise);
  }

  const Errors& errors_;
  int side_;
  Index group_;
  std::map<Index, Vector> group_sums_;
};

constexpr const char* kZeroPointFix =
    "Subtract the zero point that the quantiser used; some formats store it less 1, or pack it in another order.";

/// All of K, and the usual sizes of a group below that.
std::vector<Index> group_sizes(Index k) {
  std::vector<Index> sizes{k};
  for (Index size = 512; size >= 32; size /= 2) {
    if (size < k) sizes.push_back(size);
  }
  return sizes;
}

/// Dequantised values are rounded to 16 bits, and shifted ones round another way.
double dequantising_noise(const Side& side) {
  const Format& format = *side.values.format;
  return format.width() == 16 ? std::ldexp(0.25, -format.fraction_bits) : 0;
}

}  // namespace

std::optional<PossibleCause> fit_zero_point(const Errors& errors) {
  const Dataflow& flow = errors.estimator().flow();
  for (const int side : {kSideB, kSideA}) {
    for (const Index group : group_sizes(flow.k)) {
      const std::optional<double> shift =
          ZeroPointFit(errors, side, group).common_shift(dequantising_noise(flow.sides[side]));
      if (!shift) continue;
      return PossibleCause{
          CauseKind::kZeroPoint,
          fmt::format("Every value of {0} is {1:g} {2} too {3}{4}: its zero point is {1:g} too {5}.", side_name(side),
                      std::abs(*shift), std::abs(*shift) == 1 ? "step" : "steps", *shift > 0 ? "large" : "small",
                      group == flow.k ? "" : fmt::format(", by the scale of its group of {} k", group),
                      *shift > 0 ? "small" : "large"),
          kZeroPointFix};
    }
  }
  return std::nullopt;
}

std::optional<PossibleCause> fit_group_shifts(const Errors& errors) {
  constexpr Index kMostGroups = 128;
  const Dataflow& flow = errors.estimator().flow();
  for (const Index group : group_sizes(flow.k)) {
    const Index groups = (flow.k + group - 1) / group;
    for (const int side : {kSideB, kSideA}) {
      const auto group_of = [group](Index k) { return k / group; };
      if (groups > kMostGroups ||
          !is_combination(errors, side, &ErrorLine::error, groups, group_of, dequantising_noise(flow.sides[side])))
        continue;
      return PossibleCause{
          CauseKind::kZeroPoint,
          fmt::format("The values of {} are shifted by an amount of their own in each {}{}, as by wrong "
                      "zero points.",
                      side_name(side), groups == 1 ? "" : fmt::format("group of {} k of each ", group),
                      line_name(side)),
          kZeroPointFix};
    }
  }
  return std::nullopt;
}

}  // namespace wavemma::diagnosis
