// What MODE does around a step, whatever the step's algorithm.
#pragma once

#include "wavemma/sim/arithmetic/steps.h"

namespace wavemma {

/// A subnormal becomes the zero of its sign.
[[nodiscard]] constexpr Number flush_subnormal(Number x) {
  if (x.is_subnormal()) x.significand = 0;
  return x;
}

/// The same for the code of a group's sum.
[[nodiscard]] WAVEMMA_PORTABLE inline Code flush_subnormal(const Step& step, Group group, const Format& format,
                                                           Code code) {
  if (!decode(format, code).is_subnormal()) return code;
  return step.becomes(group, Action::kFlush, format, code & format.sign_bit());
}

/// FP16_OVFL on CDNA3 and CDNA4. It acts on the result alone, so an infinite or NaN input still decides its step.
[[nodiscard]] WAVEMMA_PORTABLE inline Code saturate_specials(const Step& step, Code result) {
  const Format& format = step.d_format;
  const Number value = decode(format, result);
  if (value.is_finite()) return result;
  if (value.is_nan()) return step.becomes(step.all(), Action::kClearNan, format, 0);
  return step.becomes(step.all(), Action::kSaturate, format, (result & format.sign_bit()) | format.largest());
}

}  // namespace wavemma
