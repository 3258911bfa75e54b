// WMMA, SWMMAC and scaled WMMA on gfx1250. No source gives their cycles.

#include <array>

#include "wavemma/isa/catalog/rows.h"

namespace wavemma::catalog {
namespace {

constexpr auto kRows = std::to_array<Row>({
    {.mnemonic = "v_wmma_f32_16x16x4_f32"},          {.mnemonic = "v_wmma_f32_16x16x32_f16"},
    {.mnemonic = "v_wmma_f32_16x16x32_bf16"},        {.mnemonic = "v_wmma_f16_16x16x32_f16"},
    {.mnemonic = "v_wmma_bf16_16x16x32_bf16"},       {.mnemonic = "v_wmma_bf16f32_16x16x32_bf16"},
    {.mnemonic = "v_wmma_f32_16x16x64_xx_yy"},       {.mnemonic = "v_wmma_f16_16x16x64_xx_yy"},
    {.mnemonic = "v_wmma_f32_16x16x128_xx_yy"},      {.mnemonic = "v_wmma_f16_16x16x128_xx_yy"},
    {.mnemonic = "v_wmma_i32_16x16x64_iu8"},         {.mnemonic = "v_wmma_f32_16x16x128_f8f6f4"},
    {.mnemonic = "v_wmma_f32_32x16x128_f4"},         {.mnemonic = "v_wmma_scale_f32_16x16x128_f8f6f4"},
    {.mnemonic = "v_wmma_scale_f32_32x16x128_f4"},   {.mnemonic = "v_wmma_scale16_f32_16x16x128_f8f6f4"},
    {.mnemonic = "v_wmma_scale16_f32_32x16x128_f4"}, {.mnemonic = "v_swmmac_f32_16x16x64_f16"},
    {.mnemonic = "v_swmmac_f32_16x16x64_bf16"},      {.mnemonic = "v_swmmac_f16_16x16x64_f16"},
    {.mnemonic = "v_swmmac_bf16_16x16x64_bf16"},     {.mnemonic = "v_swmmac_bf16f32_16x16x64_bf16"},
    {.mnemonic = "v_swmmac_f32_16x16x128_xx_yy"},    {.mnemonic = "v_swmmac_f16_16x16x128_xx_yy"},
    {.mnemonic = "v_swmmac_i32_16x16x128_iu8"},
});

std::vector<ModifierRule> modifier_rules_of(const Instruction& i) {
  using enum Modifier;
  std::vector<ModifierRule> rules;
  const auto add = [&](std::initializer_list<ModifierRule> more) { rules.insert(rules.end(), more); };
  if (i.a_type == "f8f6f4") add({{kMatrixAFmt, Role::kFormatA, 4}, {kMatrixBFmt, Role::kFormatB, 4}});
  if (i.scaled()) {
    add({{kMatrixAScale, Role::kScaleLanesA, i.m == 32 ? 0 : 1, 0,
          "A's scales of a 32x16 tile fill all 32 lanes, so the result is undefined"},
         {kMatrixBScale, Role::kScaleLanesB, 1},
         {kMatrixAScaleFmt, Role::kScaleFormatA, 2},
         {kMatrixBScaleFmt, Role::kScaleFormatB, 2}});
  }
  if (i.sparse) add({{kIndexKey, Role::kIndexSet, 1, 0, "the field has one bit"}});
  if (i.scaled() || !i.a_type.ends_with("f4"))
    add({{kMatrixAReuse, Role::kIgnored, 1}, {kMatrixBReuse, Role::kIgnored, 1}});
  if (i.d->is_integer()) {
    add({{kNegLo, Role::kSigned, kBitA | kBitB, 0, "integer instructions have no modifier for C"},
         {kClamp, Role::kSaturate, 1}});
  } else {
    const int legal = i.sparse ? 0 : kBitC;
    const std::string_view limit =
        i.sparse ? "the CDNA5 guide reserves these bits" : "the CDNA5 guide reserves the bits for A and B";
    add({{kNegLo, Role::kNegateEven, legal, 0, limit}, {kNegHi, Role::kNegateOdd, legal, 0, limit}});
  }
  return rules;
}

void grade(Instruction& i) {
  const bool integer = i.d->is_integer();
  i.evidence = {.layout = Grade::kPublished, .arithmetic = integer ? Grade::kPublished : Grade::kAssumed};
  i.layout_source =
      i.sparse ? "AMD's CDNA5 ISA guide; the index as AMD's hip-fpsan and rocjitsu place it" : "AMD's CDNA5 ISA guide";
  i.arithmetic_source =
      integer ? "AMD's CDNA5 ISA guide" : "the simplest model that fits the CDNA5 guide; no capture is known";
  if (i.sparse && *i.c != *i.d) {
    i.evidence.assume_all(
        "D is disputed: the CDNA5 guide, followed here, has bf16 in four registers; LLVM 22 has f32 in eight");
  }
}

}  // namespace

std::vector<Instruction> cdna5_instructions(const Target& target) {
  std::vector<Instruction> instructions = expand(kRows, target, 32);
  for (Instruction& i : instructions) {
    i.layout_family = LayoutFamily::kCdna5;
    i.arithmetic = i.d->is_integer() ? "integer" : *i.a == kF32 ? "cdna5-f32" : "cdna5";
    i.modifier_rules = modifier_rules_of(i);
    if (*i.d != kF32) i.mode_rules.fp16_ovfl = ModeEffect::kSaturatesAssumed;
    grade(i);
  }
  return instructions;
}

}  // namespace wavemma::catalog
