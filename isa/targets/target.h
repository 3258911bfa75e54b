// The GPUs that have matrix instructions.
#pragma once

#include <span>
#include <string_view>

#include "wavemma/isa/targets/instruction_set.h"

namespace wavemma {

struct Target {
  std::string_view name;  ///< LLVM's processor name.
  std::string_view architecture;
  const InstructionSet* instruction_set;
  int default_wave;           ///< HIP's default.
  std::string_view products;  ///< Separated by ", ".
  std::string_view aliases;   ///< Other names that mean this chip, separated by spaces.
  /// The chip that stands for its instructions: the one that captures, tables and guides describe.
  bool representative = false;
  /// Only compilers say that it has the representative's instructions, so every answer is `assumed`.
  bool undocumented = false;
  bool newer_than_llvm_22 = false;
};

[[nodiscard]] std::span<const Target> all_targets();

/// Takes `gfx942`, `gfx942:sramecc+:xnack-`, `cdna3` or `MI300X`, in any letter case. Throws Error for any other name.
[[nodiscard]] const Target& find_target(std::string_view name);

/// Whether it names a chip that is newer than the first with matrix instructions, and has none.
[[nodiscard]] bool lacks_matrix_instructions(std::string_view name);

/// Whether the target has the instructions of this processor of LLVM's, which may be a generic one.
[[nodiscard]] bool runs_code_for(const Target& target, std::string_view processor);

[[nodiscard]] const Target& representative_of(const InstructionSet* instruction_set);

}  // namespace wavemma
