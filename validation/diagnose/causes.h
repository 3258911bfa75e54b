// The kinds of cause that a diagnosis can name. docs/diagnose.md says what each means.
#pragma once

#include <string>
#include <string_view>

#include "wavemma/validation/diagnose/diagnose.h"

namespace wavemma::diagnosis {

enum class CauseKind {
  kTransposedTile,
  kTransposedOutput,
  kOtherTargetRows,
  kF64Rows,
  kWave64Rows,
  kHalfWordAccumulator,
  kPermutedOutput,
  kOutputOffset,
  kKMismatch,
  kNibbleOrder,
  kPermutedOperand,
  kTransposedOperand,
  kSwappedOperands,
  kWrongStride,
  kPreshuffle,
  kSwizzle,
  kNoReplication,
  kNeedlessReplication,
  kWaveSize,
  kDroppedKTile,
  kDoubledKTile,
  kStaleKTile,
  kCIgnored,
  kCFactor,
  kConstantFactor,
  kFp8Encoding,
  kSignedness,
  kWrongFormat,
  kNarrowedInput,
  kXf32Truncation,
  kSubnormalFlush,
  kZeroScale,
  kScaleIgnored,
  kScaleSelect,
  kIndexSelect,
  kNarrowAccumulator,
  kKOrder,
  kOtherTargetArithmetic,
  kNarrowedOutput,
  kOutputRounding,
  kOverflow,
  kHostReference,
};

/// Cause::name, which scripts rely on: `transposed-tile`.
[[nodiscard]] std::string_view name_of(CauseKind kind);

/// A Cause that is not yet confirmed.
struct PossibleCause {
  CauseKind kind;
  std::string explanation;
  std::string fix;
  int list_index = -1;  ///< Its position among the common mistakes, if it is one of them.
};

[[nodiscard]] Cause reported(const PossibleCause& cause, bool exact, int group);

}  // namespace wavemma::diagnosis
