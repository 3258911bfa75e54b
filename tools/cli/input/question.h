// What `explain` is asked about: one output of an instruction, a case or a GEMM.
#pragma once

#include <functional>

#include "tools/cli/input/operands.h"
#include "wavemma/validation/explain/explain.h"

namespace wavemma {

/// `ROW,COL`, `BATCH,ROW,COL` or `D[ROW][COL]`.
[[nodiscard]] Place element_place(const Argument& argument);

struct QuestionArgs {
  GemmRequest request;
  std::optional<Place> element;
  OperandSpecs operands;
  RegisterArgs registers;
  std::optional<std::string> cases;
  std::optional<std::string> id;
  std::optional<Index> line;
  bool is_gemm = false;
  std::optional<GemmSize> random;
  std::uint64_t seed = 0;
  std::optional<std::string> got;
};

/// The options that give the operands and choose the output.
void add_question(CommandLine& line, QuestionArgs& args);

struct Question {
  Explanation explanation;
  /// Explains it again with another model or MODE. Empty for a GEMM, which explain_again serves in full.
  std::function<Explanation(const Datapath&)> with_datapath;
  bool from_tensors = false;  ///< Other formats can be read from the same files.
};

[[nodiscard]] Question question_from(const QuestionArgs& args);

}  // namespace wavemma
