// RDNA3 and RDNA3.5. Cycles are those of AMD's matrix instruction calculator, which has one figure for both wave sizes.

#include "wavemma/isa/catalog/rdna.h"

namespace wavemma {
namespace catalog::rdna3 {
namespace {

using namespace rdna;

constexpr Basis kCaptures{Grade::kMeasured, "W7900 captures by AMD's rocjitsu authors"};

ModifierRules signs(const Instruction& /*instruction*/) { return {kNegateEven, kNegateOdd, kIdleClamp, kIdleOpSelHi}; }

ModifierRules signs_and_halves(const Instruction& /*instruction*/) {
  return {kNegateEven,
          kNegateOdd,
          kIdleClamp,
          {.modifier = Modifier::kOpSel, .role = Role::kAccumulatorHalf, .legal = kAllBits},
          {.modifier = Modifier::kOpSelHi, .legal = kAllBits}};
}

ModifierRules signedness(const Instruction& /*instruction*/) {
  return {{.modifier = Modifier::kNegLo, .role = Role::kSigned, .legal = kAllBits},
          {.modifier = Modifier::kNegHi, .legal = kAllBits},
          kClamp};
}

std::vector<Kind> instructions() {
  // clang-format off
  return {
      {.model = "rdna3", .arithmetic = kCaptures, .layout = kConfirmedLayout, .modifiers = signs,
       .rows = {{.mnemonic = "v_wmma_f32_16x16x16_f16", .opcodes = {0x40}, .cycles = 32},
                {.mnemonic = "v_wmma_f32_16x16x16_bf16", .opcodes = {0x41}, .cycles = 32}}},
      {.model = "rdna3", .arithmetic = kCaptures, .layout = kConfirmedLayout, .modifiers = signs_and_halves,
       .mode = {.fp16_ovfl = ModeEffect::kSaturates},
       .rows = {{.mnemonic = "v_wmma_f16_16x16x16_f16", .opcodes = {0x42}, .cycles = 32}}},
      {.model = "rdna3", .arithmetic = kCaptures, .layout = kConfirmedLayout, .modifiers = signs_and_halves,
       .rows = {{.mnemonic = "v_wmma_bf16_16x16x16_bf16", .opcodes = {0x43}, .cycles = 32}}},
      {.model = "integer-2", .arithmetic = kCaptures, .layout = kConfirmedLayout, .modifiers = signedness,
       .rows = {{.mnemonic = "v_wmma_i32_16x16x16_iu8", .opcodes = {0x44}, .cycles = 32}}},
      {.model = "integer-4", .arithmetic = kCaptures, .layout = kConfirmedLayout, .modifiers = signedness,
       .rows = {{.mnemonic = "v_wmma_i32_16x16x16_iu4", .opcodes = {0x45}, .cycles = 16}}},
  };
  // clang-format on
}

}  // namespace
}  // namespace catalog::rdna3

constexpr InstructionSet kRdna3{
    .instructions = catalog::rdna3::instructions,
    .has_both_waves = true,
    .layout_family = LayoutFamily::kRdna3,
    .lanes_per_copy = 16,
    .word_per_result = true,
    .registers = {.reads_before_writing = true, .in_place_c_is_exclusive = true},
    .compilers = {.builtins = BuiltinFamily::kGfx11, .iree_prefix = "WMMAR3"},
    .valu_delay = ValuDelay{},
    .memory = {.resources = ResourceLayout::kRdna},
    .lanes = {.permute_lanes = 32, .keeps_high_half = true, .dot2_arithmetic = "rdna3"},
};

}  // namespace wavemma
