// The form of the catalogue. Each instruction set has a file here, with its row of traits and its instructions.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "wavemma/isa/instruction.h"

namespace wavemma::catalog {

/// A mnemonic spells the shape and the types, so a row adds only what it leaves out.
struct Row {
  std::string_view mnemonic;  ///< `xx_yy` stands for `fp8_fp8`, `fp8_bf8`, `bf8_fp8` and `bf8_bf8`.
  std::vector<int> opcodes;   ///< One, or those four's. A test compares them with LLVM's.
  std::optional<int> cycles;
  int blocks = 1;
  std::optional<int> scale_prefix;
};

struct Basis {
  Grade grade;
  std::string_view source;
};

using ModifierRules = std::vector<ModifierRule>;

/// Instructions that differ only in what their rows say. Instruction describes the fields.
struct Kind {
  std::string_view model;
  std::string_view narrow_model;
  Basis arithmetic;
  Basis layout;
  ModifierRules (*modifiers)(const Instruction&);
  ModeRules mode;
  std::vector<Doubt> doubts;
  bool takes_any_index_order = false;
  bool compilers_renumber_k = false;
  bool newer_than_llvm_22 = false;
  std::string_view note;     ///< A warning for every answer.
  std::string_view only_on;  ///< The chips that have these, separated by spaces. Empty for all of the set.
  std::vector<Row> rows;
};

/// All of a target's instructions, graded for that chip. instructions_of keeps them.
[[nodiscard]] std::vector<Instruction> build_rows(const Target& target);

/// IREE's virtual instructions over those of `real` that they can use.
[[nodiscard]] std::vector<Instruction> virtual_instructions(std::span<const Instruction> real);

/// IREE's spelling of the input types: `F16`, `F8E4M3FN_F8E5M2`.
[[nodiscard]] std::string iree_types(const Format& a, const Format& b);

inline constexpr int kAllBits = kBitA | kBitB | kBitC;

}  // namespace wavemma::catalog
