// What `explain` is asked about: one output of an instruction, a case or a GEMM.
#pragma once

#include <functional>
#include <vector>

#include "tools/cli/usage/command.h"
#include "wavemma/validation/explain/explain.h"

namespace wavemma {

/// The options that give the operands and choose the output.
[[nodiscard]] std::vector<Option> explain_input_options();

struct Question {
  Explanation explanation;
  /// Explains it again with another model or MODE. Empty for a GEMM, which explain_again serves in full.
  std::function<Explanation(const Datapath&)> with_datapath;
  bool from_tensors = false;  ///< Other formats can be read from the same files.
};

/// `output` takes the place of `--element`.
[[nodiscard]] Question question_from(const Arguments& arguments, const Explanation* output = nullptr);

}  // namespace wavemma
