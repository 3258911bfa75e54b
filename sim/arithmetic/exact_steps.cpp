// The steps that lose nothing before their one rounding or saturation.

#include "wavemma/sim/arithmetic/exact_sum.h"
#include "wavemma/sim/arithmetic/steps.h"

namespace wavemma {

Code run_step(const ExactStep& model, const Step& step) {
  Number sum = exact_dot(step.a, step.b, step.c());
  if (!sum.is_finite()) return special_result(step).value();
  if (sum.is_zero() && !model.keeps_negative_zero) sum.negative = false;
  return encode(step.d_format, sum, {.overflow = step.overflow()});
}

Code run_step(const IntegerStep& /*model*/, const Step& step) {
  std::int64_t sum = step.c().signed_significand();
  for (int p = 0; p < step.length(); ++p) sum += step.product(p).signed_significand();
  if (step.saturate) return encode(step.d_format, Number::from_integer(sum));
  return static_cast<Code>(sum) & step.d_format.code_mask();
}

}  // namespace wavemma
