// The steps that lose nothing before their one rounding or saturation.

#include "wavemma/sim/arithmetic/exact_sum.h"
#include "wavemma/sim/arithmetic/steps.h"

namespace wavemma {

WAVEMMA_PORTABLE Code run_step(const ExactStep& model, const Step& step) {
  Number sum = exact_dot(step.a, step.b, step.c());
  if (!sum.is_finite()) return *special_result(step);
  if (sum.is_zero() && !model.keeps_negative_zero) sum.negative = false;
  return step.round(step.all(), sum, step.d_format);
}

WAVEMMA_PORTABLE Code run_step(const IntegerStep& /*model*/, const Step& step) {
  std::int64_t sum = step.c().signed_significand();
  for (int p = 0; p < step.length(); ++p) sum += step.product(p).signed_significand();
  const Format& format = step.d_format;
  if (step.saturate)
    return step.becomes(step.all(), Action::kSaturate, format, encode(format, Number::from_integer(sum)));
  return step.becomes(step.all(), Action::kWrap, format, static_cast<Code>(sum) & format.code_mask());
}

}  // namespace wavemma
