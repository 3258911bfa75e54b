// Random inputs on which another order of summation gives other bits.
#pragma once

#include <optional>

#include "wavemma/validation/patterns/random.h"
#include "wavemma/validation/probe/subject.h"

namespace wavemma::probing {

enum class TrialKind {
  kPlain,
  /// Each product has its negative at some other k, so D is nothing but rounding errors. A 16-bit output hides those of
  /// a plain sum. The scales vary from line to line.
  kCancelling,
  kCancellingUnscaled,  ///< The scales are 1.
};

struct Trial {
  Inputs inputs;
  Matrix d;
};

[[nodiscard]] Inputs trial_inputs(const Subject& subject, TrialKind kind, Index seed);
[[nodiscard]] Trial run_trial(Subject& subject, TrialKind kind, Index seed);

/// Scales for which two orders of multiplying give another D[0][0]. By chance, bf16 shows that in one output of some
/// 100,000. Nothing if a search finds none. The kernel must take both scales.
[[nodiscard]] std::optional<Trial> run_scale_trial(Subject& subject, ScaleOrder first, ScaleOrder second,
                                                   EncodeOptions rounding);

/// The operands in the formats that the operation reads, which for xf32 are not those of their arrays.
[[nodiscard]] GemmOperands operands_for(const Operation& operation, const Inputs& inputs);

/// How many elements of a result the kernel's D has too, in its first rows and columns. All NaNs are alike.
[[nodiscard]] Index count_equal(const Matrix& result, const Matrix& d);

}  // namespace wavemma::probing
