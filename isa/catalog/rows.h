// What the files of this folder share. Each lists one family's instructions and fills in their rows.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "wavemma/isa/instruction.h"

namespace wavemma::catalog {

/// A mnemonic spells the shape and the types, so a row adds only what it leaves out.
struct Row {
  std::string_view mnemonic;  ///< `xx_yy` stands for the four pairs of `fp8` and `bf8`.
  std::optional<int> cycles;
  int blocks = 1;
};

/// The rows' instructions, with all that their mnemonics say.
[[nodiscard]] std::vector<Instruction> expand(std::span<const Row> rows, const Target& target, int wave);

[[nodiscard]] std::vector<Instruction> mfma_instructions(const Target& target);
[[nodiscard]] std::vector<Instruction> rdna_instructions(const Target& target);
[[nodiscard]] std::vector<Instruction> cdna5_instructions(const Target& target);
/// IREE's virtual instructions over those of `real` that they can use.
[[nodiscard]] std::vector<Instruction> virtual_instructions(std::span<const Instruction> real);

/// All of a target's rows, graded for that chip. instructions_of keeps them.
[[nodiscard]] std::vector<Instruction> build_rows(const Target& target);

/// IREE's spelling of the input types: `F16`, `F8E4M3FN_F8E5M2`.
[[nodiscard]] std::string iree_types(const Format& a, const Format& b);

inline constexpr int kAllBits = kBitA | kBitB | kBitC;
inline constexpr std::string_view kNotAssembled = "LLVM's assembler refuses it";

}  // namespace wavemma::catalog
