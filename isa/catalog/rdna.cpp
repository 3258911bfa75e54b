// WMMA and SWMMAC on RDNA3 and RDNA4. Cycles are those of AMD's matrix instruction calculator, which gives one figure
// for both wave sizes.

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "wavemma/isa/catalog/rows.h"

namespace wavemma::catalog {
namespace {

constexpr auto kRdna3Rows = std::to_array<Row>({
    {.mnemonic = "v_wmma_f32_16x16x16_f16", .cycles = 32},
    {.mnemonic = "v_wmma_f32_16x16x16_bf16", .cycles = 32},
    {.mnemonic = "v_wmma_f16_16x16x16_f16", .cycles = 32},
    {.mnemonic = "v_wmma_bf16_16x16x16_bf16", .cycles = 32},
    {.mnemonic = "v_wmma_i32_16x16x16_iu8", .cycles = 32},
    {.mnemonic = "v_wmma_i32_16x16x16_iu4", .cycles = 16},
});

constexpr auto kRdna4Rows = std::to_array<Row>({
    {.mnemonic = "v_wmma_f32_16x16x16_f16", .cycles = 16},
    {.mnemonic = "v_wmma_f32_16x16x16_bf16", .cycles = 16},
    {.mnemonic = "v_wmma_f16_16x16x16_f16", .cycles = 16},
    {.mnemonic = "v_wmma_bf16_16x16x16_bf16", .cycles = 16},
    {.mnemonic = "v_wmma_f32_16x16x16_xx_yy", .cycles = 8},
    {.mnemonic = "v_wmma_i32_16x16x16_iu8", .cycles = 8},
    {.mnemonic = "v_wmma_i32_16x16x16_iu4", .cycles = 8},
    {.mnemonic = "v_wmma_i32_16x16x32_iu4", .cycles = 8},
    {.mnemonic = "v_swmmac_f32_16x16x32_f16", .cycles = 16},
    {.mnemonic = "v_swmmac_f32_16x16x32_bf16", .cycles = 16},
    {.mnemonic = "v_swmmac_f16_16x16x32_f16", .cycles = 16},
    {.mnemonic = "v_swmmac_bf16_16x16x32_bf16", .cycles = 16},
    {.mnemonic = "v_swmmac_f32_16x16x32_xx_yy", .cycles = 8},
    {.mnemonic = "v_swmmac_i32_16x16x32_iu8", .cycles = 8},
    {.mnemonic = "v_swmmac_i32_16x16x32_iu4", .cycles = 8},
    {.mnemonic = "v_swmmac_i32_16x16x64_iu4", .cycles = 8},
});

bool is_rdna3(const Instruction& i) { return i.layout_family == LayoutFamily::kRdna3; }

std::string_view arithmetic_of(const Instruction& i) {
  if (i.d->is_integer()) {
    if (is_rdna3(i)) return i.a->width() == 8 ? "integer-2" : "integer-4";
    return i.products() == 16 ? "integer-8" : "integer-16";
  }
  if (is_rdna3(i)) return "rdna3";
  return i.a->width() == 8 ? "rdna4-fp8" : "rdna4";
}

std::vector<ModifierRule> sign_rules_of(const Instruction& i) {
  using enum Modifier;
  if (i.d->is_integer()) {
    const int unused = is_rdna3(i) ? kAllBits : 0;
    return {{kNegLo, Role::kSigned, kBitA | kBitB | unused, kAllBits, kNotAssembled},
            {kNegHi, Role::kIgnored, unused, kAllBits, kNotAssembled}};
  }
  // LLVM refuses the bits for C on SWMMAC too, but captures show what they do.
  if (i.a->width() == 16) return {{kNegLo, Role::kNegateEven, kAllBits}, {kNegHi, Role::kNegateOdd, kAllBits}};
  return {{kNegLo, Role::kIgnored, kBitC, kAllBits, kNotAssembled},
          {kNegHi, Role::kIgnored, kBitC, kAllBits, kNotAssembled}};
}

std::vector<ModifierRule> rdna_modifier_rules(const Instruction& i) {
  using enum Modifier;
  std::vector<ModifierRule> rules = sign_rules_of(i);
  if (i.d->is_integer()) {
    rules.push_back({kClamp, Role::kSaturate, 1});
  } else {
    rules.push_back({kClamp, Role::kIgnored, 0, 1, "only integer instructions saturate"});
  }
  if (i.sparse) {
    const int values_per_lane = std::max(i.m * i.products() / i.wave, 32 / i.a->width());
    rules.push_back({kIndexKey, Role::kIndexSet, 16 / values_per_lane - 1, 3, "the index register holds no more sets"});
  } else if (is_rdna3(i) && i.d->width() == 16) {
    rules.insert(rules.end(), {{kOpSel, Role::kAccumulatorHalf, kAllBits}, {kOpSelHi, Role::kIgnored, kAllBits}});
  } else if (i.a->width() == 16) {
    rules.push_back({kOpSelHi, Role::kIgnored, 0, kAllBits, kNotAssembled});
    if (!is_rdna3(i)) rules.push_back({kOpSel, Role::kIgnored, 0, kAllBits, "only RDNA3 has half-word accumulators"});
  }
  return rules;
}

void grade_rdna(Instruction& i) {
  i.evidence = {.layout = Grade::kMeasured, .arithmetic = Grade::kMeasured};
  i.arithmetic_source = fmt::format("{} captures by AMD's rocjitsu authors", is_rdna3(i) ? "W7900" : "R9700");
  i.layout_source = "AMD's matrix instruction calculator, confirmed by whole-wave captures";
}

}  // namespace

std::vector<Instruction> rdna_instructions(const Target& target) {
  const bool rdna3 = target.instruction_set == InstructionSet::kRdna3;
  std::vector<Instruction> instructions;
  for (const int wave : {32, 64}) {
    for (Instruction& instruction : expand(rdna3 ? std::span<const Row>(kRdna3Rows) : kRdna4Rows, target, wave)) {
      instruction.layout_family = rdna3 ? LayoutFamily::kRdna3 : LayoutFamily::kRdna4;
      instruction.arithmetic = arithmetic_of(instruction);
      instruction.modifier_rules = rdna_modifier_rules(instruction);
      if (*instruction.d == kF16) instruction.mode_rules.fp16_ovfl = ModeEffect::kSaturates;
      grade_rdna(instruction);
      instructions.push_back(std::move(instruction));
    }
  }
  return instructions;
}

}  // namespace wavemma::catalog
