// Picking rows out of the catalogue.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "wavemma/isa/instruction.h"

namespace wavemma {

/// A row must meet every condition that is present. Letter case does not matter.
struct InstructionFilter {
  /// If absent, the target that stands for each instruction set.
  std::optional<std::string> target;
  std::optional<int> wave;
  /// A format that A or B can have, or `iu8`, `iu4` or `f8f6f4`. `fp8` and `bf8` mean the target's own, FNUZ or OCP.
  std::optional<std::string> type;
  /// `MxN` or `MxNxK`.
  std::optional<std::string> shape;
  /// `dense`, `sparse`, `scaled` or `virtual`, as kind_of gives them; or `mfma`, `smfmac`, `wmma` or `swmmac`.
  std::optional<std::string> kind;
};

/// In catalogue order. Throws Error for a condition that is not of the form above.
[[nodiscard]] std::vector<const Instruction*> find_instructions(const InstructionFilter& filter);

}  // namespace wavemma
