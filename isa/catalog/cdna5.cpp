// CDNA5: gfx125x. No source gives cycles but for the f64 instruction, where they are from LLVM's schedule.

#include "wavemma/isa/catalog/rows.h"
#include "wavemma/isa/operation.h"

namespace wavemma {
namespace catalog::cdna5 {
namespace {

// Which chips have what, as LLVM 24's assembler takes it. gfx12-5-generic has only the f32 instruction.
constexpr std::string_view kDense = "gfx1250 gfx1251";
constexpr std::string_view kSparse = "gfx1250 gfx1251 gfx1250-strict";

constexpr Basis kGuide{Grade::kPublished, "AMD's CDNA5 ISA guide"};
constexpr Basis kSparseGuide{Grade::kPublished,
                             "AMD's CDNA5 ISA guide; the index as AMD's hip-fpsan and rocjitsu place it"};
constexpr Basis kDisputed{Grade::kAssumed, kSparseGuide.source};
constexpr Basis kSimplest{Grade::kAssumed, "the simplest model that fits the CDNA5 guide; no capture is known"};
constexpr Basis kEmulator{Grade::kAssumed, "AMD's rocjitsu, which does not claim to have checked it on a GPU"};

constexpr ModeRules kSaturates{.fp16_ovfl = ModeEffect::kSaturatesAssumed};

constexpr Doubt kIndexKey{
    .applies = [](const Operation& op) { return op.placement.index_set != 0; },
    .reason = "the CDNA5 guide demands index_key:0; as in LLVM, the index is read shifted right by half",
    .of_layout = true};
constexpr std::string_view kDisputedD =
    "D is disputed: the CDNA5 guide, followed here, has bf16 in four registers; LLVM 22 has f32 in eight";

constexpr ModifierRule kReuseA{.modifier = Modifier::kMatrixAReuse, .legal = 1};
constexpr ModifierRule kReuseB{.modifier = Modifier::kMatrixBReuse, .legal = 1};
constexpr ModifierRule kFormatA{.modifier = Modifier::kMatrixAFmt, .role = Role::kFormatA, .legal = 4};
constexpr ModifierRule kFormatB{.modifier = Modifier::kMatrixBFmt, .role = Role::kFormatB, .legal = 4};
constexpr ModifierRule kScaleLanesA{.modifier = Modifier::kMatrixAScale, .role = Role::kScaleLanesA, .legal = 1};
constexpr ModifierRule kFullScaleLanesA{
    .modifier = Modifier::kMatrixAScale,
    .role = Role::kScaleLanesA,
    .limit = "A's scales of a 32x16 tile fill all 32 lanes, so the result is undefined"};
constexpr ModifierRule kScaleLanesB{.modifier = Modifier::kMatrixBScale, .role = Role::kScaleLanesB, .legal = 1};
constexpr ModifierRule kScaleFormatA{.modifier = Modifier::kMatrixAScaleFmt, .role = Role::kScaleFormatA, .legal = 2};
constexpr ModifierRule kScaleFormatB{.modifier = Modifier::kMatrixBScaleFmt, .role = Role::kScaleFormatB, .legal = 2};
constexpr ModifierRule kIndexSet{
    .modifier = Modifier::kIndexKey, .role = Role::kIndexSet, .legal = 1, .limit = "the field has one bit"};
constexpr ModifierRule kSigned{.modifier = Modifier::kNegLo,
                               .role = Role::kSigned,
                               .legal = kBitA | kBitB,
                               .limit = "integer instructions have no modifier for C"};
constexpr ModifierRule kClamp{.modifier = Modifier::kClamp, .role = Role::kSaturate, .legal = 1};

constexpr std::string_view kOnlyC = "the CDNA5 guide reserves the bits for A and B";
constexpr ModifierRule kNegateC{
    .modifier = Modifier::kNegLo, .role = Role::kNegateEven, .legal = kBitC, .limit = kOnlyC};
constexpr ModifierRule kAbsoluteC{
    .modifier = Modifier::kNegHi, .role = Role::kNegateOdd, .legal = kBitC, .limit = kOnlyC};

ModifierRules dense(const Instruction& /*instruction*/) { return {kReuseA, kReuseB, kNegateC, kAbsoluteC}; }
ModifierRules dense_integer(const Instruction& /*instruction*/) { return {kReuseA, kReuseB, kSigned, kClamp}; }
ModifierRules any_format(const Instruction& /*instruction*/) { return {kFormatA, kFormatB, kNegateC, kAbsoluteC}; }
ModifierRules fp4(const Instruction& /*instruction*/) { return {kNegateC, kAbsoluteC}; }

ModifierRules scaled_any_format(const Instruction& /*instruction*/) {
  return {kFormatA,      kFormatB, kScaleLanesA, kScaleLanesB, kScaleFormatA,
          kScaleFormatB, kReuseA,  kReuseB,      kNegateC,     kAbsoluteC};
}

ModifierRules scaled_fp4(const Instruction& /*instruction*/) {
  return {kFullScaleLanesA, kScaleLanesB, kScaleFormatA, kScaleFormatB, kReuseA, kReuseB, kNegateC, kAbsoluteC};
}

ModifierRules f64(const Instruction& /*instruction*/) {
  return {kReuseA,
          kReuseB,
          {.modifier = Modifier::kNegLo, .role = Role::kNegate, .legal = kAllBits},
          {.modifier = Modifier::kNegHi,
           .role = Role::kAbsolute,
           .legal = kBitC,
           .limit = "LLVM does not encode the bits for A and B"}};
}

ModifierRules sparse(const Instruction& /*instruction*/) {
  constexpr std::string_view kReserved = "the CDNA5 guide reserves these bits";
  return {kIndexSet,
          kReuseA,
          kReuseB,
          {.modifier = Modifier::kNegLo, .role = Role::kNegateEven, .limit = kReserved},
          {.modifier = Modifier::kNegHi, .role = Role::kNegateOdd, .limit = kReserved}};
}

ModifierRules sparse_integer(const Instruction& /*instruction*/) {
  return {kIndexSet, kReuseA, kReuseB, kSigned, kClamp};
}

std::vector<Kind> instructions() {
  // clang-format off
  return {
      {.model = "cdna5-f32", .arithmetic = kSimplest, .layout = kGuide, .modifiers = dense,
       .rows = {{.mnemonic = "v_wmma_f32_16x16x4_f32", .opcodes = {0x5d}}}},
      {.model = "cdna5-f32", .arithmetic = kEmulator, .layout = kEmulator, .modifiers = f64,
       .newer_than_llvm_22 = true, .only_on = "gfx1251",
       .rows = {{.mnemonic = "v_wmma_f64_16x16x4_f64", .opcodes = {0x5b}, .cycles = 16}}},
      {.model = "cdna5", .arithmetic = kSimplest, .layout = kGuide, .modifiers = dense,
       .only_on = kDense,
       .rows = {{.mnemonic = "v_wmma_f32_16x16x32_f16", .opcodes = {0x60}},
                {.mnemonic = "v_wmma_f32_16x16x32_bf16", .opcodes = {0x62}},
                {.mnemonic = "v_wmma_f32_16x16x64_xx_yy", .opcodes = {0x6a, 0x6b, 0x6c, 0x6d}},
                {.mnemonic = "v_wmma_f32_16x16x128_xx_yy", .opcodes = {0x80, 0x81, 0x82, 0x83}}}},
      {.model = "cdna5", .arithmetic = kSimplest, .layout = kGuide, .modifiers = dense,
       .mode = kSaturates, .only_on = kDense,
       .rows = {{.mnemonic = "v_wmma_f16_16x16x32_f16", .opcodes = {0x61}},
                {.mnemonic = "v_wmma_bf16_16x16x32_bf16", .opcodes = {0x63}},
                {.mnemonic = "v_wmma_bf16f32_16x16x32_bf16", .opcodes = {0x64}},
                {.mnemonic = "v_wmma_f16_16x16x64_xx_yy", .opcodes = {0x6e, 0x6f, 0x70, 0x71}},
                {.mnemonic = "v_wmma_f16_16x16x128_xx_yy", .opcodes = {0x84, 0x85, 0x86, 0x87}}}},
      {.model = "integer", .arithmetic = kGuide, .layout = kGuide, .modifiers = dense_integer,
       .mode = kSaturates, .only_on = kDense,
       .rows = {{.mnemonic = "v_wmma_i32_16x16x64_iu8", .opcodes = {0x72}}}},
      {.model = "cdna5", .arithmetic = kSimplest, .layout = kGuide, .modifiers = any_format,
       .only_on = kDense,
       .rows = {{.mnemonic = "v_wmma_f32_16x16x128_f8f6f4", .opcodes = {0x33}}}},
      {.model = "cdna5", .arithmetic = kSimplest, .layout = kGuide, .modifiers = fp4,
       .only_on = kDense,
       .rows = {{.mnemonic = "v_wmma_f32_32x16x128_f4", .opcodes = {0x88}}}},
      {.model = "cdna5", .arithmetic = kSimplest, .layout = kGuide, .modifiers = scaled_any_format,
       .only_on = kDense,
       .rows = {{.mnemonic = "v_wmma_scale_f32_16x16x128_f8f6f4", .opcodes = {0x33}, .scale_prefix = 0x35},
                {.mnemonic = "v_wmma_scale16_f32_16x16x128_f8f6f4", .opcodes = {0x33}, .scale_prefix = 0x3a}}},
      {.model = "cdna5", .arithmetic = kSimplest, .layout = kGuide, .modifiers = scaled_fp4,
       .only_on = kDense,
       .rows = {{.mnemonic = "v_wmma_scale_f32_32x16x128_f4", .opcodes = {0x88}, .scale_prefix = 0x35},
                {.mnemonic = "v_wmma_scale16_f32_32x16x128_f4", .opcodes = {0x88}, .scale_prefix = 0x3a}}},
      {.model = "cdna5", .arithmetic = kSimplest, .layout = kSparseGuide, .modifiers = sparse,
       .doubts = {kIndexKey}, .only_on = kSparse,
       .rows = {{.mnemonic = "v_swmmac_f32_16x16x64_f16", .opcodes = {0x65}},
                {.mnemonic = "v_swmmac_f32_16x16x64_bf16", .opcodes = {0x66}},
                {.mnemonic = "v_swmmac_f32_16x16x128_xx_yy", .opcodes = {0x73, 0x74, 0x75, 0x76}}}},
      {.model = "cdna5", .arithmetic = kSimplest, .layout = kSparseGuide, .modifiers = sparse,
       .mode = kSaturates, .doubts = {kIndexKey}, .only_on = kSparse,
       .rows = {{.mnemonic = "v_swmmac_f16_16x16x64_f16", .opcodes = {0x67}},
                {.mnemonic = "v_swmmac_bf16_16x16x64_bf16", .opcodes = {0x68}},
                {.mnemonic = "v_swmmac_f16_16x16x128_xx_yy", .opcodes = {0x77, 0x78, 0x79, 0x7a}}}},
      {.model = "cdna5", .arithmetic = kSimplest, .layout = kDisputed, .modifiers = sparse,
       .mode = kSaturates, .doubts = {kIndexKey}, .note = kDisputedD, .only_on = kSparse,
       .rows = {{.mnemonic = "v_swmmac_bf16f32_16x16x64_bf16", .opcodes = {0x69}}}},
      {.model = "integer", .arithmetic = kGuide, .layout = kSparseGuide, .modifiers = sparse_integer,
       .mode = kSaturates, .doubts = {kIndexKey}, .only_on = kSparse,
       .rows = {{.mnemonic = "v_swmmac_i32_16x16x128_iu8", .opcodes = {0x7b}}}},
  };
  // clang-format on
}

}  // namespace
}  // namespace catalog::cdna5

constexpr InstructionSet kCdna5{
    .instructions = catalog::cdna5::instructions,
    .layout_family = LayoutFamily::kCdna5,
    .fp8 = &kE4m3Fn,
    .bf8 = &kE5m2,
    .registers = {.vgprs = 1024, .vgpr_granule = 16, .even_start = true, .scalar_scales = true},
    .compilers = {.builtins = BuiltinFamily::kGfx125, .iree_prefix = "WMMA"},
    .memory = {.lds_bytes = 320 << 10,
               .resources = ResourceLayout::kWide,
               .swizzles_scalar_offset = true,
               .scales_strides = true,
               .signed_vector_offsets = true,
               .half_loads_clear_rest = true,
               .loads_fill_in_order = false},
    .dispatch = {.has_ids_in_ttmps = true, .has_clusters = true},
    .lanes = {.has_ieee_mode = false,
              .keeps_high_half = true,
              .omod_always_applies = true,
              .packs_scalar_pairs = false,
              .fp8_saturates_infinity = true,
              .saturates_bf16 = true,
              .has_e5m3 = true,
              .splits_seeds = true},
};

}  // namespace wavemma
