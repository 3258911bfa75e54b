// RDNA4 and RDNA4m. Cycles are those of AMD's matrix instruction calculator, which has one figure for both wave sizes.

#include <algorithm>

#include "wavemma/isa/catalog/rdna.h"
#include "wavemma/isa/operation.h"

namespace wavemma {
namespace catalog::rdna4 {
namespace {

using namespace rdna;

constexpr Basis kCaptures{Grade::kMeasured, "R9700 captures by AMD's rocjitsu authors"};

constexpr Doubt kFactorSigns{
    .applies =
        [](const Operation& op) {
          return ((op.modifiers[Modifier::kNegLo] | op.modifiers[Modifier::kNegHi]) & (kBitA | kBitB)) != 0;
        },
    .reason = "what sign bits for A and B do on this instruction is unknown; they are ignored"};

/// A register has room for 16 indices, and a lane has at least a register of values.
ModifierRules with_index_key(const Instruction& i, ModifierRules rules) {
  const int values_per_lane = std::max(i.m * i.products() / i.wave, 32 / i.a->width());
  if (!i.sparse) return rules;
  rules.push_back({.modifier = Modifier::kIndexKey,
                   .role = Role::kIndexSet,
                   .legal = 16 / values_per_lane - 1,
                   .by_hand = 3,
                   .limit = "the index register holds no more sets"});
  return rules;
}

ModifierRules signs(const Instruction& /*instruction*/) {
  return {kNegateEven,
          kNegateOdd,
          kIdleClamp,
          kIdleOpSelHi,
          {.modifier = Modifier::kOpSel, .by_hand = kAllBits, .limit = "only RDNA3 has half-word accumulators"}};
}

/// LLVM refuses the bits for C here, but captures show what they do.
ModifierRules sparse_signs(const Instruction& i) { return with_index_key(i, {kNegateEven, kNegateOdd, kIdleClamp}); }

ModifierRules ignored_signs(const Instruction& i) {
  return with_index_key(i, {{.modifier = Modifier::kNegLo, .legal = kBitC, .by_hand = kAllBits, .limit = kNotAssembled},
                            {.modifier = Modifier::kNegHi, .legal = kBitC, .by_hand = kAllBits, .limit = kNotAssembled},
                            kIdleClamp});
}

ModifierRules signedness(const Instruction& i) {
  return with_index_key(i, {{.modifier = Modifier::kNegLo,
                             .role = Role::kSigned,
                             .legal = kBitA | kBitB,
                             .by_hand = kAllBits,
                             .limit = kNotAssembled},
                            {.modifier = Modifier::kNegHi, .by_hand = kAllBits, .limit = kNotAssembled},
                            kClamp});
}

std::vector<Kind> instructions() {
  // clang-format off
  return {
      {.model = "rdna4", .arithmetic = kCaptures, .layout = kConfirmedLayout, .modifiers = signs,
       .compilers_renumber_k = true,
       .rows = {{.mnemonic = "v_wmma_f32_16x16x16_f16", .opcodes = {0x40}, .cycles = 16},
                {.mnemonic = "v_wmma_f32_16x16x16_bf16", .opcodes = {0x41}, .cycles = 16}}},
      {.model = "rdna4", .arithmetic = kCaptures, .layout = kConfirmedLayout, .modifiers = signs,
       .mode = {.fp16_ovfl = ModeEffect::kSaturates}, .compilers_renumber_k = true,
       .rows = {{.mnemonic = "v_wmma_f16_16x16x16_f16", .opcodes = {0x42}, .cycles = 16}}},
      {.model = "rdna4", .arithmetic = kCaptures, .layout = kConfirmedLayout, .modifiers = signs,
       .compilers_renumber_k = true,
       .rows = {{.mnemonic = "v_wmma_bf16_16x16x16_bf16", .opcodes = {0x43}, .cycles = 16}}},
      {.model = "rdna4-fp8", .arithmetic = kCaptures, .layout = kConfirmedLayout, .modifiers = ignored_signs,
       .rows = {{.mnemonic = "v_wmma_f32_16x16x16_xx_yy", .opcodes = {0x46, 0x47, 0x48, 0x49}, .cycles = 8}}},
      {.model = "integer-8", .arithmetic = kCaptures, .layout = kConfirmedLayout, .modifiers = signedness,
       .rows = {{.mnemonic = "v_wmma_i32_16x16x16_iu8", .opcodes = {0x44}, .cycles = 8},
                {.mnemonic = "v_wmma_i32_16x16x16_iu4", .opcodes = {0x45}, .cycles = 8}}},
      {.model = "integer-16", .arithmetic = kCaptures, .layout = kConfirmedLayout, .modifiers = signedness,
       .rows = {{.mnemonic = "v_wmma_i32_16x16x32_iu4", .opcodes = {0x4a}, .cycles = 8}}},
      {.model = "rdna4", .arithmetic = kCaptures, .layout = kConfirmedLayout, .modifiers = sparse_signs,
       .rows = {{.mnemonic = "v_swmmac_f32_16x16x32_f16", .opcodes = {0x50}, .cycles = 16},
                {.mnemonic = "v_swmmac_f32_16x16x32_bf16", .opcodes = {0x51}, .cycles = 16}}},
      {.model = "rdna4", .arithmetic = kCaptures, .layout = kConfirmedLayout, .modifiers = sparse_signs,
       .mode = {.fp16_ovfl = ModeEffect::kSaturates},
       .rows = {{.mnemonic = "v_swmmac_f16_16x16x32_f16", .opcodes = {0x52}, .cycles = 16}}},
      {.model = "rdna4", .arithmetic = kCaptures, .layout = kConfirmedLayout, .modifiers = sparse_signs,
       .rows = {{.mnemonic = "v_swmmac_bf16_16x16x32_bf16", .opcodes = {0x53}, .cycles = 16}}},
      {.model = "rdna4-fp8", .arithmetic = kCaptures, .layout = kConfirmedLayout, .modifiers = ignored_signs,
       .doubts = {kFactorSigns},
       .rows = {{.mnemonic = "v_swmmac_f32_16x16x32_xx_yy", .opcodes = {0x57, 0x58, 0x59, 0x5a}, .cycles = 8}}},
      {.model = "integer-8", .arithmetic = kCaptures, .layout = kConfirmedLayout, .modifiers = signedness,
       .rows = {{.mnemonic = "v_swmmac_i32_16x16x32_iu8", .opcodes = {0x54}, .cycles = 8},
                {.mnemonic = "v_swmmac_i32_16x16x32_iu4", .opcodes = {0x55}, .cycles = 8}}},
      {.model = "integer-16", .arithmetic = kCaptures, .layout = kConfirmedLayout, .modifiers = signedness,
       .rows = {{.mnemonic = "v_swmmac_i32_16x16x64_iu4", .opcodes = {0x56}, .cycles = 8}}},
  };
  // clang-format on
}

}  // namespace
}  // namespace catalog::rdna4

constexpr InstructionSet kRdna4{
    .instructions = catalog::rdna4::instructions,
    .has_both_waves = true,
    .layout_family = LayoutFamily::kRdna4,
    .fp8 = &kE4m3Fn,
    .bf8 = &kE5m2,
    .registers = {.reads_before_writing = true},
    .compilers = {.builtins = BuiltinFamily::kGfx12, .iree_prefix = "WMMAR4"},
    .valu_delay = ValuDelay{},
    .memory = {.resources = ResourceLayout::kRdna,
               .swizzles_scalar_offset = true,
               .scales_strides = true,
               .loads_fill_in_order = false},
    .dispatch = {.has_ids_in_ttmps = true},
    .lanes = {.has_ieee_mode = false,
              .keeps_high_half = true,
              .omod_always_applies = true,
              .fp8_nan_is_negative = true,
              .dot2_arithmetic = "rdna4"},
};

/// gfx117x: RDNA4's matrix instructions in a gfx11 chip.
constexpr InstructionSet kRdna4m{
    .instructions = catalog::rdna4::instructions,
    .has_both_waves = true,
    .layout_family = LayoutFamily::kRdna4,
    .fp8 = &kE4m3Fn,
    .bf8 = &kE5m2,
    .registers = {.reads_before_writing = true},
    .compilers = {.builtins = BuiltinFamily::kGfx12, .iree_prefix = "WMMAR4"},
    .memory = {.resources = ResourceLayout::kRdna},
    .lanes = {.permute_lanes = 32, .keeps_high_half = true},
};

}  // namespace wavemma
