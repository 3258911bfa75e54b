#include "wavemma/isa/catalog/catalog.h"

#include <algorithm>
#include <mutex>

#include "wavemma/isa/catalog/rows.h"

namespace wavemma {

std::span<const Instruction> instructions_of(const Target& target) {
  struct Lazy {
    std::once_flag built;
    std::vector<Instruction> rows;
  };
  static std::vector<Lazy> tables(all_targets().size());
  const auto own = std::ranges::find(all_targets(), target.name, &Target::name);
  Lazy& table = tables.at(own - all_targets().begin());
  std::call_once(table.built, [&] { table.rows = catalog::build_rows(*own); });
  return table.rows;
}

bool stands_for_its_set(const Instruction& instruction) {
  if (instruction.target->representative) return true;
  const Target& representative = representative_of(instruction.target->instruction_set);
  return std::ranges::count(instructions_of(representative), instruction.mnemonic, &Instruction::mnemonic) == 0;
}

const Instruction& real_instruction_of(const Instruction& virtual_instruction) {
  const std::span<const Instruction> rows = instructions_of(*virtual_instruction.target);
  return *std::ranges::find(rows, virtual_instruction.recipe.value().real, &Instruction::mnemonic);
}

}  // namespace wavemma
