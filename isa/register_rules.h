// Which registers an instruction's operands may be in.
#pragma once

#include <optional>
#include <vector>

#include "wavemma/isa/assembly.h"

namespace wavemma {

struct RegisterRules {
  int vgprs = 256;
  bool has_agprs = false;
  bool accumulates_in_vgprs = true;
  bool even_start = false;  ///< Of a run of two or more.
  bool constant_c = true;
  bool scalar_scales = false;            ///< A scale may be an SGPR or the constant 0.
  std::optional<int> longest_shifted_d;  ///< The most registers of a D that C overlaps in part, if there is a limit.
  bool reads_before_writing = false;     ///< Known to read every source before it writes D.
  bool in_place_c_is_exclusive = false;  ///< The guide lets A or B share registers with C only if D is elsewhere.
};

[[nodiscard]] RegisterRules register_rules_of(const Target& target);

/// The operands in the order that a line has them.
[[nodiscard]] std::vector<Operand> written_operands(const Instruction& instruction);

/// Throws Error with the rule that the registers break. Adds to the evidence what is not known of their overlap.
void check_register_use(AssemblyLine& line);

}  // namespace wavemma
