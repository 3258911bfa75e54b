#include "wavemma/validation/diagnose/causes.h"

namespace wavemma::diagnosis {

std::string_view name_of(CauseKind kind) {
  using enum CauseKind;
  // clang-format off
  switch (kind) {
    case kTransposedTile: return "transposed-tile";
    case kTransposedOutput: return "transposed-output";
    case kOtherTargetRows: return "other-target-rows";
    case kF64Rows: return "f64-rows";
    case kWave64Rows: return "wave64-rows";
    case kHalfWordAccumulator: return "half-word-accumulator";
    case kPermutedOutput: return "permuted-output";
    case kOutputOffset: return "output-offset";
    case kKMismatch: return "k-mismatch";
    case kNibbleOrder: return "nibble-order";
    case kPermutedOperand: return "permuted-operand";
    case kTransposedOperand: return "transposed-operand";
    case kSwappedOperands: return "swapped-operands";
    case kWrongStart: return "wrong-start";
    case kWrongStride: return "wrong-stride";
    case kPreshuffle: return "preshuffle";
    case kSwizzle: return "swizzle";
    case kNoReplication: return "no-replication";
    case kNeedlessReplication: return "needless-replication";
    case kWaveSize: return "wave-size";
    case kDroppedKTile: return "dropped-k-tile";
    case kDoubledKTile: return "doubled-k-tile";
    case kStaleKTile: return "stale-k-tile";
    case kCIgnored: return "c-ignored";
    case kCFactor: return "c-factor";
    case kConstantFactor: return "constant-factor";
    case kFp8Encoding: return "fp8-encoding";
    case kSignedness: return "signedness";
    case kWrongFormat: return "wrong-format";
    case kNarrowedInput: return "narrowed-input";
    case kXf32Truncation: return "xf32-truncation";
    case kSubnormalFlush: return "subnormal-flush";
    case kZeroScale: return "zero-scale";
    case kScaleIgnored: return "scale-ignored";
    case kScaleSelect: return "scale-select";
    case kIndexSelect: return "index-select";
    case kNarrowAccumulator: return "narrow-accumulator";
    case kKOrder: return "k-order";
    case kOtherTargetArithmetic: return "other-target-arithmetic";
    case kNarrowedOutput: return "narrowed-output";
    case kOutputRounding: return "output-rounding";
    case kOverflow: return "overflow";
    case kHostReference: return "host-reference";
    case kUnwrittenOutput: return "unwritten-output";
    case kUnclearedOutput: return "uncleared-output";
    case kUnclearedAccumulator: return "uncleared-accumulator";
    case kMisplacedOutput: return "misplaced-output";
    case kWrongBatch: return "wrong-batch";
    case kWrappedOffset: return "wrapped-offset";
    case kForeignOperand: return "foreign-operand";
    case kKOverrun: return "k-overrun";
    case kAddedTerm: return "added-term";
    case kLineFactor: return "line-factor";
    case kZeroPoint: return "zero-point";
    case kScaleRounding: return "scale-rounding";
    case kScaleMisapplied: return "scale-misapplied";
    case kDequantizeOrder: return "dequantize-order";
    case kSparsePacking: return "sparse-packing";
    case kNarrowParts: return "narrow-parts";
    case kRoundedBeforeC: return "rounded-before-c";
    case kSplitInputs: return "split-inputs";
    case kWidenedInputs: return "widened-inputs";
  }
  // clang-format on
  return {};
}

Cause reported(const PossibleCause& cause, bool exact, int group) {
  return {std::string(name_of(cause.kind)), cause.explanation, cause.fix, exact, group};
}

}  // namespace wavemma::diagnosis
