#include "wavemma/isa/catalog/calculator_facts.h"

#include "wavemma/support/text.h"

namespace wavemma {

const Target& find_calculator_target(std::string_view name) {
  for (const std::string_view early_cdna3 : {"gfx940", "gfx941", "aqua_vanjaram"}) {
    if (to_lower(name) == early_cdna3) return representative_of(&kCdna3);
  }
  return find_target(name);
}

std::optional<int> valu_overlap_cycles(const Instruction& instruction) {
  const std::optional<ValuDelay>& delays = instruction.set().valu_delay;
  if (!delays || !instruction.cycles) return std::nullopt;
  int delay = instruction.sparse ? delays->sparse : delays->dense;
  if (*instruction.a == kF32) delay = delays->f32;
  if (*instruction.a == kF64) delay = delays->f64;
  return std::max(*instruction.cycles - delay, 0);
}

}  // namespace wavemma
