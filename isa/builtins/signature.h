// The parameters of an instruction's builtin and intrinsic, which LLVM 22 gives in the same order.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "wavemma/isa/instruction.h"

namespace wavemma {

/// Adjacent bits of a modifier.
struct ModifierBits {
  Modifier modifier;
  int mask = 0;
};

/// An operand, or else a constant that sets modifiers.
struct Parameter {
  std::string name;
  std::optional<Operand> operand;
  std::vector<ModifierBits> bits;  ///< Where a constant's bits go, its lowest first.
  bool is_flag = false;
  bool in_builtin = true;
};

/// For a real instruction. gfx950's unscaled f8f6f4 forms have the parameters of the scaled ones, scales included.
[[nodiscard]] std::vector<Parameter> signature_of(const Instruction& instruction);

/// The constant that expresses the parameter's share of the modifiers. That share is cleared.
[[nodiscard]] int take_constant(const Parameter& parameter, Modifiers& modifiers);

/// The reverse: adds what the constant expresses. False if it has more bits than the parameter.
[[nodiscard]] bool put_constant(const Parameter& parameter, unsigned long long constant, Modifiers& modifiers);

}  // namespace wavemma
