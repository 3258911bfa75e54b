// What LLVM makes of a call, where that is more than a copy of the arguments. The probes' tests cover the rest.

#include "wavemma/isa/builtins/intrinsic.h"

#include <gmock/gmock.h>

#include "tests/support/refusal.h"

namespace wavemma {
namespace {

using enum Operand;
using Arguments = std::vector<IntrinsicArgument>;
using testing::HasSubstr;

constexpr IntrinsicArgument kWord{32};
constexpr IntrinsicArgument kFalse{1, 0};
constexpr IntrinsicArgument i32(std::uint32_t value) { return {32, value}; }

IntrinsicCall read(std::string_view target, const std::string& name, const Arguments& arguments) {
  return read_intrinsic_call(find_target(target), find_target(target).default_wave, "llvm.amdgcn." + name, arguments);
}

const IntrinsicOperand* operand_of(const IntrinsicCall& call, Operand operand) {
  const auto found = std::ranges::find(call.operands, operand, &IntrinsicOperand::operand);
  return found == call.operands.end() ? nullptr : &*found;
}

IntrinsicCall scaled_mfma(IntrinsicArgument scale_a, IntrinsicArgument scale_b, int a_bits = 256) {
  return read("gfx950", "mfma.scale.f32.16x16x128.f8f6f4.v8i32.v8i32",
              {{a_bits}, {256}, {128}, i32(4), i32(0), i32(2), scale_a, i32(1), scale_b});
}

IntrinsicCall scaled_wmma(IntrinsicArgument scale_a, std::uint32_t scale_format = 0) {
  return read("gfx1250", "wmma.scale.f32.16x16x128.f8f6f4.v8f32.v8i32.v8i32",
              {i32(4),
               {256},
               i32(4),
               {256},
               {16, 0},
               {256},
               i32(0),
               i32(scale_format),
               scale_a,
               i32(0),
               i32(scale_format),
               kWord,
               kFalse,
               kFalse});
}

TEST(Intrinsic, OnlyTwoConstantZeroScalesSelectTheUnscaledMfma) {
  EXPECT_EQ(to_string(scaled_mfma(i32(0), i32(0)).operation), "v_mfma_f32_16x16x128_f8f6f4 cbsz:4");
  EXPECT_EQ(operand_of(scaled_mfma(i32(0), i32(0)), kScaleA), nullptr);
  const IntrinsicCall call = scaled_mfma(i32(0), kWord);
  EXPECT_EQ(to_string(call.operation), "v_mfma_scale_f32_16x16x128_f8f6f4 op_sel:[0,1,0] op_sel_hi:[1,0,0] cbsz:4");
  EXPECT_EQ(operand_of(call, kScaleA)->fill, std::nullopt);
}

TEST(Intrinsic, NarrowFormatsComeInLongOrShortVectors) {
  for (const int bits : {128, 256}) EXPECT_EQ(operand_of(scaled_mfma(kWord, kWord, bits), kA)->bytes, 16);
  EXPECT_THAT(error_of([] { (void)scaled_mfma(kWord, kWord, 64); }), HasSubstr("operand a has 64 bits"));
}

TEST(Intrinsic, Gfx1250ReadsOnlyTheInlineScaleZeroInAKnownWay) {
  EXPECT_EQ(operand_of(scaled_wmma(i32(0)), kScaleA)->fill, 0x7f7f7f7f);
  EXPECT_EQ(operand_of(scaled_wmma(i32(127)), kScaleA)->fill, std::nullopt);
  for (const std::uint32_t inline_constant : {1U, 64U, ~0U, 0x3f800000U})
    EXPECT_THAT(error_of([&] { (void)scaled_wmma(i32(inline_constant)); }), HasSubstr("unknown effect"));
  EXPECT_THAT(error_of([] { (void)scaled_wmma(i32(0), 2); }), HasSubstr("unknown effect"));
}

TEST(Intrinsic, OnlyTheTiedFormKeepsTheOtherHalvesOfC) {
  const Arguments arguments{{256}, {256}, {256}, {1, 1}};
  EXPECT_EQ(operand_of(read("gfx1100", "wmma.f16.16x16x16.f16.v16f16.v16f16", arguments), kD), nullptr);
  EXPECT_EQ(operand_of(read("gfx1100", "wmma.f16.16x16x16.f16.tied.v16f16.v16f16", arguments), kD)->argument, 2);
  EXPECT_THAT(error_of([] { (void)read("gfx1201", "wmma.f16.16x16x16.f16", {{128}, {128}, {128}, {1, 1}}); }),
              HasSubstr("only RDNA3 has half-word accumulators"));
}

TEST(Intrinsic, BlgpOfF64IsNeg) {
  EXPECT_EQ(to_string(read("gfx942", "mfma.f64.16x16x4f64", {{64}, {64}, {256}, i32(0), i32(0), i32(5)}).operation),
            "v_mfma_f64_16x16x4_f64 neg:[1,0,1]");
}

TEST(Intrinsic, AnIndexMustCoverWhatIsRead) {
  EXPECT_EQ(operand_of(read("gfx1201", "swmmac.f32.16x16x32.f16", {{128}, {256}, {256}, {16}}), kIndex)->bytes, 2);
  const auto wide = [](int bits) {
    return read("gfx1250", "swmmac.f32.16x16x128.fp8.fp8", {{256}, {512}, {256}, {bits}, kFalse, kFalse});
  };
  EXPECT_EQ(operand_of(wide(64), kIndex)->bytes, 8);
  EXPECT_THAT(error_of([&] { (void)wide(32); }), HasSubstr("index has 32 bits and the instruction reads 64"));
}

TEST(Intrinsic, InlineAssemblyTakesItsOperandsByNumber) {
  const auto read_text = [](std::string_view text) {
    return read_assembly_call(find_target("gfx1201"), 32, text, Arguments{{256}, {128}, {128}, {256}});
  };
  const IntrinsicCall call = read_text("v_wmma_f32_16x16x16_f16 $0, $2, $1, $3 neg_lo:[1,0,0]");
  EXPECT_EQ(to_string(call.operation), "v_wmma_f32_16x16x16_f16 neg_lo:[1,0,0]");
  EXPECT_EQ(operand_of(call, kA)->argument, 2);
  EXPECT_EQ(operand_of(call, kC)->argument, 3);
  for (const std::string operands : {"$0, $1, v[8:11], $3", "$0, $1, $2, 0 ; $3", "$0, $1, $2, v[64:71] ; $3"})
    EXPECT_REFUSED(read_text("v_wmma_f32_16x16x16_f16 " + operands), "must be a variable");
}

TEST(Intrinsic, RefusesCallsThatDoNotFit) {
  const auto error = [](const Arguments& arguments) {
    return error_of([&] { (void)read("gfx942", "mfma.f32.4x4x4f16", arguments); });
  };
  EXPECT_THAT(error({{64}, {64}, {128}}), HasSubstr("takes 6 arguments"));
  EXPECT_THAT(error({{64}, {64}, {128}, kWord, i32(0), i32(0)}), HasSubstr("cbsz must be a constant"));
  EXPECT_THAT(error({{64}, {64}, {128}, i32(16), i32(0), i32(0)}), HasSubstr("cbsz is 16"));
  EXPECT_THAT(error({{64}, {64}, {256}, i32(0), i32(0), i32(0)}), HasSubstr("operand c has 256 bits"));
}

}  // namespace
}  // namespace wavemma
