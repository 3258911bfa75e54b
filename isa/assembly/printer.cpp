#include <fmt/format.h>

#include "wavemma/isa/assembly.h"
#include "wavemma/isa/assembly/register_rules.h"
#include "wavemma/isa/catalog/catalog.h"

namespace wavemma {
namespace {

std::vector<std::string> example_registers(const Operation& operation) {
  const RegisterRules& rules = operation.instruction->set().registers;
  RegisterRange vgprs{RegisterKind::kVgpr, 0, 0};
  RegisterRange agprs{RegisterKind::kAgpr, 0, 0};
  std::vector<std::string> names;
  for (const Operand operand : written_operands(*operation.instruction)) {
    RegisterRange& last = is_accumulator(operand) && !rules.accumulates_in_vgprs ? agprs : vgprs;
    const int count = operation.register_count(operand);
    last = {last.kind, last.end() + (rules.even_start && count > 1 ? last.end() % 2 : 0), count};
    names.push_back(to_string(last));
  }
  return names;
}

}  // namespace

Modifiers refused_by_llvm(const Operation& operation) {
  Modifiers refused;
  for (const ModifierRule& rule : operation.instruction->modifier_rules) {
    const int value = operation.modifiers[rule.modifier];
    const int legal_bits = operation.instruction->sparse ? rule.legal & ~kBitC : rule.legal;
    if (is_bit_list(rule.modifier)) {
      refused.set(rule.modifier, value & ~legal_bits);
    } else if (value > rule.accepted()) {
      refused.set(rule.modifier, value);
    }
  }
  return refused;
}

std::string assembly_text(const Operation& operation) {
  const Instruction& instruction = *operation.instruction;
  if (instruction.is_virtual()) {
    return fmt::format("{} // {} is virtual, and runs {} of these",
                       assembly_text(make_operation(real_instruction_of(instruction))), instruction.mnemonic,
                       instruction.recipe->count);
  }
  std::string text = fmt::format("{} {}", instruction.mnemonic, fmt::join(example_registers(operation), ", "));
  if (const std::string modifiers = to_string(operation.modifiers); !modifiers.empty()) text += " " + modifiers;
  if (const std::string refused = to_string(refused_by_llvm(operation)); !refused.empty()) {
    text += fmt::format(" // LLVM refuses {} here; it has to be encoded by hand", refused);
  }
  return text;
}

}  // namespace wavemma
