#include "wavemma/sim/model_choice.h"

#include <fmt/core.h>

#include <algorithm>

namespace wavemma {
namespace {

enum class Inputs { kSame, kAny };

const ServedInstruction* entry_for(const Operation& operation, const Arithmetic& model, Inputs inputs) {
  const Instruction& i = *operation.instruction;
  for (const ServedInstruction& entry : model.instructions) {
    const bool is_named = entry.mnemonic == i.mnemonic || (i.recipe && entry.mnemonic == i.recipe->real);
    if (entry.target != i.target->name || !is_named) continue;
    if (inputs == Inputs::kAny || entry.inputs.empty() || std::ranges::count(entry.inputs, inputs_name(operation)) > 0)
      return &entry;
  }
  return nullptr;
}

}  // namespace

std::string inputs_name(const Operation& operation) {
  return fmt::format("{}*{}", operation.a->name, operation.b->name);
}

Arithmetic model_for(const Operation& operation, const Arithmetic& given) {
  const Instruction& i = *operation.instruction;
  if (given.members.empty()) return i.d->is_integer() && given.name == "exact" ? find_arithmetic("integer") : given;
  for (const Inputs inputs : {Inputs::kSame, Inputs::kAny}) {
    for (const Arithmetic& member : given.members) {
      if (entry_for(operation, member, inputs) != nullptr) return member;
    }
  }
  return find_arithmetic(operation.arithmetic);
}

Evidence evidence_with(const Operation& operation, const Arithmetic& given) {
  const Instruction& i = *operation.instruction;
  const Arithmetic model = model_for(operation, given);
  Evidence evidence = operation.evidence;
  if (model.name == operation.arithmetic) {
    if (!given.members.empty() && model.instructions.empty()) {
      evidence.add_note(fmt::format("the set '{}' has no model for {} on {}, which keeps its own, '{}'", given.name,
                                    i.mnemonic, i.target->name, model.name));
    }
    return evidence;
  }
  const ServedInstruction* entry = entry_for(operation, model, Inputs::kSame);
  if (entry == nullptr || entry->cases == 0) {
    evidence.assume_arithmetic(
        fmt::format("model '{}' stands in for the instruction's own, '{}'", model.name, operation.arithmetic));
    return evidence;
  }
  // A modifier that brought a note has an effect that the cases need not have shown.
  const bool is_measured = model.measured && evidence.notes == i.evidence.notes;
  evidence.arithmetic = is_measured ? Grade::kMeasured : Grade::kAssumed;
  evidence.add_note(fmt::format("model '{}' was fitted to {} {} case(s) of {} on {}, as its file says", model.name,
                                entry->cases, model.measured ? "captured" : "recorded", entry->mnemonic,
                                entry->target));
  return evidence;
}

}  // namespace wavemma
