#include "wavemma/render/explorer/data.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <string>
#include <unordered_map>
#include <vector>

#include "wavemma/io/catalog_json.h"
#include "wavemma/isa/assembly.h"
#include "wavemma/isa/builtin_call.h"
#include "wavemma/isa/catalog/catalog.h"
#include "wavemma/layouts/formulas.h"
#include "wavemma/sim/rounding_steps.h"
#include "wavemma/support/error.h"

namespace wavemma {
namespace {

/// Holds each distinct value once. Thousands of variants share a few hundred layouts, which keeps the page small.
class Pool {
 public:
  /// The value's position in values().
  int add(const Json& value) {
    const auto [entry, is_new] = positions_.try_emplace(value.text(), static_cast<int>(positions_.size()));
    if (is_new) values_.push(value);
    return entry->second;
  }
  /// The same for a value that is slow to make, and that `key` decides.
  int add_once(const std::string& key, const auto& make) {
    if (!made_.contains(key)) made_[key] = add(make());
    return made_[key];
  }
  [[nodiscard]] const Json& values() const { return values_; }

 private:
  std::unordered_map<std::string, int> positions_;
  std::unordered_map<std::string, int> made_;
  Json values_ = Json::array();
};

/// The bits of a modifier's value that move elements or choose a format.
int offered_bits(const ModifierRule& rule) {
  switch (rule.role) {
    case Role::kIgnored:
    case Role::kNegate:
    case Role::kAbsolute:
    case Role::kNegateEven:
    case Role::kNegateOdd:
    case Role::kSaturate:
      return 0;
    case Role::kAccumulatorHalf:
      return kBitC;
    case Role::kScaleByteLow:
    case Role::kScaleByteHigh:
    case Role::kSigned:
      return kBitA | kBitB;
    default:
      return ~0;
  }
}

struct Choice {
  const ModifierRule* rule;
  std::vector<int> values;
};

std::vector<Choice> choices_of(const Instruction& instruction) {
  std::vector<Choice> choices;
  for (const ModifierRule& rule : instruction.modifier_rules) {
    Choice choice{.rule = &rule};
    for (int value = 0; value <= rule.legal; ++value) {
      if ((value & ~offered_bits(rule)) == 0) choice.values.push_back(value);
    }
    if (choice.values.size() > 1) choices.push_back(choice);
  }
  return choices;
}

/// Every legal combination, starting with no modifiers.
std::vector<Operation> variants_of(const Instruction& instruction, const std::vector<Choice>& choices) {
  std::vector<Modifiers> combinations(1);
  for (const Choice& choice : choices) {
    std::vector<Modifiers> longer;
    for (Modifiers modifiers : combinations) {
      for (const int value : choice.values) {
        modifiers.set(choice.rule->modifier, value);
        longer.push_back(modifiers);
      }
    }
    combinations = longer;
  }
  std::vector<Operation> variants;
  for (const Modifiers& modifiers : combinations) {
    try {
      Operation variant = make_operation(instruction, modifiers);
      if (!variant.uses_undefined_values()) variants.push_back(std::move(variant));
    } catch (const Error&) {
      continue;  // The values are legal, but not together.
    }
  }
  return variants;
}

/// What a menu shows for a value.
std::string label_of(const Instruction& i, const ModifierRule& rule, int value) {
  if (is_bit_list(rule.modifier)) return to_string(rule.modifier, value).substr(name_of(rule.modifier).size() + 1);
  const bool of_data = rule.role == Role::kFormatA || rule.role == Role::kFormatB;
  const bool of_scale = rule.role == Role::kScaleFormatA || rule.role == Role::kScaleFormatB;
  if (!of_data && !of_scale) return std::to_string(value);
  return fmt::format("{} ({})", value, formats_of(i, of_data ? Operand::kA : Operand::kScaleA).at(value)->name);
}

Json choices_json(const Instruction& i, const std::vector<Choice>& choices) {
  Json all = Json::array();
  for (const auto& [rule, values] : choices) {
    Json options = Json::array();
    for (const int value : values) {
      options.push(Json::object(
          {{"value", value}, {"text", to_string(rule->modifier, value)}, {"label", label_of(i, *rule, value)}}));
    }
    all.push(Json::object({{"name", name_of(rule->modifier)}, {"meaning", meaning_of(*rule)}, {"options", options}}));
  }
  return all;
}

Json position_json(Position position) { return Json::array({position.lane, position.item}); }

Json bases_json(const std::vector<Position>& bases) {
  return Json::array_of(std::views::transform(bases, position_json));
}

Json bases_json(const Layout& layout) {
  return Json::object({{"lanes", layout.lanes},
                       {"registers", layout.registers},
                       {"width", layout.width},
                       {"block", bases_json(layout.block_bases)},
                       {"row", bases_json(layout.row_bases)},
                       {"col", bases_json(layout.col_bases)},
                       {"copy", bases_json(layout.copy_bases)},
                       {"offset", position_json(layout.offset)},
                       {"required", layout.required_item_bits}});
}

Json formulas_json(const Layout& layout, const IndexNames& names) {
  return Json::array({Json::array_of(to_lines(position_formulas(layout, names))),
                      Json::array_of(to_lines(element_formulas(layout, names)))});
}

/// The operand's position in the pool.
int add_operand(const Operation& op, Operand operand, Pool& pool) {
  const Layout layout = layout_of(op, operand);
  const IndexNames names = index_names(*op.instruction, operand);
  const Json json = Json::object({{"name", name_of(operand)},
                                  {"format", op.format(operand).name},
                                  {"axes", Json::array({names.row, names.col})},
                                  {"layout", pool.add(bases_json(layout))}});
  return pool.add_once(json.text(), [&] { return Json(json).set("formulas", pool.add(formulas_json(layout, names))); });
}

Json operands_json(const Operation& op, Pool& pool) {
  Json operands = Json::array();
  for (const Operand operand : kAllOperands) {
    if (op.instruction->has(operand)) operands.push(add_operand(op, operand, pool));
  }
  return operands;
}

Json steps_json(const Operation& op) {
  Json steps = Json::array();
  for (const RoundingStep& step : rounding_steps(op)) {
    Json products = Json::array();
    for (const ProductSource& p : step.products) products.push(Json::array({p.a_col, p.b_row, p.b_choices, p.k_block}));
    steps.push(Json::object({{"chain", step.chain}, {"products", products}}));
  }
  return steps;
}

/// Code in two pieces: the one before `cut` belongs to the instruction, and the rest to its modifiers.
Json pieces_json(std::string_view code, std::size_t cut, Pool& pool) {
  cut = std::min(cut, code.size());
  return Json::array({pool.add(code.substr(0, cut)), pool.add(code.substr(cut))});
}

Json variant_json(const Operation& op, const std::vector<Choice>& choices, Pool& pool) {
  Json values = Json::array();
  for (const Choice& choice : choices) values.push(op.modifiers[choice.rule->modifier]);
  const std::string model(op.arithmetic);
  const std::string steps_key =
      fmt::format("steps {} {} {}", op.instruction->target->name, op.instruction->mnemonic, model);
  const Json facts =
      grades_json(op.evidence)
          .set("notes", Json::array_of(op.evidence.notes))
          .set("cycles", op.cycles())
          .set("model", pool.add_once("model " + model, [&] { return model_json(find_arithmetic(model)); }))
          .set("steps", pool.add_once(steps_key, [&] { return steps_json(op); }));
  const std::string call = builtin_call(op);
  const std::string assembly = assembly_text(op);
  return Json::array({pool.add(values), pool.add(operands_json(op, pool)), pool.add(facts),
                      pieces_json(call, call.rfind('('), pool),
                      pieces_json(assembly, assembly.rfind(to_string(op.modifiers)), pool)});
}

Json instruction_json(const Instruction& i, Pool& pool) {
  const std::vector<Choice> choices = choices_of(i);
  Json variants = Json::array();
  for (const Operation& op : variants_of(i, choices)) variants.push(variant_json(op, choices, pool));
  return Json::object({{"name", i.mnemonic},
                       {"wave", i.wave},
                       {"kind", kind_of(i)},
                       {"m", i.m},
                       {"n", i.n},
                       {"k", i.k},
                       {"blocks", i.blocks},
                       {"inputs", i.a_type + " " + i.b_type},
                       {"output", i.d->name},
                       {"sources", pool.add(Json::array({i.layout_source, i.arithmetic_source}))},
                       {"choices", pool.add(choices_json(i, choices))},
                       {"variants", pool.add(variants)}});
}

}  // namespace

Json explorer_data() {
  Pool pool;
  Json targets = Json::array();
  for (const Target& target : all_targets()) {
    Json instructions = Json::array();
    for (const Instruction& i : instructions_of(target)) instructions.push(pool.add(instruction_json(i, pool)));
    targets.push(target_json(target).set("instructions", instructions));
  }
  return Json::object({{"targets", targets}, {"pool", pool.values()}});
}

Modifiers explorer_modifiers(const Operation& operation) {
  Modifiers offered;
  for (const ModifierRule& rule : operation.instruction->modifier_rules) {
    offered.set(rule.modifier, operation.modifiers[rule.modifier] & offered_bits(rule));
  }
  return offered;
}

}  // namespace wavemma
