#include "wavemma/validation/reference/error_bound.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <variant>

namespace wavemma {
namespace {

constexpr double kUnbounded = std::numeric_limits<double>::infinity();

double power_of_two(int exponent) { return std::ldexp(1.0, exponent); }
double largest_value(const Format& format) { return to_double(format, format.largest()); }
/// The last place's worth, relative to the value: the most that any direction of rounding loses.
double epsilon(const Format& format) { return format.is_integer() ? 0 : power_of_two(-format.fraction_bits); }
double smallest_step(const Format& format) {
  return format.is_integer() ? 1 : power_of_two(format.min_exponent() - format.fraction_bits);
}

/// What a step's alignment can cut away.
struct Alignment {
  double loss = 0;  ///< Relative to the step's largest product.
  int product_bits = std::numeric_limits<int>::max();
};

Alignment alignment_of(const Arithmetic& model) {
  const double length = model.step_length == 0 ? kMaxProducts : model.step_length;
  const auto grouped = [&](int groups, int product_bits, int merge_bits) {
    return Alignment{length / groups * power_of_two(-product_bits) + (groups + 1) * power_of_two(-merge_bits),
                     product_bits};
  };
  if (const auto* step = std::get_if<AlignedStep>(&model.algorithm)) {
    Alignment alignment = grouped(step->groups, step->product_bits, step->merge_bits);
    // An accumulator that would lie below the grid anyway loses no more by vanishing.
    const int cutoff = step->accumulator_cutoff.value_or(step->merge_bits);
    if (cutoff < step->merge_bits) alignment.loss += power_of_two(-cutoff);
    return alignment;
  }
  if (const auto* step = std::get_if<FlooredStep>(&model.algorithm)) {
    return grouped(step->groups, step->product_bits, step->product_bits);
  }
  if (const auto* step = std::get_if<OnesComplementStep>(&model.algorithm)) {
    return grouped(1, step->product_bits, step->product_bits);
  }
  return {};
}

/// The worst of the datapath's model and all that might be the truth in its place. Grids coarser than f32's precision
/// are known only for factors of 8 bits or fewer.
double alignment_loss(const Datapath& datapath) {
  const Operation& operation = datapath.operation;
  if (*operation.instruction->d == kF64) return 0;
  const bool narrow = operation.a->width() <= 8 && operation.b->width() <= 8;
  double loss = alignment_of(datapath.arithmetic).loss;
  for (const Arithmetic& model : arithmetic_models()) {
    const Alignment alignment = alignment_of(model);
    if (narrow || alignment.product_bits > kF32.fraction_bits) loss = std::max(loss, alignment.loss);
  }
  return loss;
}

/// What a cut below the running value's leading bit loses for each product, relative to that value. From 26 bits on,
/// the allowance for the rounding covers it.
double running_loss(const Arithmetic& model) {
  constexpr int kCovered = 26;
  int bits = kCovered;
  if (const auto* step = std::get_if<AlignedStep>(&model.algorithm)) bits = step->sum_bits;
  if (const auto* step = std::get_if<FlooredStep>(&model.algorithm)) bits = step->accumulator_bits;
  if (const auto* step = std::get_if<OnesComplementStep>(&model.algorithm)) bits = step->accumulator_bits;
  return bits < kCovered ? power_of_two(1 - bits) : 0;
}

std::optional<int> flushed_exponent(const Arithmetic& model) {
  if (std::holds_alternative<FlushedTreeStep>(model.algorithm)) return std::numeric_limits<int>::max();
  if (std::holds_alternative<OnesComplementStep>(model.algorithm)) return kF32.min_exponent();
  return std::nullopt;
}

/// n: one for each product, padding included, for each part of a split K, and for the epilogue's operations.
double roundings(const Operation& operation, Index k, const Schedule& schedule) {
  constexpr int kInEpilogue = 4;
  const Index period = std::ssize(k_permutation(operation, schedule.k_order));
  const Index padded = (k + period - 1) / period * period;
  return static_cast<double>((operation.instruction->sparse ? padded / 2 : padded) + schedule.split_k + kInEpilogue);
}

}  // namespace

ErrorBound::ErrorBound(const Datapath& datapath, Index k, const GemmOptions& options)
    : flushed_exponent_(flushed_exponent(datapath.arithmetic)), output_(&result_format(datapath, options.epilogue)) {
  const Format& accumulator = *datapath.operation.instruction->c;
  const Format& result = *datapath.operation.instruction->d;
  const double alpha = std::abs(options.epilogue.alpha);
  largest_magnitudes_ = largest_value(result) * (alpha == 0 ? 1 : std::min(alpha, 1.0));
  if (*output_ != accumulator) {
    output_relative_ = epsilon(*output_);
    output_absolute_ = smallest_step(*output_);
  }
  if (accumulator.is_integer()) return;

  const double n = roundings(datapath.operation, k, options.schedule);
  // A chain that narrows at its end does so before the epilogue, where the output's own rounding does not cover it.
  const bool narrows_early = result != accumulator && (options.schedule.split_k > 1 || *output_ != result ||
                                                       options.epilogue.c_entry == CEntry::kAfter || alpha != 1);
  const double cut = running_loss(datapath.arithmetic);
  const double growth = std::pow(1 + epsilon(accumulator) + cut, n) * (1 + (narrows_early ? epsilon(result) : 0));
  relative_ = (1 + alignment_loss(datapath)) * growth - 1 + n * epsilon(kF64);

  const bool may_flush = flushes_anything() || accumulator.min_exponent() <= kF32.min_exponent();
  const double underflow = may_flush ? power_of_two(accumulator.min_exponent()) : smallest_step(accumulator);
  absolute_ = 2 * n * (underflow + cut * power_of_two(accumulator.min_exponent())) * growth * std::max(alpha, 1.0);
}

bool ErrorBound::flushes(const Number& input) const {
  return flushed_exponent_ && input.is_subnormal() && input.exponent <= *flushed_exponent_;
}

double ErrorBound::operator()(const OutputSums& sums) const {
  const double in_sum = relative_ * sums.magnitudes + sums.flushable + absolute_;
  const double largest_output = std::abs(sums.exact) + in_sum;
  const bool fits = sums.magnitudes + in_sum <= largest_magnitudes_ && largest_output <= largest_value(*output_) &&
                    (output_->is_signed || sums.exact >= in_sum);
  return fits ? in_sum + output_relative_ * largest_output + output_absolute_ : kUnbounded;
}

}  // namespace wavemma
