// CDNA1: gfx908. Cycles are those of AMD's matrix instruction calculator.

#include "wavemma/isa/catalog/mfma.h"

namespace wavemma {
namespace catalog::cdna1 {
namespace {

using namespace mfma;

std::vector<Kind> instructions() {
  // clang-format off
  return {
      {.model = "fma", .arithmetic = kPapers, .layout = kCalculator,
       .modifiers = defined_controls, .mode = kUnknownMode, .doubts = {kPartialBroadcast},
       .rows = {{.mnemonic = "v_mfma_f32_32x32x1f32", .opcodes = {0x40}, .cycles = 64, .blocks = 2},
                {.mnemonic = "v_mfma_f32_16x16x1f32", .opcodes = {0x41}, .cycles = 32, .blocks = 4},
                {.mnemonic = "v_mfma_f32_4x4x1f32", .opcodes = {0x42}, .cycles = 8, .blocks = 16},
                {.mnemonic = "v_mfma_f32_32x32x2f32", .opcodes = {0x44}, .cycles = 64},
                {.mnemonic = "v_mfma_f32_16x16x4f32", .opcodes = {0x45}, .cycles = 32}}},
      {.model = "cdna1", .arithmetic = kPapers, .layout = kCalculator,
       .modifiers = defined_controls, .mode = kUnknownMode, .doubts = {kPartialBroadcast},
       .rows = {{.mnemonic = "v_mfma_f32_32x32x4f16", .opcodes = {0x48}, .cycles = 64, .blocks = 2},
                {.mnemonic = "v_mfma_f32_16x16x4f16", .opcodes = {0x49}, .cycles = 32, .blocks = 4},
                {.mnemonic = "v_mfma_f32_4x4x4f16", .opcodes = {0x4a}, .cycles = 8, .blocks = 16},
                {.mnemonic = "v_mfma_f32_32x32x8f16", .opcodes = {0x4c}, .cycles = 64},
                {.mnemonic = "v_mfma_f32_16x16x16f16", .opcodes = {0x4d}, .cycles = 32}}},
      {.model = "cdna1-bf16", .arithmetic = kPapers, .layout = kCalculator,
       .modifiers = defined_controls, .mode = kUnknownMode, .doubts = {kPartialBroadcast},
       .rows = {{.mnemonic = "v_mfma_f32_32x32x2bf16", .opcodes = {0x68}, .cycles = 64, .blocks = 2},
                {.mnemonic = "v_mfma_f32_16x16x2bf16", .opcodes = {0x69}, .cycles = 32, .blocks = 4},
                {.mnemonic = "v_mfma_f32_4x4x2bf16", .opcodes = {0x6b}, .cycles = 8, .blocks = 16},
                {.mnemonic = "v_mfma_f32_32x32x4bf16", .opcodes = {0x6c}, .cycles = 64},
                {.mnemonic = "v_mfma_f32_16x16x8bf16", .opcodes = {0x6d}, .cycles = 32}}},
      {.model = "integer", .arithmetic = kGuides, .layout = kCalculator,
       .modifiers = defined_controls, .mode = kUnknownMode, .doubts = {kPartialBroadcast},
       .rows = {{.mnemonic = "v_mfma_i32_32x32x4i8", .opcodes = {0x50}, .cycles = 64, .blocks = 2},
                {.mnemonic = "v_mfma_i32_16x16x4i8", .opcodes = {0x51}, .cycles = 32, .blocks = 4},
                {.mnemonic = "v_mfma_i32_4x4x4i8", .opcodes = {0x52}, .cycles = 8, .blocks = 16},
                {.mnemonic = "v_mfma_i32_32x32x8i8", .opcodes = {0x54}, .cycles = 64},
                {.mnemonic = "v_mfma_i32_16x16x16i8", .opcodes = {0x55}, .cycles = 32}}},
  };
  // clang-format on
}

}  // namespace
}  // namespace catalog::cdna1

constexpr InstructionSet kCdna1{
    .instructions = catalog::cdna1::instructions,
    .layout_family = LayoutFamily::kMfma,
    .registers = {.vgpr_granule = 4,
                  .has_agprs = true,
                  .accumulates_in_vgprs = false,
                  .constant_c = false,
                  .longest_shifted_d = 4},
    .compilers = {.builtins = BuiltinFamily::kMfma, .iree_prefix = "MFMA"},
    .valu_delay = ValuDelay{.dense = 8, .f32 = 8},
    .memory = {.range_counts_scalar_offset = false,
               .half_loads_clear_rest = true,
               .stores_count_as_loads = true,
               .most_lds_in_flight = 15,
               .atomics_flush_f32 = true},
    .dispatch = {.packs_item_ids = false, .has_scratch_offset = true},
};

}  // namespace wavemma
