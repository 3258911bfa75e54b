#include "wavemma/isa/legality.h"

#include <fmt/format.h>

#include "wavemma/support/error.h"

namespace wavemma {
namespace {

[[noreturn]] void refuse(const Instruction& i, std::string_view what, std::string_view rule, std::string_view allowed) {
  throw Error(fmt::format("{} on {} cannot take {}: {}. Allowed: {}", i.mnemonic, i.target->name, what, rule, allowed));
}

std::string all_legal_values(const Instruction& instruction) {
  std::vector<std::string> values;
  for (const ModifierRule& rule : instruction.modifier_rules) {
    if (rule.accepted() != 0) values.push_back(legal_values(rule));
  }
  return values.empty() ? "no modifiers" : fmt::format("{}", fmt::join(values, " "));
}

bool within(Modifier modifier, int value, int limit) {
  return value >= 0 && (is_bit_list(modifier) ? (value & ~limit) == 0 : value <= limit);
}

void check_scale_format(const Instruction& i, char operand, const Format& data, const Format& scale) {
  if (scale == kE8m0 || data == kE2m1) return;
  refuse(i, fmt::format("{} scales for {} data in {}", scale.name, data.name, operand),
         "E5M3 and E4M3 scales need fp4 data", "E8M0 scales with any data; E5M3 or E4M3 scales with fp4");
}

}  // namespace

void check_modifiers(const Instruction& instruction, const Modifiers& modifiers, Encoding encoding) {
  for (int number = 0; number < kModifierCount; ++number) {
    const auto modifier = static_cast<Modifier>(number);
    if (!modifiers.has(modifier)) continue;
    const int value = modifiers[modifier];
    const ModifierRule* rule = instruction.rule_for(modifier);
    if (rule == nullptr) {
      const bool fixed_format = modifier == Modifier::kMatrixAFmt || modifier == Modifier::kMatrixBFmt;
      refuse(instruction, to_string(modifier, value),
             fixed_format ? fmt::format("it takes {} data only", instruction.a == &kE2m1 ? "fp4" : instruction.a_type)
                          : "it has no such modifier",
             all_legal_values(instruction));
    }
    if (within(modifier, value, rule->accepted()) ||
        (encoding == Encoding::kByHand && within(modifier, value, rule->by_hand)))
      continue;
    refuse(instruction, to_string(modifier, value), rule->limit, all_legal_values(instruction));
  }
}

void check_mode(const Instruction& instruction, const Mode& mode) {
  const auto check = [&](ModeEffect effect, const Mode& one_field) {
    if (effect != ModeEffect::kUnknown || one_field == Mode{}) return;
    refuse(instruction, "MODE " + to_string(one_field), "its effect is unknown",
           "a HIP kernel's default for that field");
  };
  check(instruction.mode_rules.fp16_ovfl, {.fp16_ovfl = mode.fp16_ovfl});
  check(instruction.mode_rules.fp_round, {.fp_round = mode.fp_round});
  check(instruction.mode_rules.fp_denorm, {.fp_denorm = mode.fp_denorm});
  if (instruction.mode_rules.fp_denorm == ModeEffect::kFlushes && mode.f32_denorm() != 0 && mode.f32_denorm() != 3) {
    refuse(instruction, "MODE " + to_string(Mode{.fp_denorm = mode.fp_denorm}), "its effect is unknown",
           "0 (flush) or 3 (keep) in bits 1:0, as in fp_denorm:12 and fp_denorm:15");
  }
}

void check_combination(const Operation& operation) {
  const Instruction& i = *operation.instruction;
  const ModifierRule* const block = i.rule_for(Role::kBroadcastBlock);
  const int cbsz = operation.modifiers[Modifier::kCbsz];
  if (block != nullptr && block->undefined == 0 && operation.modifiers[block->modifier] >= 1 << cbsz) {
    refuse(i, fmt::format("cbsz:{} abid:{}", cbsz, operation.modifiers[block->modifier]), "abid must be below 2^cbsz",
           fmt::format("abid:0..{} with this cbsz", (1 << cbsz) - 1));
  }
  if (!i.scaled()) return;
  check_scale_format(i, 'A', *operation.a, *operation.scale_a);
  check_scale_format(i, 'B', *operation.b, *operation.scale_b);
  if (*operation.a == kE2m1 && *operation.b == kE2m1 && *operation.scale_a != *operation.scale_b) {
    refuse(i, fmt::format("{} scales for A with {} scales for B", operation.scale_a->name, operation.scale_b->name),
           "fp4 times fp4 needs equal scale formats", "E8M0, E5M3 or E4M3 on both sides");
  }
}

}  // namespace wavemma
