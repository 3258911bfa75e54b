#include "wavemma/isa/catalog.h"

#include <algorithm>
#include <map>

#include "wavemma/isa/catalog/rows.h"

namespace wavemma {
namespace {

std::vector<Instruction> build_rows(const Target& target) {
  using enum InstructionSet;
  const InstructionSet set = target.instruction_set;
  if (set == kRdna3 || set == kRdna4) return catalog::rdna_instructions(target);
  if (set == kCdna5) return catalog::cdna5_instructions(target);
  std::vector<Instruction> rows = catalog::mfma_instructions(target);
  if (set == kCdna3 || set == kCdna4) std::ranges::move(catalog::virtual_instructions(rows), std::back_inserter(rows));
  return rows;
}

}  // namespace

std::span<const Instruction> instructions_of(const Target& target) {
  static const auto rows_by_target = [] {
    std::map<std::string_view, std::vector<Instruction>> rows;
    for (const Target& each : all_targets()) rows[each.name] = build_rows(each);
    return rows;
  }();
  return rows_by_target.at(target.name);
}

const Instruction& real_instruction_of(const Instruction& virtual_instruction) {
  const std::span<const Instruction> rows = instructions_of(*virtual_instruction.target);
  return *std::ranges::find(rows, virtual_instruction.recipe.value().real, &Instruction::mnemonic);
}

}  // namespace wavemma
