#include "wavemma/io/catalog_json.h"

#include <ranges>

#include "wavemma/io/arithmetic_file.h"
#include "wavemma/isa/assembly.h"
#include "wavemma/isa/builtin_call.h"
#include "wavemma/isa/lookup/names.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

Json operands_json(const Operation& op) {
  Json operands = Json::object();
  for (const Operand operand : kAllOperands) {
    if (!op.instruction->has(operand)) continue;
    const Json formats = Json::array_of(std::views::transform(formats_of(*op.instruction, operand), &Format::name));
    operands.set(name_of(operand), Json::object({{"format", op.format(operand).name},
                                                 {"formats", formats},
                                                 {"registers", op.register_count(operand)}}));
  }
  return operands;
}

Json spelling_json(const Spelling& spelling) {
  return Json::object({{"kind", name_of(spelling.kind)}, {"name", spelling.text}, {"modifiers", spelling.modifiers}});
}

Json legal_modifiers_json(const Instruction& instruction) {
  Json rules = Json::array();
  for (const ModifierRule& rule : instruction.modifier_rules) {
    if (rule.accepted() == 0) continue;
    rules.push(Json::object(
        {{"name", name_of(rule.modifier)}, {"values", legal_values(rule)}, {"meaning", meaning_of(rule)}}));
  }
  return rules;
}

}  // namespace

Json target_json(const Target& target) {
  Json products = Json::array();
  for (const std::string_view product : split(target.products, ',')) {
    if (!product.empty()) products.push(trim(product));
  }
  return Json::object({{"target", target.name},
                       {"architecture", target.architecture},
                       {"instructions_of", representative_of(target.instruction_set).name},
                       {"default_wave", target.default_wave},
                       {"products", products},
                       {"aliases", Json::array_of(split_words(target.aliases))}});
}

Json model_json(const Arithmetic& model) {
  return Json::object({{"name", model.name}, {"summary", model.summary}, {"definition", arithmetic_json(model)}});
}

Json naming_json(const Operation& operation) {
  const Instruction& i = *operation.instruction;
  return Json::object({{"target", i.target->name},
                       {"instruction", i.mnemonic},
                       {"wave", i.wave},
                       {"modifiers", to_string(operation.modifiers)}});
}

Json summary_json(const Operation& operation) {
  const Instruction& i = *operation.instruction;
  return Json::object({{"target", i.target->name},
                       {"instruction", i.mnemonic},
                       {"wave", i.wave},
                       {"m", i.m},
                       {"n", i.n},
                       {"k", i.k},
                       {"blocks", i.blocks},
                       {"kind", kind_of(i)},
                       {"a", type_name(i, Operand::kA)},
                       {"b", type_name(i, Operand::kB)},
                       {"c", type_name(i, Operand::kC)},
                       {"d", type_name(i, Operand::kD)},
                       {"scale_block", i.scaled() ? Json(i.scale_block) : Json()},
                       {"operands", operands_json(operation)},
                       {"cycles", operation.cycles()},
                       {"evidence", grades_json(operation.evidence)},
                       {"notes", Json::array_of(operation.evidence.notes)}});
}

Json details_json(const Operation& operation) {
  const Instruction& i = *operation.instruction;
  return summary_json(operation)
      .set("sources", Json::object({{"layout", i.layout_source}, {"arithmetic", i.arithmetic_source}}))
      .set("model", model_json(find_arithmetic(operation.arithmetic)))
      .set("made_of", i.recipe ? Json::object({{"instruction", i.recipe->real}, {"count", i.recipe->count}}) : Json())
      .set("names", Json::array_of(std::views::transform(spellings_of(i), spelling_json)))
      .set("modifiers", to_string(operation.modifiers))
      .set("legal_modifiers", legal_modifiers_json(i))
      .set("mode", Json::object({{"fp16_ovfl", meaning_of(i.mode_rules.fp16_ovfl)},
                                 {"fp_round", meaning_of(i.mode_rules.fp_round)},
                                 {"fp_denorm", meaning_of(i.mode_rules.fp_denorm)}}))
      .set("assembly", assembly_text(operation))
      .set("builtin_call", builtin_call(operation));
}

}  // namespace wavemma
