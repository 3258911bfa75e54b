// From the fields of the encoding to the assembler's modifiers.

#include <fmt/core.h>

#include <algorithm>

#include "wavemma/render/calculator/calculator.h"
#include "wavemma/render/calculator/notation.h"
#include "wavemma/support/error.h"

namespace wavemma::calculator {
namespace {

using enum Operand;

struct Field {
  std::string_view option;
  int value;
  std::vector<Modifier> modifiers;  ///< What the assembler calls it; an instruction has at most one of them.
};

/// The matrices in whose answers a modifier shows, and the options that ask for them.
struct Reach {
  std::vector<Operand> operands;
  std::string_view options;
};

/// Absent for a modifier that chooses formats, which any query may be given.
std::optional<Reach> reach_of(Role role) {
  switch (role) {
    case Role::kBroadcastSize:
    case Role::kBroadcastBlock:
      return Reach{{kA}, "-A"};
    case Role::kLanePattern:
      return Reach{{kB}, "-B"};
    case Role::kIndexSet:
    case Role::kIndexSetOff:
      return Reach{{kA, kIndex}, "-A, -k"};
    case Role::kAccumulatorHalf:
      return Reach{{kC, kD}, "-C, -D"};
    case Role::kScaleByteLow:
      return Reach{{kScaleA, kScaleB}, "--scale-a, --scale-b"};
    case Role::kNegate:
    case Role::kAbsolute:
    case Role::kNegateEven:
    case Role::kNegateOdd:
      return Reach{{kA, kB, kC}, "-A, -B, -C"};
    default:
      return std::nullopt;
  }
}

/// The hardware drops the high bits of some fields. The calculator refuses them.
int meaningful_limit(const Operation& operation, const ModifierRule& rule) {
  switch (rule.role) {
    case Role::kIndexSetOff:
      return 3;
    case Role::kIndexSet: {
      const Layout index = layout_of(operation, kIndex);
      const int sets = 16 * index.lanes / (index.rows() * index.cols());
      return rule.modifier == Modifier::kAbid ? sets - 1 : rule.legal;
    }
    case Role::kSigned:
    case Role::kScaleByteLow:
      return kBitA | kBitB;
    default:
      return rule.legal;
  }
}

const ModifierRule& rule_of(const Instruction& instruction, const Field& field) {
  for (const Modifier modifier : field.modifiers) {
    if (const ModifierRule* rule = effective_rule(instruction, modifier)) return *rule;
  }
  throw Error(fmt::format("{} on {} does not support {}; leave it out, or give 0", instruction.mnemonic,
                          instruction.target->name, field.option));
}

void check_value(const Operation& operation, const ModifierRule& rule, const Field& field) {
  const bool only_c = rule.role == Role::kAccumulatorHalf || (is_bit_list(rule.modifier) && rule.legal == kBitC);
  const int limit = meaningful_limit(operation, rule);
  if (only_c ? field.value == kBitC : field.value > 0 && field.value <= limit) return;
  const std::string range = only_c ? "0 or 4" : limit == 0 ? "only 0" : fmt::format("0 to {}", limit);
  throw Error(
      fmt::format("{} takes {} on {}, not {}", field.option, range, operation.instruction->mnemonic, field.value));
}

void check_reach(const ModifierRule& rule, const Field& field, std::optional<Subject> subject) {
  const std::optional<Reach> reach = reach_of(rule.role);
  if (!reach || (subject && (subject->with_sum || std::ranges::count(reach->operands, subject->operand) != 0))) return;
  throw Error(fmt::format("{} does not bear on this query; it is for {} or -D -o", field.option, reach->options));
}

}  // namespace

Operation with_fields(const Operation& operation, const Fields& fields, std::optional<Subject> subject) {
  using enum Modifier;
  const std::vector<Field> all{
      {"--cbsz", fields.cbsz, {kCbsz}},       {"--abid", fields.abid, {kAbid}},
      {"--blgp", fields.blgp, {kBlgp, kNeg}}, {"--opsel", fields.opsel, {kOpSel, kIndexKey}},
      {"--neg", fields.neg, {kNegLo}},        {"--neg_hi", fields.neg_hi, {kNegHi}},
  };
  Modifiers modifiers = operation.modifiers;
  for (const Field& field : all) {
    if (field.value == 0) continue;
    const ModifierRule& rule = rule_of(*operation.instruction, field);
    check_value(operation, rule, field);
    check_reach(rule, field, subject);
    if (modifiers.has(rule.modifier) && modifiers[rule.modifier] != field.value) {
      throw Error(fmt::format("{} {} contradicts {}", field.option, field.value,
                              to_string(rule.modifier, modifiers[rule.modifier])));
    }
    modifiers.set(rule.modifier, field.value);
  }
  Operation changed = make_operation(*operation.instruction, modifiers, operation.mode, operation.encoding);
  // The calculator takes only what the guides define.
  if (fields.abid != 0 && changed.uses_undefined_values())
    throw Error(fmt::format("--abid must be below 2^cbsz, not {}", fields.abid));
  return changed;
}

}  // namespace wavemma::calculator
