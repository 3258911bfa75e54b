// What assemblers and compilers call an instruction, and finding it by any of those names.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "wavemma/isa/instruction.h"

namespace wavemma {

struct Spelling {
  enum class Kind { kAlias, kBuiltin, kIntrinsic, kRocdl, kIree };

  Kind kind;
  std::string text;
  /// Modifiers that the name implies: IREE's `WMMAR4_I32_16x16x16_I8` is the `iu8` instruction with both operands
  /// signed.
  std::string modifiers;
};

/// `alias`, `builtin`, `intrinsic`, `rocdl` or `iree`.
[[nodiscard]] std::string_view name_of(Spelling::Kind kind);

/// Every name but the mnemonic, as of LLVM 22. Intrinsics come without their type suffixes.
[[nodiscard]] std::vector<Spelling> spellings_of(const Instruction& instruction);

struct NamedInstruction {
  const Instruction* instruction = nullptr;
  Modifiers implied;
};

/// Finds an instruction by its mnemonic (with or without `v_`) or any other spelling, in any letter case. Without a
/// wave size, that of the builtin's name or else the target's default is taken. With an empty target name, the
/// instruction must belong to one instruction set only. An Error names the nearest valid names, or the targets that
/// have the instruction.
[[nodiscard]] NamedInstruction find_instruction(std::string_view target, std::string_view name,
                                                std::optional<int> wave = std::nullopt);

}  // namespace wavemma
