// CDNA4: gfx950. Cycles are those of AMD's CDNA4 ISA guide.

#include "wavemma/isa/catalog/mfma.h"
#include "wavemma/isa/operation.h"

namespace wavemma {
namespace catalog::cdna4 {
namespace {

using namespace mfma;
using enum Modifier;

constexpr Basis kCaptures{Grade::kMeasured, "33 outputs of an MI350X in all, from AMD's rocjitsu authors alone"};
constexpr Basis kFitted{Grade::kPublished,
                        "the model that AMD's rocjitsu authors fitted to an MI350X; no capture of this one is public"};
constexpr Basis kGuide{Grade::kPublished, "AMD's CDNA4 ISA guide"};

constexpr ModeRules kF32Mode{.fp_denorm = ModeEffect::kFlushes};
constexpr ModeRules kIntegerMode{.fp16_ovfl = ModeEffect::kSaturates};

constexpr Doubt kUndefinedControls{
    .applies = [](const Operation& op) { return op.uses_undefined_values(); },
    .reason = "the guide leaves these values of cbsz, abid and blgp undefined; they do here what they do on MI300X",
    .of_layout = true};

ModifierRules ignored_by_i8(const Instruction& /*instruction*/) {
  return {
      {.modifier = kCbsz, .undefined = 7}, {.modifier = kAbid, .undefined = 15}, {.modifier = kBlgp, .undefined = 7}};
}

ModifierRules f64_signs(const Instruction& /*instruction*/) {
  return {{.modifier = kCbsz, .role = Role::kAbsolute, .legal = kAllBits},
          {.modifier = kAbid, .legal = 15},
          {.modifier = kNeg, .role = Role::kNegate, .legal = kAllBits}};
}

ModifierRules formats(const Instruction& /*instruction*/) {
  constexpr std::string_view kUndefined = "formats 5 to 7 are undefined";
  return {{.modifier = kCbsz, .role = Role::kFormatA, .legal = 4, .limit = kUndefined},
          {.modifier = kBlgp, .role = Role::kFormatB, .legal = 4, .limit = kUndefined}};
}

ModifierRules formats_and_scales(const Instruction& instruction) {
  ModifierRules rules = formats(instruction);
  rules.push_back({.modifier = kOpSel, .role = Role::kScaleByteLow, .legal = kAllBits});
  rules.push_back({.modifier = kOpSelHi, .role = Role::kScaleByteHigh, .legal = kAllBits});
  return rules;
}

std::vector<Kind> instructions() {
  // clang-format off
  return {
      // With one block, the controls act on the groups of lanes that split K.
      {.model = "cdna4-fma", .arithmetic = kCaptures, .layout = kGuide,
       .modifiers = captured_controls, .mode = kF32Mode,
       .rows = {{.mnemonic = "v_mfma_f32_32x32x1_2b_f32", .opcodes = {0x40}, .cycles = 64, .blocks = 2},
                {.mnemonic = "v_mfma_f32_16x16x1_4b_f32", .opcodes = {0x41}, .cycles = 32, .blocks = 4},
                {.mnemonic = "v_mfma_f32_4x4x1_16b_f32", .opcodes = {0x42}, .cycles = 8, .blocks = 16},
                {.mnemonic = "v_mfma_f32_32x32x2_f32", .opcodes = {0x44}, .cycles = 64},
                {.mnemonic = "v_mfma_f32_16x16x4_f32", .opcodes = {0x45}, .cycles = 32}}},
      {.model = "cdna3", .arithmetic = kCaptures, .layout = kGuide,
       .modifiers = captured_controls, .mode = kAlwaysFinite, .doubts = {kPartialBroadcast, kUndefinedControls},
       .rows = {{.mnemonic = "v_mfma_f32_32x32x4_2b_f16", .opcodes = {0x48}, .cycles = 64, .blocks = 2},
                {.mnemonic = "v_mfma_f32_16x16x4_4b_f16", .opcodes = {0x49}, .cycles = 32, .blocks = 4},
                {.mnemonic = "v_mfma_f32_4x4x4_16b_f16", .opcodes = {0x4a}, .cycles = 8, .blocks = 16},
                {.mnemonic = "v_mfma_f32_32x32x4_2b_bf16", .opcodes = {0x5d}, .cycles = 64, .blocks = 2},
                {.mnemonic = "v_mfma_f32_16x16x4_4b_bf16", .opcodes = {0x5e}, .cycles = 32, .blocks = 4},
                {.mnemonic = "v_mfma_f32_4x4x4_16b_bf16", .opcodes = {0x5f}, .cycles = 8, .blocks = 16}}},
      {.model = "cdna3", .arithmetic = kCaptures, .layout = kGuide,
       .modifiers = ignored_controls, .mode = kAlwaysFinite, .doubts = {kUndefinedControls},
       .rows = {{.mnemonic = "v_mfma_f32_32x32x8_f16", .opcodes = {0x4c}, .cycles = 32},
                {.mnemonic = "v_mfma_f32_16x16x16_f16", .opcodes = {0x4d}, .cycles = 16},
                {.mnemonic = "v_mfma_f32_32x32x8_bf16", .opcodes = {0x60}, .cycles = 32},
                {.mnemonic = "v_mfma_f32_16x16x16_bf16", .opcodes = {0x61}, .cycles = 16}}},
      {.model = "cdna3", .arithmetic = kFitted, .layout = kGuide,
       .modifiers = unknown_controls, .mode = kAlwaysFinite,
       .rows = {{.mnemonic = "v_mfma_f32_32x32x16_f16", .opcodes = {0x55}, .cycles = 32},
                {.mnemonic = "v_mfma_f32_16x16x32_f16", .opcodes = {0x54}, .cycles = 16},
                {.mnemonic = "v_mfma_f32_32x32x16_bf16", .opcodes = {0x37}, .cycles = 32},
                {.mnemonic = "v_mfma_f32_16x16x32_bf16", .opcodes = {0x35}, .cycles = 16}}},
      {.model = "cdna4-fp8", .arithmetic = kFitted, .layout = kGuide,
       .modifiers = ignored_controls, .mode = kAlwaysFinite, .doubts = {kUndefinedControls},
       .rows = {{.mnemonic = "v_mfma_f32_32x32x16_fp8_fp8", .opcodes = {0x77}, .cycles = 32},
                {.mnemonic = "v_mfma_f32_32x32x16_fp8_bf8", .opcodes = {0x76}, .cycles = 32},
                {.mnemonic = "v_mfma_f32_32x32x16_bf8_fp8", .opcodes = {0x75}, .cycles = 32},
                {.mnemonic = "v_mfma_f32_16x16x32_fp8_fp8", .opcodes = {0x73}, .cycles = 16},
                {.mnemonic = "v_mfma_f32_16x16x32_fp8_bf8", .opcodes = {0x72}, .cycles = 16},
                {.mnemonic = "v_mfma_f32_16x16x32_bf8_fp8", .opcodes = {0x71}, .cycles = 16}}},
      {.model = "cdna4-fp8", .arithmetic = kCaptures, .layout = kGuide,
       .modifiers = ignored_controls, .mode = kAlwaysFinite, .doubts = {kUndefinedControls},
       .rows = {{.mnemonic = "v_mfma_f32_32x32x16_bf8_bf8", .opcodes = {0x74}, .cycles = 32},
                {.mnemonic = "v_mfma_f32_16x16x32_bf8_bf8", .opcodes = {0x70}, .cycles = 16}}},
      // The scaled forms come first, so that they get the builtin that both forms share.
      {.model = "cdna4-fp8", .narrow_model = "cdna4-f6f4", .arithmetic = kCaptures, .layout = kGuide,
       .modifiers = formats_and_scales, .mode = kAlwaysFinite,
       .rows = {{.mnemonic = "v_mfma_scale_f32_32x32x64_f8f6f4", .opcodes = {0x2e}, .cycles = 64, .scale_prefix = 0x2c},
                {.mnemonic = "v_mfma_scale_f32_16x16x128_f8f6f4", .opcodes = {0x2d}, .cycles = 32, .scale_prefix = 0x2c}}},
      {.model = "cdna4-fp8", .narrow_model = "cdna4-f6f4", .arithmetic = kCaptures, .layout = kGuide,
       .modifiers = formats, .mode = kAlwaysFinite,
       .rows = {{.mnemonic = "v_mfma_f32_32x32x64_f8f6f4", .opcodes = {0x2e}, .cycles = 64},
                {.mnemonic = "v_mfma_f32_16x16x128_f8f6f4", .opcodes = {0x2d}, .cycles = 32}}},
      {.model = "integer-16", .arithmetic = kFitted, .layout = kGuide,
       .modifiers = defined_controls, .mode = kIntegerMode, .doubts = {kPartialBroadcast},
       .rows = {{.mnemonic = "v_mfma_i32_32x32x4_2b_i8", .opcodes = {0x50}, .cycles = 64, .blocks = 2},
                {.mnemonic = "v_mfma_i32_16x16x4_4b_i8", .opcodes = {0x51}, .cycles = 32, .blocks = 4},
                {.mnemonic = "v_mfma_i32_4x4x4_16b_i8", .opcodes = {0x52}, .cycles = 8, .blocks = 16}}},
      {.model = "integer-16", .arithmetic = kFitted, .layout = kGuide,
       .modifiers = ignored_by_i8, .mode = kIntegerMode,
       .rows = {{.mnemonic = "v_mfma_i32_32x32x16_i8", .opcodes = {0x56}, .cycles = 32},
                {.mnemonic = "v_mfma_i32_16x16x32_i8", .opcodes = {0x57}, .cycles = 16},
                {.mnemonic = "v_mfma_i32_32x32x32_i8", .opcodes = {0x38}, .cycles = 32},
                {.mnemonic = "v_mfma_i32_16x16x64_i8", .opcodes = {0x36}, .cycles = 16}}},
      {.model = "cdna4-fma", .arithmetic = kCaptures, .layout = kGuide,
       .modifiers = f64_signs,
       .rows = {{.mnemonic = "v_mfma_f64_16x16x4_f64", .opcodes = {0x6e}, .cycles = 64},
                {.mnemonic = "v_mfma_f64_4x4x4_4b_f64", .opcodes = {0x6f}, .cycles = 32, .blocks = 4}}},
      {.model = "cdna3", .arithmetic = kFitted, .layout = kGuide,
       .modifiers = index_sets, .mode = kAlwaysFinite,
       .rows = {{.mnemonic = "v_smfmac_f32_32x32x16_f16", .opcodes = {0x64}, .cycles = 32},
                {.mnemonic = "v_smfmac_f32_16x16x32_f16", .opcodes = {0x62}, .cycles = 16},
                {.mnemonic = "v_smfmac_f32_32x32x16_bf16", .opcodes = {0x68}, .cycles = 32},
                {.mnemonic = "v_smfmac_f32_16x16x32_bf16", .opcodes = {0x66}, .cycles = 16},
                {.mnemonic = "v_smfmac_f32_32x32x32_f16", .opcodes = {0x5b}, .cycles = 32},
                {.mnemonic = "v_smfmac_f32_16x16x64_f16", .opcodes = {0x5a}, .cycles = 16},
                {.mnemonic = "v_smfmac_f32_32x32x32_bf16", .opcodes = {0x46}, .cycles = 32},
                {.mnemonic = "v_smfmac_f32_16x16x64_bf16", .opcodes = {0x39}, .cycles = 16}}},
      {.model = "cdna4-fp8", .arithmetic = kFitted, .layout = kGuide,
       .modifiers = index_sets, .mode = kAlwaysFinite,
       .rows = {{.mnemonic = "v_smfmac_f32_32x32x32_xx_yy", .opcodes = {0x7f, 0x7e, 0x7d, 0x7c}, .cycles = 32},
                {.mnemonic = "v_smfmac_f32_16x16x64_xx_yy", .opcodes = {0x7b, 0x7a, 0x79, 0x78}, .cycles = 16},
                {.mnemonic = "v_smfmac_f32_32x32x64_xx_yy", .opcodes = {0x53, 0x4f, 0x4e, 0x4b}, .cycles = 32},
                {.mnemonic = "v_smfmac_f32_16x16x128_xx_yy", .opcodes = {0x43, 0x3d, 0x3c, 0x3b}, .cycles = 16}}},
      {.model = "integer-16", .arithmetic = kFitted, .layout = kGuide,
       .modifiers = index_sets, .mode = kIntegerMode,
       .rows = {{.mnemonic = "v_smfmac_i32_32x32x32_i8", .opcodes = {0x6c}, .cycles = 32},
                {.mnemonic = "v_smfmac_i32_16x16x64_i8", .opcodes = {0x6a}, .cycles = 16},
                {.mnemonic = "v_smfmac_i32_32x32x64_i8", .opcodes = {0x47}, .cycles = 32},
                {.mnemonic = "v_smfmac_i32_16x16x128_i8", .opcodes = {0x3a}, .cycles = 16}}},
  };
  // clang-format on
}

}  // namespace
}  // namespace catalog::cdna4

constexpr InstructionSet kCdna4{
    .instructions = catalog::cdna4::instructions,
    .layout_family = LayoutFamily::kMfma,
    .fp8 = &kE4m3Fn,
    .bf8 = &kE5m2,
    .registers = {.has_agprs = true, .even_start = true, .longest_shifted_d = 4},
    .compilers = {.builtins = BuiltinFamily::kMfma,
                  .iree_prefix = "MFMA",
                  .has_old_mnemonics = true,
                  .has_iree_virtuals = true},
    .memory = {.lds_bytes = 160 << 10,
               .half_loads_clear_rest = true,
               .stores_count_as_loads = true,
               .most_lds_in_flight = 15},
    .dispatch = {.skips_preload_prologue = true},
    .lanes = {.fp8_saturates_infinity = true},
};

}  // namespace wavemma
