#include "wavemma/isa/operation.h"

#include "tests/support/refusal.h"
#include "tests/support/rows.h"
#include "wavemma/isa/catalog/rows.h"

namespace wavemma {
namespace {

using enum Grade;

Operation with(std::string_view target, std::string_view name, const std::string& modifiers,
               Encoding encoding = Encoding::kAssembler) {
  return find_operation(target, name, {.modifiers = modifiers, .encoding = encoding});
}

Operation under(std::string_view target, std::string_view name, std::string_view mode) {
  return find_operation(target, name, {.mode = parse_mode(mode)});
}

TEST(Modifiers, AreReadInAnyOrderAndWrittenInTheAssemblers) {
  const auto again = [](std::string_view text) { return to_string(parse_modifiers(text)); };
  EXPECT_EQ(again("blgp:2 abid:1  cbsz:0x1"), "cbsz:1 abid:1 blgp:2");
  EXPECT_EQ(again("clamp neg_lo:[1, 0, 1]"), "neg_lo:[1,0,1] clamp");
  EXPECT_EQ(again("CBSZ = 1, abid : 1"), "cbsz:1 abid:1");
  EXPECT_EQ(again("matrix_a_fmt:4"), "matrix_a_fmt:MATRIX_FMT_FP4");
  EXPECT_EQ(again("cbsz:0 op_sel:[0,0]"), "");
  EXPECT_EQ(parse_modifiers("neg_lo:[1,1,0]")[Modifier::kNegLo], kBitA | kBitB);
}

TEST(Modifiers, BadTextIsRefused) {
  EXPECT_REFUSED(parse_modifiers("cbzs:1"), "the nearest are cbsz");
  EXPECT_REFUSED(parse_modifiers("cbsz:1 cbsz:1"), "given twice");
  EXPECT_REFUSED(parse_modifiers("clamp:0"), "takes no value");
  EXPECT_REFUSED(parse_modifiers("matrix_a_fmt:FP9"), "MATRIX_FMT_FP8");
  for (const char* text : {"cbsz", "cbsz:", "cbsz:8", "cbsz:-1", "cbsz:1.0", "cbsz:4294967297"}) {
    EXPECT_REFUSED(parse_modifiers(text), "cbsz takes 0 to 7") << text;
  }
  for (const char* text : {"neg_lo:1", "neg_lo:[]", "neg_lo:[2,0,0]", "neg_lo:[1,0,0,0]", "neg_lo:[1,0"}) {
    EXPECT_REFUSED(parse_modifiers(text), "a bit each for A, B and C") << text;
  }
}

TEST(Modifiers, CbszHasFourMeanings) {
  EXPECT_TRUE(with("gfx950", "v_mfma_f64_16x16x4_f64", "cbsz:2").signs.absolute_b);
  EXPECT_EQ(with("gfx950", "v_mfma_f32_4x4x4_16b_f16", "cbsz:4").placement.broadcast_size, 4);
  EXPECT_EQ(with("gfx950", "v_mfma_f32_16x16x128_f8f6f4", "cbsz:4").a->name, "e2m1");
  EXPECT_EQ(with("gfx942", "v_smfmac_f32_16x16x32_f16", "abid:2").placement.index_set, 2);
  EXPECT_EQ(with("gfx942", "v_smfmac_f32_16x16x32_f16", "cbsz:1 abid:2").placement.index_set, 0);
}

TEST(Modifiers, NegLoIsSignednessOnIntegersAndNegationOnFloats) {
  const Operation integer = with("gfx1201", "v_wmma_i32_16x16x16_iu8", "neg_lo:[0,1,0]");
  EXPECT_EQ(integer.a->name, "u8");
  EXPECT_EQ(integer.b->name, "i8");
  const Signs signs = with("gfx1201", "v_wmma_f32_16x16x16_f16", "neg_lo:[1,0,1] neg_hi:[1,1,1]").signs;
  EXPECT_TRUE(signs.negates_product(0));
  EXPECT_FALSE(signs.negates_product(1));
  EXPECT_EQ(signs.apply_to_c(kF32, 0x3f800000), 0xbf800000);
  EXPECT_EQ(signs.apply_to_c(kF32, 0xbf800000), 0xbf800000);
}

TEST(Modifiers, NarrowFormatsTakeFewerRegistersAndCycles) {
  const Operation op = with("gfx950", "v_mfma_scale_f32_16x16x128_f8f6f4", "cbsz:2 blgp:4");
  EXPECT_EQ(op.register_count(Operand::kA), 6);
  EXPECT_EQ(op.register_count(Operand::kB), 4);
  EXPECT_EQ(op.cycles(), 16);
  EXPECT_EQ(with("gfx950", "v_mfma_scale_f32_16x16x128_f8f6f4", "blgp:4").cycles(), 32);
}

TEST(Modifiers, FormatsSelectThem) {
  const Operation scaled = find_operation("gfx950", "v_mfma_scale_f32_16x16x128_f8f6f4");
  EXPECT_EQ(to_string(with_formats(scaled, {.a = &kE2m1, .b = &kE3m2}).modifiers), "cbsz:4 blgp:3");
  EXPECT_REFUSED(with_formats(scaled, {.a = &kF16}), "not f16");
  EXPECT_REFUSED(with_formats(with("gfx1100", "v_wmma_i32_16x16x16_iu8", "neg_lo:[0,1,0]"), {.a = &kI8}),
                 "contradicts");
}

TEST(Legality, ARefusalNamesTheRuleAndWhatIsAllowed) {
  EXPECT_REFUSED(with("gfx942", "v_mfma_i32_16x16x4_4b_i8", "cbsz:3"),
                 "number of blocks. Allowed: cbsz:0..2 abid:0..3");
  EXPECT_REFUSED(with("gfx942", "v_mfma_i32_16x16x4_4b_i8", "cbsz:1 abid:2"), "below 2^cbsz. Allowed: abid:0..1");
  EXPECT_REFUSED(with("gfx950", "v_mfma_f32_16x16x32_f16", "clamp"), "no such modifier. Allowed: no modifiers");
  EXPECT_REFUSED(with("gfx942", "v_mfma_f64_16x16x4_f64", "blgp:1"), "neg:[a,b,c]");
  EXPECT_REFUSED(with("gfx1201", "v_swmmac_f32_16x16x32_f16", "index_key:2"), "index_key:0..1");
  EXPECT_REFUSED(with("gfx950", "v_mfma_f32_16x16x128_f8f6f4", "cbsz:5"), "undefined");
  EXPECT_REFUSED(with("gfx1250", "v_wmma_scale_f32_16x16x128_f8f6f4", "matrix_a_scale_fmt:2"), "need fp4 data");
  EXPECT_REFUSED(with("gfx1250", "v_wmma_scale_f32_32x16x128_f4", "matrix_a_scale_fmt:2"), "equal scale formats");
  EXPECT_REFUSED(with("gfx1250", "v_wmma_scale_f32_32x16x128_f4", "matrix_a_scale:1"), "fill all 32 lanes");
}

TEST(Legality, AnUnknownEffectIsRefusedAndADocumentedNoOpIsNot) {
  EXPECT_REFUSED(with("gfx950", "v_mfma_f32_16x16x32_f16", "blgp:1"), "unknown");
  EXPECT_REFUSED(with("gfx942", "v_mfma_f32_16x16x16_f16", "cbsz:5"), "no capture shows");
  EXPECT_REFUSED(with("gfx90a", "v_mfma_f64_4x4x4f64", "cbsz:1"), "unknown");
  EXPECT_EQ(with("gfx942", "v_mfma_f64_4x4x4_4b_f64", "cbsz:1 abid:1").placement.broadcast_size, 0);
}

TEST(Legality, MachineCodeMaySetBitsThatTheAssemblerRefuses) {
  EXPECT_REFUSED(with("gfx1201", "v_wmma_f32_16x16x16_f16", "clamp"), "only integer instructions");
  EXPECT_FALSE(with("gfx1201", "v_wmma_f32_16x16x16_f16", "clamp", Encoding::kByHand).saturate);
  EXPECT_REFUSED(with("gfx950", "v_mfma_f32_16x16x32_f16", "blgp:1", Encoding::kByHand), "unknown");
}

TEST(Mode, IsReadAndWritten) {
  EXPECT_EQ(parse_mode("fp_round=3, FP16_OVFL"), (Mode{.fp16_ovfl = true, .fp_round = 3, .fp_denorm = 15}));
  EXPECT_EQ(to_string(parse_mode("fp_denorm:0 fp_round:0")), "fp_denorm:0");
  EXPECT_REFUSED(parse_mode("fp_round:16"), "0 to 15");
  EXPECT_REFUSED(parse_mode("ieee:1"), "unknown MODE field");
  EXPECT_REFUSED(parse_mode("fp_round"), "fp_round:N");
  EXPECT_EQ(parse_mode("fp_round:1 fp_round:2").fp_round, 2);
}

TEST(Mode, OnRdnaOnlyOverflowToF16Listens) {
  constexpr std::string_view kAll = "fp16_ovfl:1 fp_round:15 fp_denorm:0";
  EXPECT_TRUE(under("gfx1100", "v_wmma_f16_16x16x16_f16", kAll).saturate);
  EXPECT_EQ(under("gfx1100", "v_wmma_f16_16x16x16_f16", kAll).evidence.arithmetic, kMeasured);
  EXPECT_FALSE(under("gfx1201", "v_wmma_f32_16x16x16_f16", kAll).saturate);
  EXPECT_FALSE(under("gfx1201", "v_wmma_bf16_16x16x16_bf16", kAll).saturate);
}

TEST(Mode, AnUnknownEffectIsRefused) {
  EXPECT_REFUSED(under("gfx90a", "v_mfma_f32_16x16x16f16", "fp_round:1"), "MODE fp_round:1: its effect is unknown");
  EXPECT_REFUSED(under("gfx942", "v_mfma_f32_16x16x4_f32", "fp_denorm:0"), "its effect is unknown");
  EXPECT_REFUSED(under("gfx950", "v_mfma_f32_16x16x4_f32", "fp_denorm:13"), "0 (flush) or 3 (keep)");
  EXPECT_EQ(under("gfx942", "v_mfma_f32_16x16x16_f16", "fp_round:3 fp_denorm:0").evidence.arithmetic, kMeasured);
}

bool is_guessed(const Instruction& row) {
  return row.target->name == "gfx1154" || row.target->name.starts_with("gfx117");
}
bool is_narrow_float(const Instruction& row) {
  return !row.d->is_integer() && row.a_type != "f32" && row.a_type != "f64";
}

/// The kinds of which an MI350X's outputs are public.
bool was_captured_on_gfx950(const Instruction& row) {
  if (row.sparse || row.d->is_integer()) return false;
  if (row.a->width() == 16) return row.m * row.k <= 256;
  return row.a_type != "fp8" && row.b_type != "fp8";
}

Grade expected_arithmetic(const Instruction& row) {
  const std::string_view chip = row.target->name;
  if (chip == "gfx1100" || chip == "gfx1201") return kMeasured;
  if (is_guessed(row) || (row.target->architecture == "CDNA5" && !row.d->is_integer())) return kAssumed;
  if (row.mnemonic.starts_with("VDMFMA")) return kPublished;
  if (chip == "gfx950")
    return was_captured_on_gfx950(row.is_virtual() ? real_instruction_of(row) : row) ? kMeasured : kPublished;
  return chip == "gfx942" && is_narrow_float(row) ? kMeasured : kPublished;
}

Grade expected_layout(const Instruction& row) {
  const std::string_view chip = row.target->name;
  if (chip == "gfx1100" || chip == "gfx1201") return kMeasured;
  if (chip == "gfx942" && is_narrow_float(row) && kind_of(row) == "dense") return kMeasured;
  const bool doubted = row.mnemonic == "v_swmmac_bf16f32_16x16x64_bf16" || row.mnemonic == "v_wmma_f64_16x16x4_f64";
  return doubted || is_guessed(row) ? kAssumed : kPublished;
}

TEST(Grades, FollowTheEvidenceForEveryRow) {
  for (const Instruction* row : every_row()) {
    EXPECT_EQ(row->evidence.layout, expected_layout(*row)) << label_of(*row);
    EXPECT_EQ(row->evidence.arithmetic, expected_arithmetic(*row)) << label_of(*row);
  }
}

TEST(Grades, ASiblingChipSaysWhereItsModelWasMeasured) {
  EXPECT_THAT(find_operation("gfx1151", "v_wmma_f32_16x16x16_f16").evidence.notes,
              testing::ElementsAre(testing::HasSubstr("measured on gfx1100")));
}

TEST(Grades, AChipThatIsAddedDoesNotInheritMeasured) {
  for (Target added : all_targets()) {
    added.name = "added";
    added.representative = false;
    for (const Instruction& row : catalog::build_rows(added)) {
      EXPECT_NE(row.evidence.layout, kMeasured) << label_of(row);
      EXPECT_NE(row.evidence.arithmetic, kMeasured) << label_of(row);
    }
  }
}

TEST(Grades, APartialBroadcastIsAssumedUnlessItWasCaptured) {
  EXPECT_EQ(with("gfx942", "v_mfma_f32_16x16x4_4b_f16", "cbsz:1").evidence.layout, kMeasured);
  EXPECT_EQ(with("gfx90a", "v_mfma_f32_16x16x4f16", "cbsz:2 abid:1").evidence.arithmetic, kPublished);
  const Evidence partial = with("gfx90a", "v_mfma_f32_16x16x4f16", "cbsz:1").evidence;
  EXPECT_EQ(partial.layout, kAssumed);
  EXPECT_EQ(partial.arithmetic, kAssumed);
  EXPECT_EQ(partial.notes.size(), 1);
}

TEST(Grades, WhatIsCarriedOverBetweenGfx942AndGfx950IsAssumed) {
  EXPECT_EQ(with("gfx942", "v_mfma_f32_16x16x16_f16", "blgp:1").evidence.layout, kMeasured);
  EXPECT_EQ(with("gfx950", "v_mfma_f32_16x16x16_f16", "blgp:1").evidence.layout, kAssumed);
  EXPECT_EQ(under("gfx950", "v_mfma_f32_16x16x4_f32", "fp16_ovfl").evidence.arithmetic, kMeasured);
  EXPECT_EQ(under("gfx942", "v_mfma_f32_16x16x4_f32", "fp16_ovfl").evidence.arithmetic, kAssumed);
}

TEST(Grades, SaturationOnGfx1250IsAssumed) {
  EXPECT_EQ(with("gfx1250", "v_wmma_i32_16x16x64_iu8", "").evidence.arithmetic, kPublished);
  EXPECT_EQ(with("gfx1250", "v_wmma_i32_16x16x64_iu8", "clamp").evidence.arithmetic, kAssumed);
}

}  // namespace
}  // namespace wavemma
