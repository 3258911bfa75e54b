#include "wavemma/isa/calculator_facts.h"

#include "wavemma/isa/text.h"

namespace wavemma {

const Target& find_calculator_target(std::string_view name) {
  for (const std::string_view early_cdna3 : {"gfx940", "gfx941", "aqua_vanjaram"}) {
    if (to_lower(name) == early_cdna3) return representative_of(InstructionSet::kCdna3);
  }
  return find_target(name);
}

std::optional<int> valu_overlap_cycles(const Instruction& instruction) {
  const Format& input = *instruction.a;
  switch (instruction.target->instruction_set) {
    case InstructionSet::kCdna1:
      return *instruction.cycles - 8;
    case InstructionSet::kCdna2:
      return input == kF64 ? 0 : *instruction.cycles - 4;
    case InstructionSet::kCdna3:
      return input == kF64 || input == kF32 ? 0 : *instruction.cycles - (instruction.sparse ? 8 : 4);
    case InstructionSet::kRdna3:
    case InstructionSet::kRdna4:
      return 0;
    default:
      return std::nullopt;
  }
}

}  // namespace wavemma
