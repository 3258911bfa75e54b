// A line of LLVM's disassembly, taken apart. The assembler's syntax is the same for every encoding, names each
// modifier, and is documented, while the order of an MCInst's operands is private to LLVM.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "wavemma/sim/launch/program/op.h"

namespace wavemma::engine {

/// It points into the text.
class Statement {
 public:
  explicit Statement(std::string_view text);

  /// Without the suffix that names an encoding, such as `_e64` or `_dpp`.
  std::string_view mnemonic;
  std::vector<Arg> operands;
  /// What follows the operands.
  std::string_view modifier_text;

  // These mark the modifier as understood.
  [[nodiscard]] std::optional<std::string_view> text_of(std::string_view modifier);
  [[nodiscard]] bool has(std::string_view modifier) { return text_of(modifier).has_value(); }
  [[nodiscard]] std::int64_t number(std::string_view modifier, std::int64_t otherwise = 0);
  /// A list such as `[1,0,3,2]`, packed with `width` bits an item, the first lowest.
  [[nodiscard]] Word list(std::string_view modifier, int width = 1, Word otherwise = 0);
  void ignore_modifiers();

  /// The first modifier that nothing has asked for.
  [[nodiscard]] std::optional<std::string_view> unused_modifier() const;

 private:
  struct Modifier {
    std::string_view name;
    std::string_view value;
    bool used = false;
  };

  std::vector<Modifier> modifiers_;
};

/// The operand as an ALU of this type reads it: a constant has its final bits.
[[nodiscard]] Arg typed(Arg arg, Type type);

}  // namespace wavemma::engine
