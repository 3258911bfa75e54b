// Runs the model's own arithmetic on one output, and writes each step down with its exact counterpart.
#pragma once

#include <functional>
#include <utility>
#include <vector>

#include "wavemma/layouts/virtual.h"
#include "wavemma/validation/explain/explanation.h"

namespace wavemma {

/// A value on its way from one step to the next.
struct RunningSum {
  const Format* format;
  Code code;
  StepTerm term;

  [[nodiscard]] static RunningSum of(const OperandEntry& c);
  [[nodiscard]] static RunningSum zero(const Format& format);
};

/// An instruction's entry in the output's row of A or column of B: for each operand, by its own count along k.
using EntryReader = std::function<OperandEntry(Operand, Index)>;

/// What made the last step's result infinite or NaN, earliest first. Nothing if it is finite.
[[nodiscard]] std::vector<SpecialCause> find_special_causes(const ExplainedSteps& steps);

class StepRecorder {
 public:
  /// Where the steps that follow belong.
  Index part = 0;
  Index instruction = 0;

  [[nodiscard]] RunningSum run_instruction(const Datapath& datapath, const EntryReader& read, RunningSum sum);
  /// One chain of a virtual instruction.
  [[nodiscard]] RunningSum run_chain(const Datapath& datapath, const Chain& chain, const EntryReader& read,
                                     RunningSum sum);
  [[nodiscard]] RunningSum add(const RunningSum& x, const RunningSum& y);
  /// `total` is null if nothing is added. `a` and `b` are those of the rule; one that is not `given` counts as 1.
  [[nodiscard]] RunningSum promote(ScaleRule rule, const RunningSum* total, RunningSum sum, const OperandEntry& a,
                                   const OperandEntry& b);
  /// `c` is null unless the epilogue reads it.
  [[nodiscard]] RunningSum run_epilogue(const Epilogue& epilogue, const RunningSum& sum, const OperandEntry* c);
  [[nodiscard]] RunningSum convert(const RunningSum& sum, const Format& format, EncodeOptions rounding);

  [[nodiscard]] bool empty() const { return next_step_ == 0; }
  /// The steps since the last call.
  [[nodiscard]] std::vector<ExplainedStep> take_steps() { return std::exchange(steps_, {}); }
  /// Appends those there, and fills in D's code and the causes.
  void finish(Explanation& explanation);

 private:
  RunningSum run_products(const Datapath& datapath, std::vector<StepTerm> products, const PairedCodes& codes,
                          RunningSum sum);
  RunningSum add_step(StepKind kind, std::vector<StepTerm> terms, const StepTrace& trace);

  std::vector<ExplainedStep> steps_;
  Index next_step_ = 0;
};

}  // namespace wavemma
