// An instruction as a line of assembly, both ways.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "wavemma/isa/assembly/register_range.h"
#include "wavemma/isa/operation.h"

namespace wavemma {

/// Registers, a constant, or neither for an operand that the instruction lacks.
struct AssemblyOperand {
  std::optional<RegisterRange> registers;
  std::optional<Code> constant;  ///< The code of every element, in the operand's format.

  friend bool operator==(const AssemblyOperand&, const AssemblyOperand&) = default;
};

/// A sparse instruction's C is its D.
struct AssemblyOperands {
  std::array<AssemblyOperand, kAllOperands.size()> all;

  [[nodiscard]] const AssemblyOperand& operator[](Operand o) const { return all[static_cast<std::size_t>(o)]; }
  [[nodiscard]] AssemblyOperand& operator[](Operand o) { return all[static_cast<std::size_t>(o)]; }

  friend bool operator==(const AssemblyOperands&, const AssemblyOperands&) = default;
};

struct AssemblyLine {
  Operation operation;  ///< Its grades are lowered if the registers overlap with an unknown effect.
  AssemblyOperands operands;
};

/// A line that LLVM 22 assembles, with registers counted up from 0. For a virtual instruction it is the real one that
/// it is made of. A comment at the end says so, and names any modifier that LLVM refuses.
[[nodiscard]] std::string assembly_text(const Operation& operation);

/// The modifier bits that only a hand-made encoding can set.
[[nodiscard]] Modifiers refused_by_llvm(const Operation& operation);

struct AssemblyOptions {
  std::optional<int> wave;  ///< If absent, the size of D tells it.
  Mode mode;
};

/// Reads one instruction as llvm-mc, llvm-objdump, rocgdb or a compiler prints it; addresses, labels, encodings and
/// comments are skipped. `v[4:7] /*v[260:263]*/`, LLVM's way to write a high VGPR, means the registers in the comment.
/// The target may be empty, as for find_instruction. Throws Error with the rule that the line breaks.
[[nodiscard]] AssemblyLine parse_assembly(std::string_view target, std::string_view line,
                                          const AssemblyOptions& options = {});

}  // namespace wavemma
