#include "wavemma/isa/instruction.h"

#include <fmt/format.h>

#include "wavemma/support/error.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

constexpr std::array<std::string_view, kGemmOperands.size()> kOperandNames{"a",     "b",       "c",       "d",
                                                                           "index", "scale_a", "scale_b", "zero_b"};

std::vector<const Format*> input_formats(const Instruction& instruction, const Format* plain) {
  if (instruction.rule_for(Role::kFormatA) != nullptr) return {&kE4m3Fn, &kE5m2, &kE2m3, &kE3m2, &kE2m1};
  if (instruction.rule_for(Role::kSigned) != nullptr) return {plain, *plain == kU8 ? &kI8 : &kI4};
  return {plain};
}

std::string sign_meaning(int legal, std::string_view parity, std::string_view effect_on_c) {
  std::string inputs = fmt::format("a, b: negate that factor of the {} products", parity);
  if ((legal & kBitC) == 0) return inputs;
  return (legal & kBitA) == 0 ? fmt::format("c: {}", effect_on_c) : fmt::format("{}; c: {}", inputs, effect_on_c);
}

}  // namespace

std::string_view name_of(Operand operand) { return kOperandNames[static_cast<std::size_t>(operand)]; }

Operand find_operand(std::string_view name, std::span<const Operand> among) {
  const auto found =
      std::ranges::find(among, replace_all(to_lower(name), "-", "_"), [](Operand each) { return name_of(each); });
  if (found != among.end()) return *found;
  std::vector<std::string_view> names;
  for (const Operand operand : among) names.push_back(name_of(operand));
  throw Error(fmt::format("unknown operand '{}'; the operands are {}", name, fmt::join(names, ", ")));
}

bool Instruction::has(Operand operand) const {
  if (operand == Operand::kIndex) return sparse;
  return is_scale(operand) ? scaled() : operand != Operand::kZeroB;
}

const ModifierRule* Instruction::rule_for(Modifier modifier) const {
  const auto rule = std::ranges::find(modifier_rules, modifier, &ModifierRule::modifier);
  return rule == modifier_rules.end() ? nullptr : &*rule;
}

const ModifierRule* Instruction::rule_for(Role role) const {
  const auto rule = std::ranges::find(modifier_rules, role, &ModifierRule::role);
  return rule == modifier_rules.end() ? nullptr : &*rule;
}

std::string_view kind_of(const Instruction& instruction) {
  if (instruction.is_virtual()) return "virtual";
  if (instruction.sparse) return "sparse";
  return instruction.scaled() ? "scaled" : "dense";
}

std::vector<const Format*> formats_of(const Instruction& instruction, Operand operand) {
  if (!instruction.has(operand)) return {};
  switch (operand) {
    case Operand::kA:
      return input_formats(instruction, instruction.a);
    case Operand::kB:
      return input_formats(instruction, instruction.b);
    case Operand::kC:
      return {instruction.c};
    case Operand::kD:
      return {instruction.d};
    case Operand::kIndex:
      return {&kU2};
    default:
      if (instruction.rule_for(Role::kScaleFormatA) != nullptr) return {&kE8m0, &kE5m3, &kE4m3Fn};
      return {&kE8m0};
  }
}

std::string_view type_name(const Instruction& instruction, Operand operand) {
  const std::vector<const Format*> formats = formats_of(instruction, operand);
  if (formats.size() > 1 && operand == Operand::kA) return instruction.a_type;
  if (formats.size() > 1 && operand == Operand::kB) return instruction.b_type;
  return formats.empty() ? "" : formats.front()->name;
}

std::string legal_values(const ModifierRule& rule) {
  if (is_bit_list(rule.modifier)) {
    const auto bit = [&](int mask, char letter) { return (rule.legal & mask) != 0 ? letter : '0'; };
    return fmt::format("{}:[{},{},{}]", name_of(rule.modifier), bit(kBitA, 'a'), bit(kBitB, 'b'), bit(kBitC, 'c'));
  }
  const bool is_flag = to_string(rule.modifier, 1) == name_of(rule.modifier);
  if (is_flag) return fmt::format("{}{}", rule.legal == 0 ? "no " : "", name_of(rule.modifier));
  return fmt::format(rule.accepted() == 0 ? fmt::runtime("{}:0") : fmt::runtime("{}:0..{}"), name_of(rule.modifier),
                     rule.accepted());
}

std::string meaning_of(const ModifierRule& rule) {
  switch (rule.role) {
    case Role::kIgnored:
      return "no effect on the result";
    case Role::kBroadcastSize:
      if (rule.undefined <= rule.legal) return "groups of 2^cbsz blocks share one block's A";
      return "each 2^cbsz groups of M lanes share one's A; past 64 lanes, all read lanes 0-15";
    case Role::kBroadcastBlock:
      return fmt::format("which block of each group supplies A; {} 2^cbsz", rule.undefined == 0 ? "below" : "modulo");
    case Role::kLanePattern:
      return "B's lanes: 1, 2 repeat one half; 3 rotates by 16; 4 to 7 repeat one quarter";
    case Role::kIndexSet:
      return "which set of indices in the index register is read";
    case Role::kIndexSetOff:
      return "unless a multiple of 4, index set 0 is read";
    case Role::kAccumulatorHalf:
      return "c: C and D are in bits 31:16; a, b: no effect";
    case Role::kFormatA:
    case Role::kFormatB:
      return fmt::format("{}'s format: 0 fp8, 1 bf8, 2 fp6, 3 bf6, 4 fp4", rule.role == Role::kFormatA ? 'A' : 'B');
    case Role::kScaleByteLow:
    case Role::kScaleByteHigh:
      return fmt::format("a, b: bit {} of the number of the scale's byte", rule.role == Role::kScaleByteLow ? 0 : 1);
    case Role::kScaleLanesA:
    case Role::kScaleLanesB:
      return fmt::format("{}'s scales are in lanes 0-15 (0) or 16-31 (1)", rule.role == Role::kScaleLanesA ? 'A' : 'B');
    case Role::kScaleFormatA:
    case Role::kScaleFormatB:
      return fmt::format("{}'s scales: 0 E8M0; for fp4 data also 1 E5M3, 2 E4M3",
                         rule.role == Role::kScaleFormatA ? 'A' : 'B');
    case Role::kNegate:
      return "negate that operand";
    case Role::kAbsolute:
      return rule.legal == kBitC ? "c: take |C| first" : "bits 0, 1, 2: take |A|, |B|, |C| first";
    case Role::kNegateEven:
      return sign_meaning(rule.legal, "even", "negate C");
    case Role::kNegateOdd:
      return sign_meaning(rule.legal, "odd", "take |C| first");
    case Role::kSigned:
      return "a, b: that operand is signed";
    case Role::kSaturate:
      return "saturate instead of wrapping";
  }
  return {};
}

std::string_view meaning_of(ModeEffect effect) {
  switch (effect) {
    case ModeEffect::kNone:
      return "no effect";
    case ModeEffect::kNoneAssumed:
      return "no effect; the arithmetic is then assumed";
    case ModeEffect::kSaturates:
      return "overflow saturates";
    case ModeEffect::kSaturatesAssumed:
      return "overflow saturates; the arithmetic is then assumed";
    case ModeEffect::kSaturatesSpecials:
      return "after each step, an infinity saturates and a NaN becomes +0";
    case ModeEffect::kFlushes:
      return "bits 1:0 of 0 flush subnormal inputs and results; 1 and 2 are refused";
    case ModeEffect::kUnknown:
      return "unknown effect; only the default is accepted";
  }
  return {};
}

}  // namespace wavemma
