#include "wavemma/validation/device/survey.h"

#include <fmt/core.h>

#include <bit>
#include <set>

#include "wavemma/support/error.h"
#include "wavemma/validation/device/probe.h"
#include "wavemma/validation/patterns/patterns.h"
#include "wavemma/validation/patterns/random.h"

namespace wavemma {
namespace {

using enum Operand;

/// Nothing if the combination is illegal.
std::optional<Operation> with_modifier(const Operation& base, Modifier modifier, int value) try {
  Modifiers modifiers = base.modifiers;
  modifiers.set(modifier, value);
  return make_operation(*base.instruction, modifiers);
} catch (const Error&) {
  return std::nullopt;
}

Operation fullest(const Instruction& row) {
  Operation operation = make_operation(row);
  for (const ModifierRule& rule : row.modifier_rules) {
    // These would switch another modifier off, or are what LLVM encodes anyway.
    if (rule.role == Role::kIndexSetOff || (rule.modifier == Modifier::kOpSelHi && !row.scaled())) continue;
    for (int value = rule.legal; value > 0; --value) {
      const std::optional<Operation> fuller = with_modifier(operation, rule.modifier, value);
      if (!fuller || probe_obstacle(*fuller)) continue;
      operation = *fuller;
      break;
    }
  }
  return operation;
}

bool is_choice(Role role) { return role == Role::kFormatA || role == Role::kFormatB || role == Role::kLanePattern; }

void add_single_modifiers(const Instruction& row, std::vector<Operation>& operations) {
  const Operation plain = make_operation(row);
  const Operation full = fullest(row);
  for (const ModifierRule& rule : row.modifier_rules) {
    for (int value = 1; value <= rule.legal; ++value) {
      if (!is_choice(rule.role) && !std::has_single_bit(static_cast<unsigned>(value))) continue;
      // `abid` and the scale formats are legal only beside others.
      std::optional<Operation> variant = with_modifier(plain, rule.modifier, value);
      if (!variant && rule.role == Role::kBroadcastBlock) variant = with_modifier(full, rule.modifier, value);
      if (!variant && (rule.role == Role::kScaleFormatA || rule.role == Role::kScaleFormatB)) {
        Modifiers both = full.modifiers;
        for (const Modifier format : {Modifier::kMatrixAScaleFmt, Modifier::kMatrixBScaleFmt}) both.set(format, value);
        variant = make_operation(row, both);
      }
      if (variant) operations.push_back(*variant);
    }
  }
}

/// Randomises the bits that hold no element.
void add_noise(const Operation& operation, Operand operand, Random random, Registers& registers) {
  const Layout layout = storage_layout_of(operation, operand);
  Registers used = Registers::zeros(registers.count(), registers.lanes);
  for (const Element& element : layout.elements()) {
    for (const Slot slot : layout.slots_of(element)) used.write(slot, layout.width, ~Code{0} >> (64 - layout.width));
  }
  for (std::size_t word = 0; word < used.words.size(); ++word) {
    registers.words[word] |= static_cast<std::uint32_t>(random[static_cast<Index>(word)].word) & ~used.words[word];
  }
}

WaveOperands noisy_wave(const Operation& operation, const PatternOptions& pattern, int number) {
  const Instruction& i = *operation.instruction;
  // Under gfx1250's index_key:1 half of the index has no place, so its data is that of index_key:0.
  const bool partial_index = i.sparse && layout_of(operation, kIndex).required_item_bits != 0;
  const Operation stored = partial_index ? with_modifier(operation, Modifier::kIndexKey, 0).value() : operation;
  WaveOperands operands = generate_wave(stored, pattern, number);
  for (const Operand operand : kAllOperands) {
    if (!operands[operand].present()) continue;
    add_noise(stored, operand, Random{~pattern.seed}[number][static_cast<Index>(operand)], operands[operand]);
  }
  operands.d_before = operands.c;
  return as_probe_operands(operation, std::move(operands));
}

}  // namespace

std::vector<Operation> survey_of(const Instruction& row, Survey survey) {
  std::vector<Operation> operations{make_operation(row), fullest(row)};
  if (survey == Survey::kFull) {
    add_single_modifiers(row, operations);
    if (saturates(row.mode_rules.fp16_ovfl) || row.mode_rules.fp16_ovfl == ModeEffect::kNoneAssumed)
      operations.push_back(make_operation(row, {}, {.fp16_ovfl = true}));
    constexpr int kFlushF32 = 12;
    if (row.mode_rules.fp_denorm == ModeEffect::kFlushes)
      operations.push_back(make_operation(row, {}, {.fp_denorm = kFlushF32}));
  }
  std::set<std::string> seen;
  std::erase_if(operations, [&](const Operation& operation) { return !seen.insert(probe_name(operation)).second; });
  return operations;
}

std::vector<Case> survey_cases(const Operation& operation, int count, std::uint64_t seed) {
  std::vector<Case> cases;
  const auto add = [&](Pattern pattern, int number) {
    cases.push_back({.id = fmt::format("{}-{}-{}-{}", probe_name(operation), name_of(pattern), seed, number),
                     .operation = operation,
                     .data = RegistersCase{.operands = noisy_wave(operation, {pattern, seed}, number)}});
  };
  if (to_string(operation.modifiers).empty()) add(Pattern::kLayout, 0);
  for (const Pattern pattern : {Pattern::kRandom, Pattern::kEdges}) {
    for (int number = 0; number < count; ++number) add(pattern, number);
  }
  return cases;
}

}  // namespace wavemma
