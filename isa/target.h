// The GPUs that have matrix instructions.
#pragma once

#include <span>
#include <string_view>

namespace wavemma {

/// Targets with the same matrix instructions.
enum class InstructionSet { kCdna1, kCdna2, kCdna3, kCdna4, kRdna3, kRdna4, kCdna5 };

struct Target {
  std::string_view name;  ///< LLVM's processor name.
  std::string_view architecture;
  InstructionSet instruction_set;
  int default_wave;           ///< HIP's default.
  std::string_view products;  ///< Separated by ", ".
  std::string_view aliases;   ///< Other names that mean this chip, separated by spaces.
  /// The chip that stands for its instruction set: the one that captures, tables and guides describe.
  bool representative = false;
};

[[nodiscard]] std::span<const Target> all_targets();

/// Takes `gfx942`, `gfx942:sramecc+:xnack-`, `cdna3` or `MI300X`, in any letter case. Throws Error for any other name.
[[nodiscard]] const Target& find_target(std::string_view name);

[[nodiscard]] const Target& representative_of(InstructionSet instruction_set);

}  // namespace wavemma
