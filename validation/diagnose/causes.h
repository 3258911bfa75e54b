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
  kWrongStart,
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
  kUnwrittenOutput,
  kUnclearedOutput,
  kUnclearedAccumulator,
  kMisplacedOutput,
  kWrongBatch,
  kWrappedOffset,
  kForeignOperand,
  kKOverrun,
  kAddedTerm,
  kLineFactor,
  kZeroPoint,
  kScaleRounding,
  kScaleMisapplied,
  kSparsePacking,
  kNarrowParts,
  kRoundedBeforeC,
  kSplitInputs,
  kWidenedInputs,
  kDequantizeOrder,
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

// Fixes that several searches give.
inline constexpr const char* kWrapFix = "Compute offsets in 64 bits, and check any mask or remainder on them.";
inline constexpr const char* kOverrunFix = "Mask the loads of the last K tile, or pad K with zeros.";
inline constexpr const char* kStrideFix =
    "Pass the operand's own leading dimension, counted in the unit that the kernel's pointer has.";
inline constexpr const char* kRoundingFix =
    "Convert with the rounding that the reference uses; a shift, and v_cvt_pkrtz, truncate.";
inline constexpr const char* kSwizzleFix = "Use the same swizzle where the tile is written and where it is read.";

[[nodiscard]] Cause reported(const PossibleCause& cause, bool exact, int group);

}  // namespace wavemma::diagnosis
