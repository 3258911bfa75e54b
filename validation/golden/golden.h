// Golden sets: seeded operands with their result, for a whole GEMM or for one instruction. See docs/golden.md.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "wavemma/io/front.h"
#include "wavemma/sim/gemm/request.h"
#include "wavemma/validation/problem/seeded_operands.h"

namespace wavemma {

/// Everything that decides a set's bytes.
struct GoldenRecipe {
  Datapath datapath;
  PatternOptions pattern;
  std::optional<GemmSize> size;  ///< Absent for one instruction.
  GemmOptions options;           ///< Of a GEMM.
  Index count = 8;               ///< Executions of one instruction.
  OuterFormats outer;            ///< Of a GEMM with a scale block.

  [[nodiscard]] bool has(Operand operand) const {
    return datapath.operation.instruction->has(operand) || outer.contains(operand);
  }
};

struct GoldenSet {
  GoldenRecipe recipe;
  /// A GEMM's matrices; or an instruction's registers, as u32 tensors of executions x registers x lanes.
  OperandTensors inputs;
  Tensor d;
  Evidence evidence;
  /// What computed a stored D, if a correction since then may give another. See corrections.h.
  std::optional<Datapath> uncorrected;

  [[nodiscard]] const Tensor& operator[](Operand operand) const { return operand == Operand::kD ? d : inputs[operand]; }
  [[nodiscard]] bool has(Operand operand) const { return (*this)[operand].format != nullptr; }
};

/// The recipe for a GEMM of that size, or else for `count` executions. Picks the instruction if the request names none.
/// Throws Error for options that belong to the other kind of set.
[[nodiscard]] GoldenRecipe golden_recipe(const GemmRequest& request, const PatternOptions& pattern,
                                         const std::optional<GemmSize>& size, std::optional<Index> count,
                                         const Front& front);

[[nodiscard]] GoldenSet make_golden(const GoldenRecipe& recipe);

/// Front::note for the set's evidence. The exact pattern's result does not rest on the arithmetic, and the note says
/// so.
void note_evidence(const GoldenSet& set, const Front& front);

/// D from a set's inputs, by this version's models.
[[nodiscard]] TensorResult compute_golden(const GoldenRecipe& recipe, OperandTensors inputs);

/// The set with its inputs as they are, and D by this version's models.
[[nodiscard]] GoldenSet renew_golden(GoldenSet set);

/// The matrices in a tensor of D's registers: executions x (blocks * m) x n. Throws Error for any other tensor.
[[nodiscard]] Tensor unpack_results(const Operation& operation, const Tensor& registers);

/// Throws Error for a GEMM, which has no case file.
void check_has_cases(const GoldenRecipe& recipe);
/// A case file with a line for each execution.
[[nodiscard]] std::string to_case_file(const GoldenSet& set);
/// The same lines, made one at a time and not kept.
void for_each_golden_case(const GoldenRecipe& recipe, const std::function<void(const std::string&)>& visit);

/// `random pattern, seed 0`.
[[nodiscard]] std::string to_string(const PatternOptions& pattern);

}  // namespace wavemma
