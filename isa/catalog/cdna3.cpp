// CDNA3: gfx942. Cycles are those of AMD's matrix instruction calculator.

#include "wavemma/isa/catalog/mfma.h"

namespace wavemma {
namespace catalog::cdna3 {
namespace {

using namespace mfma;

constexpr Basis kCaptures{Grade::kMeasured, "MI300X captures by AMD's rocjitsu authors"};
constexpr Basis kConfirmed{Grade::kMeasured, "AMD's matrix instruction calculator, confirmed by captures"};

/// The guide contradicts itself on denormal control. gfx950 ignores FP16_OVFL here, although its guide says otherwise.
constexpr ModeRules kF32Mode{.fp16_ovfl = ModeEffect::kNoneAssumed, .fp_denorm = ModeEffect::kUnknown};
constexpr ModeRules kIntegerMode{.fp16_ovfl = ModeEffect::kSaturatesAssumed};

ModifierRules f64_signs(const Instruction& /*instruction*/) {
  return {{.modifier = Modifier::kCbsz, .legal = 7},
          {.modifier = Modifier::kAbid, .legal = 15},
          {.modifier = Modifier::kNeg, .role = Role::kNegate, .legal = kAllBits}};
}

std::vector<Kind> instructions() {
  // clang-format off
  return {
      {.model = "fma", .arithmetic = kPapers, .layout = kCalculator,
       .modifiers = defined_controls, .mode = kF32Mode,
       .rows = {{.mnemonic = "v_mfma_f32_32x32x1_2b_f32", .opcodes = {0x40}, .cycles = 64, .blocks = 2},
                {.mnemonic = "v_mfma_f32_16x16x1_4b_f32", .opcodes = {0x41}, .cycles = 32, .blocks = 4},
                {.mnemonic = "v_mfma_f32_4x4x1_16b_f32", .opcodes = {0x42}, .cycles = 8, .blocks = 16},
                {.mnemonic = "v_mfma_f32_32x32x2_f32", .opcodes = {0x44}, .cycles = 64},
                {.mnemonic = "v_mfma_f32_16x16x4_f32", .opcodes = {0x45}, .cycles = 32}}},
      {.model = "cdna3", .arithmetic = kCaptures, .layout = kConfirmed,
       .modifiers = captured_controls, .mode = kAlwaysFinite,
       .rows = {{.mnemonic = "v_mfma_f32_32x32x4_2b_f16", .opcodes = {0x48}, .cycles = 64, .blocks = 2},
                {.mnemonic = "v_mfma_f32_16x16x4_4b_f16", .opcodes = {0x49}, .cycles = 32, .blocks = 4},
                {.mnemonic = "v_mfma_f32_4x4x4_16b_f16", .opcodes = {0x4a}, .cycles = 8, .blocks = 16},
                {.mnemonic = "v_mfma_f32_32x32x4_2b_bf16", .opcodes = {0x5d}, .cycles = 64, .blocks = 2},
                {.mnemonic = "v_mfma_f32_16x16x4_4b_bf16", .opcodes = {0x5e}, .cycles = 32, .blocks = 4},
                {.mnemonic = "v_mfma_f32_4x4x4_16b_bf16", .opcodes = {0x5f}, .cycles = 8, .blocks = 16}}},
      {.model = "cdna3", .arithmetic = kCaptures, .layout = kConfirmed,
       .modifiers = ignored_controls, .mode = kAlwaysFinite,
       .rows = {{.mnemonic = "v_mfma_f32_32x32x8_f16", .opcodes = {0x4c}, .cycles = 32},
                {.mnemonic = "v_mfma_f32_16x16x16_f16", .opcodes = {0x4d}, .cycles = 16},
                {.mnemonic = "v_mfma_f32_32x32x8_bf16", .opcodes = {0x60}, .cycles = 32},
                {.mnemonic = "v_mfma_f32_16x16x16_bf16", .opcodes = {0x61}, .cycles = 16}}},
      {.model = "cdna3-fp8", .arithmetic = kCaptures, .layout = kConfirmed,
       .modifiers = ignored_controls, .mode = kAlwaysFinite,
       .rows = {{.mnemonic = "v_mfma_f32_32x32x16_xx_yy", .opcodes = {0x77, 0x76, 0x75, 0x74}, .cycles = 32},
                {.mnemonic = "v_mfma_f32_16x16x32_xx_yy", .opcodes = {0x73, 0x72, 0x71, 0x70}, .cycles = 16}}},
      {.model = "cdna3-xf32", .arithmetic = kCaptures, .layout = kConfirmed,
       .modifiers = ignored_controls, .mode = kAlwaysFinite,
       .rows = {{.mnemonic = "v_mfma_f32_32x32x4_xf32", .opcodes = {0x3f}, .cycles = 32},
                {.mnemonic = "v_mfma_f32_16x16x8_xf32", .opcodes = {0x3e}, .cycles = 16}}},
      {.model = "integer", .arithmetic = kGuides, .layout = kCalculator,
       .modifiers = defined_controls, .mode = kIntegerMode,
       .rows = {{.mnemonic = "v_mfma_i32_32x32x4_2b_i8", .opcodes = {0x50}, .cycles = 64, .blocks = 2},
                {.mnemonic = "v_mfma_i32_16x16x4_4b_i8", .opcodes = {0x51}, .cycles = 32, .blocks = 4},
                {.mnemonic = "v_mfma_i32_4x4x4_16b_i8", .opcodes = {0x52}, .cycles = 8, .blocks = 16}}},
      {.model = "integer", .arithmetic = kGuides, .layout = kCalculator,
       .modifiers = unknown_controls, .mode = kIntegerMode,
       .rows = {{.mnemonic = "v_mfma_i32_32x32x16_i8", .opcodes = {0x56}, .cycles = 32},
                {.mnemonic = "v_mfma_i32_16x16x32_i8", .opcodes = {0x57}, .cycles = 16}}},
      {.model = "fma", .arithmetic = kPapers, .layout = kCalculator,
       .modifiers = f64_signs,
       .rows = {{.mnemonic = "v_mfma_f64_16x16x4_f64", .opcodes = {0x6e}, .cycles = 32},
                {.mnemonic = "v_mfma_f64_4x4x4_4b_f64", .opcodes = {0x6f}, .cycles = 16, .blocks = 4}}},
      {.model = "cdna3", .arithmetic = kCaptures, .layout = kCalculator,
       .modifiers = index_sets, .mode = kAlwaysFinite, .takes_any_index_order = true,
       .rows = {{.mnemonic = "v_smfmac_f32_32x32x16_f16", .opcodes = {0x64}, .cycles = 32},
                {.mnemonic = "v_smfmac_f32_16x16x32_f16", .opcodes = {0x62}, .cycles = 16},
                {.mnemonic = "v_smfmac_f32_32x32x16_bf16", .opcodes = {0x68}, .cycles = 32},
                {.mnemonic = "v_smfmac_f32_16x16x32_bf16", .opcodes = {0x66}, .cycles = 16}}},
      {.model = "cdna3-fp8", .arithmetic = kCaptures, .layout = kCalculator,
       .modifiers = index_sets, .mode = kAlwaysFinite, .takes_any_index_order = true,
       .rows = {{.mnemonic = "v_smfmac_f32_32x32x32_xx_yy", .opcodes = {0x7f, 0x7e, 0x7d, 0x7c}, .cycles = 32},
                {.mnemonic = "v_smfmac_f32_16x16x64_xx_yy", .opcodes = {0x7b, 0x7a, 0x79, 0x78}, .cycles = 16}}},
      {.model = "integer", .arithmetic = kGuides, .layout = kCalculator,
       .modifiers = index_sets, .mode = kIntegerMode, .takes_any_index_order = true,
       .rows = {{.mnemonic = "v_smfmac_i32_32x32x32_i8", .opcodes = {0x6c}, .cycles = 32},
                {.mnemonic = "v_smfmac_i32_16x16x64_i8", .opcodes = {0x6a}, .cycles = 16}}},
  };
  // clang-format on
}

}  // namespace
}  // namespace catalog::cdna3

constexpr InstructionSet kCdna3{
    .instructions = catalog::cdna3::instructions,
    .layout_family = LayoutFamily::kMfma,
    .fp8 = &kE4m3Fnuz,
    .bf8 = &kE5m2Fnuz,
    .registers = {.has_agprs = true, .even_start = true, .longest_shifted_d = 4},
    .compilers = {.builtins = BuiltinFamily::kMfma,
                  .iree_prefix = "MFMA",
                  .has_old_mnemonics = true,
                  .has_iree_virtuals = true},
    .valu_delay = ValuDelay{.dense = 4, .sparse = 8},
    .memory = {.half_loads_clear_rest = true, .stores_count_as_loads = true, .most_lds_in_flight = 15},
    .dispatch = {.skips_preload_prologue = true},
    .lanes = {.fp8_saturates_infinity = true},
};

}  // namespace wavemma
