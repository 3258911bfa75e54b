// A term that is constant along rows or columns, and a factor that is.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "wavemma/validation/diagnose/structure/errors.h"

namespace wavemma::diagnosis {
namespace {

double mean_of(const Vector& values) {
  return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

Vector less(Vector values, double term) {
  for (double& value : values) value -= term;
  return values;
}

/// `0.5, -1.25, 3, ...`
std::string first_values_text(const Vector& values) {
  constexpr std::size_t kShown = 4;
  return fmt::format("{:.3g}{}", fmt::join(std::span(values).first(std::min(values.size(), kShown)), ", "),
                     values.size() > kShown ? ", ..." : "");
}

/// The line's right values, each times the factor of the line that it crosses.
Vector weighted(const ErrorLine& line, const Vector& other_factors) {
  Vector right = line.right;
  std::ranges::transform(right, other_factors, right.begin(), std::multiplies());
  return right;
}

/// The rounding that a fit allows is that of the right values. A small factor shrinks it, or any tiny output would fit.
Vector left_by_factor(Vector got, double factor, const Vector& right) {
  add_multiple(got, -factor, right);
  if (factor == 0) return got;
  for (double& value : got) value /= std::min(std::abs(factor), 1.0);
  return got;
}

/// A few lines may be masked, but many zeros are an output that was not written.
bool has_many_zeros(const Vector& factors) {
  constexpr Index kLinesPerZero = 4;
  return kLinesPerZero * std::ranges::count(factors, 0) > std::ssize(factors);
}

/// The best one for each line of this side.
Vector factors_of(const Errors& errors, int side, const Vector& other_factors) {
  Vector factors;
  for (const Index x : errors.grid().lines(side)) {
    const ErrorLine line = errors.line(side, x);
    const Vector right = weighted(line, other_factors);
    const double norm = dot(right, right);
    factors.push_back(norm == 0 ? 1 : dot(line.got, right) / norm);
  }
  return factors;
}

/// The factors of this side's lines, if they leave only rounding beside those of the other side.
std::optional<Vector> fitting_factors(const Errors& errors, int side, const Vector& other_factors) {
  Vector factors;
  const auto model = [&](const ErrorLine& line) {
    const Vector right = weighted(line, other_factors);
    const double norm = dot(right, right);
    factors.push_back(norm == 0 ? 1 : dot(line.got, right) / norm);
    return left_by_factor(line.got, factors.back(), right);
  };
  // The model's D is rounded too, and a factor multiplies that.
  const double own_rounding = std::ldexp(0.25, -errors.test().got_precision->fraction_bits);
  const bool fits = errors.fit(side, 1, model, errors.test().got_precision->is_integer() ? 0 : own_rounding);
  return fits && !has_many_zeros(factors) ? std::optional(factors) : std::nullopt;
}

bool has_factors_on_both_sides(const Errors& errors) {
  constexpr int kRounds = 12;
  if (errors.count(kSideA) < kSpareElements) return false;
  Vector of_cols(errors.count(kSideB), 1);
  for (int round = 0; round < kRounds; ++round)
    of_cols = factors_of(errors, kSideB, factors_of(errors, kSideA, of_cols));
  return !has_many_zeros(of_cols) && fitting_factors(errors, kSideA, of_cols).has_value();
}

}  // namespace

std::optional<PossibleCause> fit_added_term(const Errors& errors) {
  const int longer = errors.count(kSideB) >= errors.count(kSideA) ? kSideA : kSideB;
  const double term = mean_of(errors.line(longer, errors.grid().lines(longer).front()).error);
  if (errors.fit(longer, 0, [&](const ErrorLine& line) { return less(line.error, term); })) {
    return PossibleCause{CauseKind::kAddedTerm, fmt::format("{:.4g} is added to every element.", term),
                         "Start the accumulator, or an output that is added to, from zero; check a scalar bias."};
  }
  for (const int side : {kSideB, kSideA}) {
    Vector terms;
    if (!errors.fit(side, 1,
                    [&](const ErrorLine& line) { return less(line.error, terms.emplace_back(mean_of(line.error))); }))
      continue;
    return PossibleCause{CauseKind::kAddedTerm,
                         fmt::format("Each {} has a term of its own added, as from a bias ({}).", line_name(side),
                                     first_values_text(terms)),
                         "Give the kernel and its reference the same bias, along the same axis, and add it once."};
  }
  return std::nullopt;
}

std::optional<PossibleCause> fit_line_factors(const Errors& errors) {
  constexpr Index kSampledLines = 32;
  constexpr const char* kFix = "Check that each scale or weight of a row or column is applied once, and to its own.";
  for (const int side : kSides) {
    const std::optional<Vector> factors = fitting_factors(errors, side, Vector(errors.count(1 - side), 1));
    if (!factors) continue;
    const double mean = mean_of(*factors);
    const auto without_mean = [&](const ErrorLine& line) { return left_by_factor(line.got, mean, line.right); };
    if (errors.fit(side, 0, without_mean)) {
      return PossibleCause{CauseKind::kConstantFactor,
                           fmt::format("The products are {:.6g} times what they should be.", mean),
                           "Check alpha, and that a tensor's scale is applied once."};
    }
    return PossibleCause{
        CauseKind::kLineFactor,
        fmt::format("Each {} is off by a factor of its own ({}).", line_name(side), first_values_text(*factors)), kFix};
  }
  if (!has_factors_on_both_sides(errors.sampled(kSideA, kSampledLines, kSampledLines)) ||
      !has_factors_on_both_sides(errors))
    return std::nullopt;
  return PossibleCause{CauseKind::kLineFactor, "Each element is off by a factor of its row times one of its column.",
                       kFix};
}

}  // namespace wavemma::diagnosis
