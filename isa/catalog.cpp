#include "wavemma/isa/catalog.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "wavemma/isa/catalog/rows.h"

namespace wavemma {
namespace {

std::vector<Instruction> real_rows(const Target& target) {
  using enum InstructionSet;
  switch (target.instruction_set) {
    case kCdna1:
    case kCdna2:
    case kCdna3:
    case kCdna4:
      return catalog::mfma_instructions(target);
    case kRdna3:
    case kRdna4:
      return catalog::rdna_instructions(target);
    case kCdna5:
      return catalog::cdna5_instructions(target);
  }
  return {};
}

/// Captures are of an instruction set's representative. On any other chip, what they show is only `published`.
void grade_as_sibling(Instruction& instruction) {
  if (instruction.target->representative) return;
  const std::string where = fmt::format("measured on {}", representative_of(instruction.target->instruction_set).name);
  const auto lower = [&](Grade& grade, std::string& source) {
    if (grade != Grade::kMeasured) return;
    grade = Grade::kPublished;
    source = fmt::format("{}: {}", where, source);
    instruction.evidence.add_note(fmt::format("{}, not on {}", where, instruction.target->name));
  };
  lower(instruction.evidence.layout, instruction.layout_source);
  lower(instruction.evidence.arithmetic, instruction.arithmetic_source);
}

}  // namespace

std::vector<Instruction> catalog::build_rows(const Target& target) {
  std::vector<Instruction> rows = real_rows(target);
  for (Instruction& row : rows) grade_as_sibling(row);
  if (target.instruction_set == InstructionSet::kCdna3 || target.instruction_set == InstructionSet::kCdna4)
    std::ranges::move(virtual_instructions(rows), std::back_inserter(rows));
  return rows;
}

std::span<const Instruction> instructions_of(const Target& target) {
  static const auto rows_by_target = [] {
    std::map<std::string_view, std::vector<Instruction>> rows;
    for (const Target& each : all_targets()) rows[each.name] = catalog::build_rows(each);
    return rows;
  }();
  return rows_by_target.at(target.name);
}

const Instruction& real_instruction_of(const Instruction& virtual_instruction) {
  const std::span<const Instruction> rows = instructions_of(*virtual_instruction.target);
  return *std::ranges::find(rows, virtual_instruction.recipe.value().real, &Instruction::mnemonic);
}

}  // namespace wavemma
