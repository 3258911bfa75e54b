// How one output came about, as data. explain.h makes and prints it.
//
// A step adds terms. Its result is their exact sum plus its adjustments' changes, and nothing else.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "wavemma/isa/assembly.h"
#include "wavemma/layouts/layout.h"
#include "wavemma/sim/arithmetic/trace.h"
#include "wavemma/validation/explain/exact_value.h"
#include "wavemma/validation/patterns/patterns.h"

namespace wavemma {

/// One entry of an operand.
struct OperandEntry {
  Operand operand = Operand::kA;  ///< As the caller named it, also if a GEMM swaps operands.
  /// A stored sparse value goes by its k, and its index by its place among the stored values.
  Index row = 0;
  Index col = 0;
  const Format* format = nullptr;
  Code code = 0;
  bool given = true;         ///< If not, it is padding, or stands for an absent operand.
  std::optional<Slot> slot;  ///< Absent if the instruction reads it from no register.

  [[nodiscard]] ExactValue value() const { return {*format, code}; }
};

/// One addend of a step: `factor`, times each entry but an index, times the result of `step` if there is one.
struct StepTerm {
  std::string name;  ///< `C`, `k 5`, `step 3`.
  ExactValue value;
  /// -1 under a sign modifier, alpha or beta in the epilogue, 0 for the +0 that starts a chain.
  double factor = 1;
  std::vector<OperandEntry> entries;  ///< Of a product: A's, B's, then its index or its two scales. Or float scales.
  std::optional<Index> step;
  ExactValue step_exact;   ///< That step's `exact`.
  std::optional<Index> k;  ///< Of a product.
};

/// What a step did to the sum of some of its terms, as earlier adjustments had left them.
struct Adjustment {
  std::vector<int> terms;
  Action action = Action::kRound;
  std::optional<int> grid;         ///< Bits below 2^grid are dropped.
  const Format* format = nullptr;  ///< Of a rounding.
  ExactValue before;
  ExactValue after;
};

enum class StepKind {
  kProducts,    ///< A step of the arithmetic model. Term 0 is the accumulator.
  kAddition,    ///< Of two parts of a split K, or of a VDMFMA's two chains.
  kEpilogue,    ///< alpha * sum + beta * C.
  kConversion,  ///< To D's format, or to that of a partial sum.
  kPromotion,   ///< A sum times its float scales, plus the total so far.
};

struct ExplainedStep {
  StepKind kind = StepKind::kProducts;
  Index part = 0;         ///< Of a split K.
  Index instruction = 0;  ///< Counted within the part.
  std::vector<StepTerm> terms;
  std::vector<Adjustment> adjustments;
  const Format* format = nullptr;
  Code code = 0;
  ExactValue exact;  ///< What the result would be if neither this step nor an earlier one lost anything.

  [[nodiscard]] ExactValue result() const { return {*format, code}; }
  [[nodiscard]] ExactValue error() const { return result() - exact; }
  /// The result less the exact sum of its terms.
  [[nodiscard]] ExactValue own_error() const;
};

/// Steps in the order of computing. A step takes hundreds of bytes a product, so of a long GEMM only the first are
/// kept, and the others are computed again when they are read. Reading them in order is fastest.
class ExplainedSteps {
 public:
  using Replay = std::function<std::vector<ExplainedStep>()>;

  struct Iterator {
    const ExplainedSteps* steps;
    Index number;

    ExplainedStep operator*() const { return (*steps)[number]; }
    void operator++() { ++number; }
    friend bool operator==(const Iterator&, const Iterator&) = default;
  };

  /// They are kept unless `replay` can make them again.
  void append(std::vector<ExplainedStep> steps, Replay replay = {});

  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] ExplainedStep operator[](Index number) const;
  [[nodiscard]] const ExplainedStep& back() const { return last_; }
  [[nodiscard]] Iterator begin() const { return {this, 0}; }
  [[nodiscard]] Iterator end() const { return {this, size_}; }

 private:
  struct Run {
    Index first;
    std::vector<ExplainedStep> kept;
    Replay replay;
  };
  struct Replayed;

  std::vector<Run> runs_;
  Index size_ = 0;
  Index kept_terms_ = 0;
  ExplainedStep last_;
  std::shared_ptr<Replayed> replayed_;
};

/// Where an infinity or a NaN arose.
struct SpecialCause {
  enum class Kind { kNanInput, kInfiniteInput, kOverflow, kInfinityTimesZero, kOppositeInfinities };

  Kind kind = Kind::kNanInput;
  Index step = 0;
  std::vector<OperandEntry> entries;  ///< The inputs to blame; for the overflow of a sum, those of its largest term.
};

struct Explanation {
  Datapath datapath;
  Evidence evidence;
  OperandEntry d;
  int block = 0;                     ///< Of an instruction with several.
  ExplainedSteps steps;              ///< There is at least one, and the last gives D.
  std::vector<SpecialCause> causes;  ///< Earliest first; empty if D is finite.

  std::optional<GemmSize> size;  ///< Present for a GEMM, and then `options` are its schedule and epilogue.
  GemmOptions options;

  // A caller who knows these may set them; they are printed.
  std::optional<Index> batch;
  std::optional<AssemblyOperands> registers;  ///< Without them, each operand starts at v0.
  std::optional<Code> recorded;               ///< What a case or a kernel has for this output.

  [[nodiscard]] const ExactValue& exact() const { return steps.back().exact; }
  /// Errors are shown in units of 2^this: the spacing of D's format at the exact result, or at D if that is zero.
  /// Absent for integers, and where there is no such number.
  [[nodiscard]] std::optional<int> ulp_exponent() const;
};

/// Two explanations of one output.
struct SideBySide {
  /// A step on each side after which both have added up the same products.
  struct Checkpoint {
    Index first = 0;
    Index second = 0;
  };

  Explanation first;
  Explanation second;
  std::vector<Checkpoint> checkpoints;  ///< Ascending. The last one has both last steps.
  std::optional<Index> parting;         ///< The first checkpoint at which the values differ. All NaNs are one value.
};

}  // namespace wavemma
