// How an instruction turns codes into factors, and runs its steps on them, whatever the algorithm.
#pragma once

#include <span>

#include "wavemma/isa/operation.h"
#include "wavemma/sim/arithmetic/mode.h"

namespace wavemma {

/// What the steps need of a Datapath, as plain values that can be copied to a GPU.
struct StepRules {
  const Format* c = nullptr;
  const Format* d = nullptr;
  Signs signs;
  bool saturate = false;
  bool saturate_specials = false;
  bool flush_denormals = false;
  int step_length = 0;  ///< As in Arithmetic.
  StepAlgorithm algorithm;
  NanRule nans = NanRule::kNegativeQuiet;

  /// A factor of an instruction's product `p`, with the sign modifiers and the denormal mode, but without its scale.
  [[nodiscard]] WAVEMMA_PORTABLE Number factor(const Format& format, Code code, bool is_a, int p) const {
    Number value = decode_factor(format, code);
    const bool absolute = is_a ? signs.absolute_a : signs.absolute_b;
    value.negative = (value.negative && !absolute) != (is_a ? signs.negates_a(p) : signs.negate_b);
    return flush_denormals ? flush_subnormal(value) : value;
  }

  /// Runs an instruction of `count` products on the accumulator. `make_step(first, length)` returns the StepInputs of
  /// those products.
  template <class MakeStep>
  [[nodiscard]] WAVEMMA_PORTABLE Code run(int count, Code sum, const MakeStep& make_step) const {
    const int full_length = step_length == 0 ? count : step_length;
    for (int first = 0; first < count; first += full_length) {
      const int length = std::min(full_length, count - first);
      const auto inputs = make_step(first, length);
      Step step{.a = inputs.a,
                .b = inputs.b,
                .full_length = full_length,
                .is_first = first == 0,
                .c_format = *c,
                .c_code = sum,
                .d_format = first + length == count ? *d : *c,
                .saturate = saturate,
                .nans = nans,
                .trace = inputs.trace};
      sum = run_in_mode(step);
      if (step.trace == nullptr) continue;
      step.trace->format = &step.d_format;
      step.trace->result = sum;
    }
    return sum;
  }

 private:
  /// std::visit, which may throw, is not for a GPU.
  template <std::size_t kIndex = 0>
  [[nodiscard]] WAVEMMA_PORTABLE Code run_algorithm(const Step& step) const {
    if constexpr (kIndex + 1 < std::variant_size_v<StepAlgorithm>) {
      if (algorithm.index() != kIndex) return run_algorithm<kIndex + 1>(step);
    }
    return run_step(*std::get_if<kIndex>(&algorithm), step);
  }

  [[nodiscard]] WAVEMMA_PORTABLE Code run_in_mode(Step& step) const {
    if (flush_denormals) {
      for (int p = 0; p < step.length(); ++p) {
        if (const Number product = step.product(p); product.is_zero() || product.is_nan())
          step.becomes(only_product(p), Action::kFlush, product);
      }
      step.c_code = flush_subnormal(step, kAccumulator, step.c_format, step.c_code);
    }
    const Code result = run_algorithm(step);
    if (flush_denormals) return flush_subnormal(step, step.all(), step.d_format, result);
    return saturate_specials ? wavemma::saturate_specials(step, result) : result;
  }
};

/// One step's factors, with their scales applied, and where to record it, if anywhere.
struct StepInputs {
  std::span<const Number> a;
  std::span<const Number> b;
  StepTrace* trace = nullptr;
};

struct Datapath;
[[nodiscard]] StepRules step_rules(const Datapath& datapath);

}  // namespace wavemma
