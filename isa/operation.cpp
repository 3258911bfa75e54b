#include "wavemma/isa/operation.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "wavemma/isa/legality.h"
#include "wavemma/isa/lookup/names.h"
#include "wavemma/support/error.h"

namespace wavemma {
namespace {

void apply_rule(const ModifierRule& rule, int value, Operation& op) {
  const auto bit = [&](int mask) { return (value & mask) != 0 ? 1 : 0; };
  const auto choice = [&](Operand operand, int number) { return formats_of(*op.instruction, operand).at(number); };
  const bool flips_products = bit(kBitA) != bit(kBitB);
  Placement& placement = op.placement;
  switch (rule.role) {
    case Role::kIgnored:
    case Role::kIndexSetOff:
      break;
    case Role::kBroadcastSize:
      placement.broadcast_size = value;
      break;
    case Role::kBroadcastBlock:
      placement.broadcast_block = value % (1 << op.modifiers[Modifier::kCbsz]);
      break;
    case Role::kLanePattern:
      placement.lane_pattern = value;
      break;
    case Role::kIndexSet:
      placement.index_set = op.modifiers[Modifier::kCbsz] % 4 == 0 ? value : 0;
      break;
    case Role::kAccumulatorHalf:
      placement.accumulator_half = bit(kBitC);
      break;
    case Role::kScaleByteLow:
    case Role::kScaleByteHigh:
      placement.scale_a_select += bit(kBitA) * (rule.role == Role::kScaleByteLow ? 1 : 2);
      placement.scale_b_select += bit(kBitB) * (rule.role == Role::kScaleByteLow ? 1 : 2);
      break;
    case Role::kScaleLanesA:
      placement.scale_a_select = value;
      break;
    case Role::kScaleLanesB:
      placement.scale_b_select = value;
      break;
    case Role::kFormatA:
      op.a = choice(Operand::kA, value);
      break;
    case Role::kFormatB:
      op.b = choice(Operand::kB, value);
      break;
    case Role::kScaleFormatA:
      op.scale_a = choice(Operand::kScaleA, value);
      break;
    case Role::kScaleFormatB:
      op.scale_b = choice(Operand::kScaleB, value);
      break;
    case Role::kSigned:
      op.a = choice(Operand::kA, bit(kBitA));
      op.b = choice(Operand::kB, bit(kBitB));
      break;
    case Role::kNegate:
      op.signs.negate_odd_products = flips_products;
      op.signs.negate_b = bit(kBitB) == 1;
      [[fallthrough]];
    case Role::kNegateEven:
      op.signs.negate_even_products = flips_products;
      op.signs.negate_c = bit(kBitC) == 1;
      break;
    case Role::kNegateOdd:
      op.signs.negate_odd_products = flips_products;
      op.signs.absolute_c = bit(kBitC) == 1;
      break;
    case Role::kAbsolute:
      op.signs.absolute_a = bit(kBitA) == 1;
      op.signs.absolute_b = bit(kBitB) == 1;
      op.signs.absolute_c = bit(kBitC) == 1;
      break;
    case Role::kSaturate:
      op.saturate = value == 1;
      break;
  }
}

void apply_mode(Operation& op) {
  const ModeRules& rules = op.instruction->mode_rules;
  if (op.mode.fp16_ovfl && saturates(rules.fp16_ovfl)) op.saturate = true;
  op.saturate_specials = op.mode.fp16_ovfl && rules.fp16_ovfl == ModeEffect::kSaturatesSpecials;
  op.flush_denormals = rules.fp_denorm == ModeEffect::kFlushes && op.mode.f32_denorm() == 0;
}

bool has_narrow_inputs(const Operation& op) {
  return op.instruction->rule_for(Role::kFormatA) != nullptr && op.a->width() < 8 && op.b->width() < 8;
}

/// Lowers the grades where the modifiers or MODE go beyond what is known of the instruction.
void regrade(Operation& op) {
  for (const Doubt& doubt : op.instruction->doubts) {
    if (doubt.applies(op))
      doubt.of_layout ? op.evidence.assume_all(doubt.reason) : op.evidence.assume_arithmetic(doubt.reason);
  }
  const ModeEffect overflow = op.instruction->mode_rules.fp16_ovfl;
  if (op.saturate && overflow == ModeEffect::kSaturatesAssumed)
    op.evidence.assume_arithmetic("saturation is documented, but where it falls among the steps was never measured");
  if (op.mode.fp16_ovfl && overflow == ModeEffect::kNoneAssumed)
    op.evidence.assume_arithmetic("no capture shows what fp16_ovfl does here; as on the next chip, it has no effect");
}

void select_format(const Operation& op, Operand operand, Role role, const Format* wanted, Modifiers& modifiers) {
  if (wanted == nullptr || op.format(operand) == *wanted) return;
  const std::vector<const Format*> choices = formats_of(*op.instruction, operand);
  std::vector<std::string_view> names(choices.size());
  std::ranges::transform(choices, names.begin(), &Format::name);
  const auto number = static_cast<int>(std::ranges::find(names, wanted->name) - names.begin());
  if (std::cmp_equal(number, names.size())) {
    throw Error(fmt::format("operand {} of {} is {}, not {}", name_of(operand), op.instruction->mnemonic,
                            fmt::join(names, " or "), wanted->name));
  }
  const Modifier modifier = op.instruction->rule_for(wanted->is_integer() ? Role::kSigned : role)->modifier;
  if (op.modifiers.has(modifier)) {
    throw Error(fmt::format("{} makes operand {} {}, which contradicts its type {}",
                            to_string(modifier, op.modifiers[modifier]), name_of(operand), op.format(operand).name,
                            wanted->name));
  }
  const int signed_bit = operand == Operand::kA ? kBitA : kBitB;
  modifiers.set(modifier, wanted->is_integer() ? modifiers[modifier] | signed_bit : number);
}

}  // namespace

const Format& Operation::format(Operand operand) const {
  if (!instruction->has(operand)) {
    throw Error(fmt::format("{} has no operand {}: it is not a {} instruction", instruction->mnemonic, name_of(operand),
                            operand == Operand::kIndex ? "sparse" : "scaled"));
  }
  const std::array formats{a, b, instruction->c, instruction->d, &kU2, scale_a, scale_b};
  return *formats[static_cast<std::size_t>(operand)];
}

int Operation::register_count(Operand operand) const {
  const Instruction& i = *instruction;
  if (!i.has(operand)) return 0;
  const int lanes_per_copy = i.set().lanes_per_copy != 0 ? i.set().lanes_per_copy : i.wave;
  const auto registers = [&](int elements, int width, int lanes) {
    return std::max(1, elements * i.blocks * width / (32 * lanes));
  };
  switch (operand) {
    case Operand::kA:
    case Operand::kIndex:
      return registers(i.m * i.products(), format(operand).width(), lanes_per_copy);
    case Operand::kB:
      return registers(i.k * i.n, b->width(), lanes_per_copy);
    case Operand::kC:
    case Operand::kD:
      // A sparse instruction's D is also its C.
      return registers(i.m * i.n, i.set().word_per_result ? 32 : format(i.sparse ? Operand::kC : operand).width(),
                       i.wave);
    default:
      return std::max(1, i.k / i.scale_block / 4);
  }
}

std::optional<int> Operation::cycles() const {
  return instruction->cycles && has_narrow_inputs(*this) ? *instruction->cycles / 2 : instruction->cycles;
}

bool Operation::broadcasts_in_part() const {
  return placement.broadcast_size > 0 && 1 << placement.broadcast_size < instruction->blocks;
}

bool Operation::uses_undefined_values() const {
  return std::ranges::any_of(instruction->modifier_rules, [&](const ModifierRule& rule) {
    const int value = modifiers[rule.modifier];
    return rule.undefined != 0 &&
           (value > rule.legal || (rule.role == Role::kBroadcastBlock && value != placement.broadcast_block));
  });
}

Operation make_operation(const Instruction& instruction, const Modifiers& modifiers, const Mode& mode,
                         Encoding encoding) {
  check_modifiers(instruction, modifiers, encoding);
  check_mode(instruction, mode);
  Operation op{.instruction = &instruction,
               .modifiers = modifiers,
               .mode = mode,
               .encoding = encoding,
               .a = instruction.a,
               .b = instruction.b};
  if (instruction.scaled()) op.scale_a = op.scale_b = &kE8m0;
  op.evidence = instruction.evidence;
  for (const ModifierRule& rule : instruction.modifier_rules) apply_rule(rule, modifiers[rule.modifier], op);
  apply_mode(op);
  const bool narrow = has_narrow_inputs(op) && !instruction.narrow_arithmetic.empty();
  op.arithmetic = narrow ? instruction.narrow_arithmetic : instruction.arithmetic;
  check_combination(op);
  regrade(op);
  return op;
}

Operation find_operation(std::string_view target, std::string_view instruction, const OperationOptions& options) {
  const NamedInstruction found = find_instruction(target, instruction, options.wave);
  Modifiers modifiers = parse_modifiers(options.modifiers);
  for (const ModifierRule& rule : found.instruction->modifier_rules) {
    const Modifier modifier = rule.modifier;
    if (!found.implied.has(modifier)) continue;
    if (modifiers.has(modifier) && modifiers[modifier] != found.implied[modifier]) {
      throw Error(fmt::format("{} means {}, which contradicts {}", instruction,
                              to_string(modifier, found.implied[modifier]), to_string(modifier, modifiers[modifier])));
    }
    modifiers.set(modifier, found.implied[modifier]);
  }
  return make_operation(*found.instruction, modifiers, options.mode, options.encoding);
}

Operation with_formats(const Operation& operation, const FormatChoice& formats) {
  Modifiers modifiers = operation.modifiers;
  select_format(operation, Operand::kA, Role::kFormatA, formats.a, modifiers);
  select_format(operation, Operand::kB, Role::kFormatB, formats.b, modifiers);
  select_format(operation, Operand::kScaleA, Role::kScaleFormatA, formats.scale_a, modifiers);
  select_format(operation, Operand::kScaleB, Role::kScaleFormatB, formats.scale_b, modifiers);
  return make_operation(*operation.instruction, modifiers, operation.mode, operation.encoding);
}

std::string to_string(const Operation& operation) {
  const std::string modifiers = to_string(operation.modifiers);
  return operation.instruction->mnemonic + (modifiers.empty() ? "" : " ") + modifiers;
}

}  // namespace wavemma
