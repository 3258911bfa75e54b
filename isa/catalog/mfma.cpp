// MFMA and SMFMAC: gfx908, gfx90a, gfx942 and gfx950. Cycles are those of AMD's matrix instruction calculator and,
// for gfx950, of the CDNA4 guide.

#include <array>
#include <bit>

#include "wavemma/isa/catalog/rows.h"

namespace wavemma::catalog {
namespace {

using enum InstructionSet;

constexpr auto kSinceCdna1 = std::to_array<Row>({
    {.mnemonic = "v_mfma_f32_32x32x1f32", .cycles = 64, .blocks = 2},
    {.mnemonic = "v_mfma_f32_16x16x1f32", .cycles = 32, .blocks = 4},
    {.mnemonic = "v_mfma_f32_4x4x1f32", .cycles = 8, .blocks = 16},
    {.mnemonic = "v_mfma_f32_32x32x2f32", .cycles = 64},
    {.mnemonic = "v_mfma_f32_16x16x4f32", .cycles = 32},
    {.mnemonic = "v_mfma_f32_32x32x4f16", .cycles = 64, .blocks = 2},
    {.mnemonic = "v_mfma_f32_16x16x4f16", .cycles = 32, .blocks = 4},
    {.mnemonic = "v_mfma_f32_4x4x4f16", .cycles = 8, .blocks = 16},
    {.mnemonic = "v_mfma_f32_32x32x8f16", .cycles = 64},
    {.mnemonic = "v_mfma_f32_16x16x16f16", .cycles = 32},
    {.mnemonic = "v_mfma_f32_32x32x2bf16", .cycles = 64, .blocks = 2},
    {.mnemonic = "v_mfma_f32_16x16x2bf16", .cycles = 32, .blocks = 4},
    {.mnemonic = "v_mfma_f32_4x4x2bf16", .cycles = 8, .blocks = 16},
    {.mnemonic = "v_mfma_f32_32x32x4bf16", .cycles = 64},
    {.mnemonic = "v_mfma_f32_16x16x8bf16", .cycles = 32},
    {.mnemonic = "v_mfma_i32_32x32x4i8", .cycles = 64, .blocks = 2},
    {.mnemonic = "v_mfma_i32_16x16x4i8", .cycles = 32, .blocks = 4},
    {.mnemonic = "v_mfma_i32_4x4x4i8", .cycles = 8, .blocks = 16},
    {.mnemonic = "v_mfma_i32_32x32x8i8", .cycles = 64},
    {.mnemonic = "v_mfma_i32_16x16x16i8", .cycles = 32},
});

constexpr auto kCdna2Only = std::to_array<Row>({
    {.mnemonic = "v_mfma_f32_32x32x4bf16_1k", .cycles = 64, .blocks = 2},
    {.mnemonic = "v_mfma_f32_16x16x4bf16_1k", .cycles = 32, .blocks = 4},
    {.mnemonic = "v_mfma_f32_4x4x4bf16_1k", .cycles = 8, .blocks = 16},
    {.mnemonic = "v_mfma_f32_32x32x8bf16_1k", .cycles = 64},
    {.mnemonic = "v_mfma_f32_16x16x16bf16_1k", .cycles = 32},
    {.mnemonic = "v_mfma_f64_16x16x4f64", .cycles = 32},
    {.mnemonic = "v_mfma_f64_4x4x4f64", .cycles = 16, .blocks = 4},
});

constexpr auto kSinceCdna3 = std::to_array<Row>({
    {.mnemonic = "v_mfma_f32_32x32x1_2b_f32", .cycles = 64, .blocks = 2},
    {.mnemonic = "v_mfma_f32_16x16x1_4b_f32", .cycles = 32, .blocks = 4},
    {.mnemonic = "v_mfma_f32_4x4x1_16b_f32", .cycles = 8, .blocks = 16},
    {.mnemonic = "v_mfma_f32_32x32x2_f32", .cycles = 64},
    {.mnemonic = "v_mfma_f32_16x16x4_f32", .cycles = 32},
    {.mnemonic = "v_mfma_f32_32x32x4_2b_f16", .cycles = 64, .blocks = 2},
    {.mnemonic = "v_mfma_f32_16x16x4_4b_f16", .cycles = 32, .blocks = 4},
    {.mnemonic = "v_mfma_f32_4x4x4_16b_f16", .cycles = 8, .blocks = 16},
    {.mnemonic = "v_mfma_f32_32x32x8_f16", .cycles = 32},
    {.mnemonic = "v_mfma_f32_16x16x16_f16", .cycles = 16},
    {.mnemonic = "v_mfma_f32_32x32x4_2b_bf16", .cycles = 64, .blocks = 2},
    {.mnemonic = "v_mfma_f32_16x16x4_4b_bf16", .cycles = 32, .blocks = 4},
    {.mnemonic = "v_mfma_f32_4x4x4_16b_bf16", .cycles = 8, .blocks = 16},
    {.mnemonic = "v_mfma_f32_32x32x8_bf16", .cycles = 32},
    {.mnemonic = "v_mfma_f32_16x16x16_bf16", .cycles = 16},
    {.mnemonic = "v_mfma_f32_32x32x16_xx_yy", .cycles = 32},
    {.mnemonic = "v_mfma_f32_16x16x32_xx_yy", .cycles = 16},
    {.mnemonic = "v_mfma_i32_32x32x4_2b_i8", .cycles = 64, .blocks = 2},
    {.mnemonic = "v_mfma_i32_16x16x4_4b_i8", .cycles = 32, .blocks = 4},
    {.mnemonic = "v_mfma_i32_4x4x4_16b_i8", .cycles = 8, .blocks = 16},
    {.mnemonic = "v_mfma_i32_32x32x16_i8", .cycles = 32},
    {.mnemonic = "v_mfma_i32_16x16x32_i8", .cycles = 16},
    {.mnemonic = "v_smfmac_f32_32x32x16_f16", .cycles = 32},
    {.mnemonic = "v_smfmac_f32_16x16x32_f16", .cycles = 16},
    {.mnemonic = "v_smfmac_f32_32x32x16_bf16", .cycles = 32},
    {.mnemonic = "v_smfmac_f32_16x16x32_bf16", .cycles = 16},
    {.mnemonic = "v_smfmac_f32_32x32x32_xx_yy", .cycles = 32},
    {.mnemonic = "v_smfmac_f32_16x16x64_xx_yy", .cycles = 16},
    {.mnemonic = "v_smfmac_i32_32x32x32_i8", .cycles = 32},
    {.mnemonic = "v_smfmac_i32_16x16x64_i8", .cycles = 16},
});

constexpr auto kCdna3Only = std::to_array<Row>({
    {.mnemonic = "v_mfma_f32_32x32x4_xf32", .cycles = 32},
    {.mnemonic = "v_mfma_f32_16x16x8_xf32", .cycles = 16},
    {.mnemonic = "v_mfma_f64_16x16x4_f64", .cycles = 32},
    {.mnemonic = "v_mfma_f64_4x4x4_4b_f64", .cycles = 16, .blocks = 4},
});

constexpr auto kCdna4Only = std::to_array<Row>({
    {.mnemonic = "v_mfma_f64_16x16x4_f64", .cycles = 64},
    {.mnemonic = "v_mfma_f64_4x4x4_4b_f64", .cycles = 32, .blocks = 4},
    {.mnemonic = "v_mfma_f32_32x32x16_f16", .cycles = 32},
    {.mnemonic = "v_mfma_f32_16x16x32_f16", .cycles = 16},
    {.mnemonic = "v_mfma_f32_32x32x16_bf16", .cycles = 32},
    {.mnemonic = "v_mfma_f32_16x16x32_bf16", .cycles = 16},
    {.mnemonic = "v_mfma_i32_32x32x32_i8", .cycles = 32},
    {.mnemonic = "v_mfma_i32_16x16x64_i8", .cycles = 16},
    // The scaled forms come first, so that they get the builtin that both forms share.
    {.mnemonic = "v_mfma_scale_f32_32x32x64_f8f6f4", .cycles = 64},
    {.mnemonic = "v_mfma_scale_f32_16x16x128_f8f6f4", .cycles = 32},
    {.mnemonic = "v_mfma_f32_32x32x64_f8f6f4", .cycles = 64},
    {.mnemonic = "v_mfma_f32_16x16x128_f8f6f4", .cycles = 32},
    {.mnemonic = "v_smfmac_f32_32x32x32_f16", .cycles = 32},
    {.mnemonic = "v_smfmac_f32_16x16x64_f16", .cycles = 16},
    {.mnemonic = "v_smfmac_f32_32x32x32_bf16", .cycles = 32},
    {.mnemonic = "v_smfmac_f32_16x16x64_bf16", .cycles = 16},
    {.mnemonic = "v_smfmac_f32_32x32x64_xx_yy", .cycles = 32},
    {.mnemonic = "v_smfmac_f32_16x16x128_xx_yy", .cycles = 16},
    {.mnemonic = "v_smfmac_i32_32x32x64_i8", .cycles = 32},
    {.mnemonic = "v_smfmac_i32_16x16x128_i8", .cycles = 16},
});

bool has_cdna3_rules(const Instruction& i) { return i.target->instruction_set >= kCdna3; }
int a_values_per_lane(const Instruction& i) { return i.products() * i.m * i.blocks / i.wave; }

std::string_view mfma_arithmetic(const Instruction& i) {
  if (i.d->is_integer()) return "integer";
  if (*i.a == kF32 || *i.a == kF64) return "fma";
  if (!has_cdna3_rules(i)) {
    const bool pairs = a_values_per_lane(i) == 2;
    if (i.target->instruction_set == kCdna1) return pairs ? "cdna1-bf16" : "cdna1";
    return pairs ? "cdna2-bf16" : "cdna2";
  }
  if (*i.a == kXf32) return "cdna3-xf32";
  if (i.a->width() == 16) return "cdna3";
  return a_values_per_lane(i) > 8 ? "cdna4-f8f6f4" : "cdna3-fp8";
}

std::vector<ModifierRule> mfma_modifier_rules(const Instruction& i) {
  using enum Modifier;
  if (i.sparse) return {{kCbsz, Role::kIndexSetOff, 7}, {kAbid, Role::kIndexSet, 15}};
  if (i.a_type == "f8f6f4") {
    constexpr std::string_view kUndefined = "formats 5 to 7 are undefined";
    std::vector<ModifierRule> rules{{kCbsz, Role::kFormatA, 4, 0, kUndefined},
                                    {kBlgp, Role::kFormatB, 4, 0, kUndefined}};
    if (i.scaled()) {
      rules.insert(rules.end(), {{kOpSel, Role::kScaleByteLow, kAllBits}, {kOpSelHi, Role::kScaleByteHigh, kAllBits}});
    }
    return rules;
  }
  if (*i.a == kF64) {
    if (has_cdna3_rules(i))
      return {{kCbsz, Role::kIgnored, 7}, {kAbid, Role::kIgnored, 15}, {kNeg, Role::kNegate, kAllBits}};
    constexpr std::string_view kUnsupported = "f64 does not support it, and its effect is unknown";
    return {{kCbsz, Role::kIgnored, 0, 0, kUnsupported},
            {kAbid, Role::kIgnored, 0, 0, kUnsupported},
            {kBlgp, Role::kIgnored, 0, 0, kUnsupported}};
  }
  const bool moves_lanes = !has_cdna3_rules(i) || i.blocks > 1 || *i.a == kF32;
  return {{kCbsz, Role::kBroadcastSize, std::countr_zero(static_cast<unsigned>(i.blocks)), 0,
           "2^cbsz may not exceed the number of blocks"},
          {kAbid, Role::kBroadcastBlock, i.blocks - 1, 0, "abid must name one of the blocks"},
          {kBlgp, Role::kLanePattern, moves_lanes ? 7 : 0, 0, "its effect on this instruction is unknown"}};
}

ModeRules mode_rules_of(const Instruction& i) {
  using enum ModeEffect;
  if (!has_cdna3_rules(i)) return {.fp16_ovfl = kUnknown, .fp_round = kUnknown, .fp_denorm = kUnknown};
  if (*i.a == kF64) return {};
  // The guides contradict themselves on denormal control for f32 inputs.
  return {.fp16_ovfl = i.target->instruction_set == kCdna3 ? kSaturatesAssumed : kUnknown,
          .fp_denorm = *i.a == kF32 ? kUnknown : kNone};
}

void grade_mfma(Instruction& i) {
  const bool cdna4 = i.target->instruction_set == kCdna4;
  i.evidence.layout = Grade::kPublished;
  i.layout_source = cdna4 ? "AMD's CDNA4 ISA guide" : "AMD's matrix instruction calculator and ISA guides";
  const auto set = [&](Grade arithmetic, std::string_view source) {
    i.evidence.arithmetic = arithmetic;
    i.arithmetic_source = source;
  };
  if (i.d->is_integer()) return set(Grade::kPublished, "AMD's ISA guides");
  if (i.arithmetic == "cdna4-f8f6f4")
    return set(Grade::kAssumed, "fitted to three informal reports; no capture is known");
  if (cdna4) return set(Grade::kAssumed, "carried over from gfx942; no capture is known");
  if (i.sparse)
    return set(Grade::kAssumed, "carried over from the dense instruction with half its K; no capture is known");
  if (has_cdna3_rules(i) && i.arithmetic != "fma")
    return set(Grade::kMeasured, "MI300X captures by AMD's rocjitsu authors");
  set(Grade::kPublished, "the models of Xie et al. (MMA-Sim) and Khattak et al., checked on silicon by their authors");
}

}  // namespace

std::vector<Instruction> mfma_instructions(const Target& target) {
  std::vector<Row> rows;
  const auto add = [&](std::span<const Row> more) { rows.insert(rows.end(), more.begin(), more.end()); };
  add(target.instruction_set >= kCdna3 ? std::span<const Row>(kSinceCdna3) : kSinceCdna1);
  if (target.instruction_set == kCdna2) add(kCdna2Only);
  if (target.instruction_set == kCdna3) add(kCdna3Only);
  if (target.instruction_set == kCdna4) add(kCdna4Only);

  std::vector<Instruction> instructions = expand(rows, target, 64);
  for (Instruction& instruction : instructions) {
    instruction.layout_family = LayoutFamily::kMfma;
    instruction.arithmetic = mfma_arithmetic(instruction);
    instruction.modifier_rules = mfma_modifier_rules(instruction);
    instruction.mode_rules = mode_rules_of(instruction);
    grade_mfma(instruction);
  }
  return instructions;
}

}  // namespace wavemma::catalog
