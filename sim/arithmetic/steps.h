// The step algorithms: the definition of every result. Integer arithmetic only.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>

#include "wavemma/isa/formats/number.h"
#include "wavemma/sim/arithmetic/models.h"
#include "wavemma/sim/arithmetic/trace.h"

namespace wavemma {

enum class Toward { kZero, kMinusInfinity };

/// A finite value as a whole number of units of 2^grid. The result must fit in 63 bits; any amount may be dropped.
/// Only negative values tell the directions apart: -2.5 is -2 toward zero, and -3 toward minus infinity.
[[nodiscard]] constexpr std::int64_t cut(const Number& value, int grid, Toward direction) {
  if (value.significand == 0) return 0;
  const int dropped = std::min(grid - value.unit_exponent(), 63);
  if (dropped <= 0) return value.signed_significand() << -dropped;
  if (direction == Toward::kMinusInfinity) return value.signed_significand() >> dropped;
  const auto magnitude = static_cast<std::int64_t>(value.significand >> dropped);
  return value.negative ? -magnitude : magnitude;
}

/// decode, but a NaN's fraction bits are kept as its significand.
[[nodiscard]] constexpr Number decode_factor(const Format& format, Code code) {
  Number factor = decode(format, code);
  if (!factor.is_nan()) return factor;
  factor.significand = code >> format.ignored_bits & ((Code{1} << format.fraction_bits) - 1);
  factor.fraction_bits = static_cast<std::int16_t>(format.fraction_bits);
  return factor;
}

/// What one step is given. Whatever may change a value goes through its members, which keep the trace.
struct Step {
  std::span<const Number> a;  ///< Factors, from decode_factor, with their scales and sign modifiers applied.
  std::span<const Number> b;
  int full_length;  ///< The model's step length. An instruction with fewer products gives a shorter step.
  bool is_first;    ///< The accumulator is the instruction's C.
  const Format& c_format;
  Code c_code;
  const Format& d_format;
  bool saturate;
  NanRule nans;
  StepTrace* trace = nullptr;

  [[nodiscard]] WAVEMMA_PORTABLE int length() const { return static_cast<int>(a.size()); }
  [[nodiscard]] WAVEMMA_PORTABLE Number product(int p) const { return multiply(a[p], b[p]); }
  [[nodiscard]] WAVEMMA_PORTABLE Number c() const { return decode(c_format, c_code); }
  [[nodiscard]] WAVEMMA_PORTABLE Overflow overflow() const {
    return saturate ? Overflow::kSaturate : Overflow::kInfinity;
  }
  [[nodiscard]] WAVEMMA_PORTABLE Group all() const { return {.end = length(), .accumulator = true}; }

  /// Cuts `value`, which is the group's sum.
  [[nodiscard]] WAVEMMA_PORTABLE std::int64_t cut(Group group, const Number& value, int grid, Toward direction) const {
    const Action action = direction == Toward::kZero ? Action::kCutTowardZero : Action::kCutDown;
    return becomes(group, action, wavemma::cut(value, grid, direction), grid);
  }
  /// Rounds it to nearest even.
  [[nodiscard]] WAVEMMA_PORTABLE Code round(Group group, const Number& value, const Format& format) const {
    return becomes(group, Action::kRound, format, encode(format, value, {.overflow = overflow()}));
  }

  // Each of these records what a group's sum becomes, and returns that: units of a grid, a code, or a number.
  WAVEMMA_PORTABLE std::int64_t becomes(Group group, Action action, std::int64_t units, int grid) const {
    record(group, action, units, grid);
    return units;
  }
  WAVEMMA_PORTABLE Code becomes(Group group, Action action, const Format& format, Code code) const {
    record(group, action, format, code);
    return code;
  }
  WAVEMMA_PORTABLE Number becomes(Group group, Action action, const Number& value) const {
    record(group, action, value);
    return value;
  }

 private:
  template <class... Change>
  WAVEMMA_PORTABLE void record(const Change&... change) const {
    if constexpr (!WAVEMMA_ON_GPU) {
      if (trace != nullptr) trace->record(change...);
    }
  }
};

[[nodiscard]] WAVEMMA_PORTABLE Code run_step(const ExactStep& model, const Step& step);
[[nodiscard]] WAVEMMA_PORTABLE Code run_step(const FlushedTreeStep& model, const Step& step);
[[nodiscard]] WAVEMMA_PORTABLE Code run_step(const AlignedStep& model, const Step& step);
[[nodiscard]] WAVEMMA_PORTABLE Code run_step(const OnesComplementStep& model, const Step& step);
[[nodiscard]] WAVEMMA_PORTABLE Code run_step(const FlooredStep& model, const Step& step);
[[nodiscard]] WAVEMMA_PORTABLE Code run_step(const IntegerStep& model, const Step& step);

/// An input as the step reads it. One whose exponent field is 0 becomes +0, whatever its sign.
[[nodiscard]] constexpr Number flush_input(const FlushedTreeStep& /*model*/, const Number& x) {
  return x.is_zero() || x.is_subnormal() ? Number{} : x;
}

/// A bf16 or f32 subnormal becomes the zero of its sign. f16 subnormals stay.
[[nodiscard]] WAVEMMA_PORTABLE inline Number flush_input(const OnesComplementStep& /*model*/, Number x) {
  if (x.is_subnormal() && x.exponent == kF32.min_exponent()) x.significand = 0;
  return x;
}

/// Collects a step's infinities and NaNs, and says what they make of it.
class SpecialValues {
 public:
  WAVEMMA_PORTABLE void add_product(const Number& a, const Number& b) {
    if (!nan_factor_ && (a.is_nan() || b.is_nan())) nan_factor_ = a.is_nan() ? a : b;
    add_product(multiply(a, b));
  }
  WAVEMMA_PORTABLE void add_product(const Number& product) {
    if (product.is_nan()) invalid_product_ = true;
    if (product.is_infinity()) (product.negative ? minus_infinity_ : plus_infinity_) = true;
  }

  /// The step's result; nothing if the products and the accumulator are all finite.
  [[nodiscard]] WAVEMMA_PORTABLE std::optional<Code> result(const Step& step) const;

 private:
  std::optional<Number> nan_factor_;  ///< The first.
  bool invalid_product_ = false;
  bool plus_infinity_ = false;
  bool minus_infinity_ = false;
};

/// The same for the step's factors as they are.
[[nodiscard]] WAVEMMA_PORTABLE std::optional<Code> special_result(const Step& step);

/// The NaN that an invalid operation gives.
[[nodiscard]] WAVEMMA_PORTABLE Code invalid_nan(NanRule rule, const Format& format);

}  // namespace wavemma
