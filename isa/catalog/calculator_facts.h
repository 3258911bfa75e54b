// What AMD's matrix instruction calculator knows of the targets, beyond the catalogue.
#pragma once

#include <optional>
#include <string_view>

#include "wavemma/isa/instruction.h"

namespace wavemma {

/// find_target, and the calculator's names for chips that LLVM has dropped, such as `gfx940`.
[[nodiscard]] const Target& find_calculator_target(std::string_view name);

/// Whether it has the encoding VOP3P-MAI, as MFMA and SMFMAC do. The calculator speaks of blocks on these alone.
[[nodiscard]] inline bool is_mai(const Instruction& instruction) {
  return instruction.set().compilers.builtins == BuiltinFamily::kMfma;
}

/// For how many of the instruction's cycles other vector work can run beside it. Absent where no source says.
[[nodiscard]] std::optional<int> valu_overlap_cycles(const Instruction& instruction);

}  // namespace wavemma
