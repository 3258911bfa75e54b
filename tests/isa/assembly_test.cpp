#include "wavemma/isa/assembly.h"

#include "tests/support/refusal.h"
#include "wavemma/isa/assembly/inline_constant.h"
#include "wavemma/isa/builtin_call.h"
#include "wavemma/isa/formats/number.h"

namespace wavemma {
namespace {

using testing::HasSubstr;

/// `MNEMONIC MODIFIERS wave: a=v[0:1] ...`, with constants in hex.
std::string reading_of(std::string_view target, std::string_view text) {
  const AssemblyLine line = parse_assembly(target, text);
  std::string reading = to_string(line.operation) + " " + std::to_string(line.operation.instruction->wave) + ":";
  for (const Operand operand : kAllOperands) {
    const auto& [registers, constant] = line.operands[operand];
    if (!registers && !constant) continue;
    reading.append(" ").append(name_of(operand)).append("=");
    reading.append(registers ? to_string(*registers) : to_hex(line.operation.format(operand), *constant));
  }
  return reading;
}

std::string refusal_of(std::string_view target, std::string_view text) {
  return error_of([&] { (void)parse_assembly(target, text); });
}

TEST(Assembly, ReadsTheLinesOfEveryTool) {
  const std::string core = "v_mfma_f32_4x4x4_16b_f16 a[0:3], v[4:5], a[6:7], a[8:11] cbsz:1 abid:1";
  for (const std::string& line : {
           "\t" + core + " ; encoding: [0x00,0x89,0xca,0xd3]",
           "\t" + core + "// 000000001A2C: D3CA8900 14220D04\r\n",
           "    1a2c: 00 89 ca d3 04 0d 22 14\t" + core,
           "=> 0x00007ffff6a1 <v_kernel(float*, int) [clone .kd]+120>:\t" + core,
           "   0x00007ffff6a1 <+120>:\t" + core,
           "; a comment\n.LBB0_1: " + core + " /* another */",
           std::string("V_MFMA_F32_4X4X4F16 acc[0:3],v[ 4 : 5 ] , [a6,a7],a[8:11], abid:1 cbsz:1"),
       }) {
    EXPECT_EQ(reading_of("gfx942", line),
              "v_mfma_f32_4x4x4_16b_f16 cbsz:1 abid:1 64: a=v[4:5] b=a[6:7] c=a[8:11] d=a[0:3]")
        << line;
  }
}

TEST(Assembly, TellsTheWaveFromTheRegisters) {
  EXPECT_EQ(reading_of("gfx1201", "v_swmmac_f32_16x16x32_f16 v[1:4], v[5:6], v[7:10], v11 index_key:3"),
            "v_swmmac_f32_16x16x32_f16 index_key:3 64: a=v[5:6] b=v[7:10] c=v[1:4] d=v[1:4] index=v11");
  EXPECT_THAT(error_of([] {
                (void)parse_assembly("gfx1100", "v_wmma_f32_16x16x16_f16 v[0:3], v[8:15], v[16:23], 0", {.wave = 32});
              }),
              HasSubstr("it takes 8 registers for f32 in a wave of 32, not 4"));
}

TEST(Assembly, TakesHighVgprsFromLlvmsComments) {
  EXPECT_EQ(reading_of("",
                       "v_wmma_scale_f32_32x16x128_f4 v[0:15] /*v[256:271]*/, v[0:15], v[16:23] /*v[784:791]*/, "
                       "1.0 /*v0*/, s5, 0 matrix_b_reuse"),
            "v_wmma_scale_f32_32x16x128_f4 matrix_b_reuse 32: a=v[0:15] b=v[784:791] c=3f800000 d=v[256:271] "
            "scale_a=s5 scale_b=7f");
}

TEST(Assembly, RefusalsStateTheRule) {
  const std::string scaled = "v_wmma_scale_f32_32x16x128_f4 v[0:15], v[16:31], v[32:39], 0, ";
  const std::vector<std::array<std::string, 3>> cases{
      {"gfx908", "v_mfma_f32_4x4x1f32 v[0:3], v4, v5, v[0:3]", "v[0:3] as operand d: it must be in AGPRs"},
      {"gfx908", "v_mfma_f32_4x4x1f32 a[0:3], v4, v5, 0", "'0' as operand c: it must be registers"},
      {"gfx90a", "v_mfma_f32_4x4x1f32 a[0:3], v4, v5, v[0:3]", "both be in VGPRs or both in AGPRs"},
      {"gfx90a", "v_mfma_f32_4x4x1f32 a[1:4], v4, v5, 0", "start at an even number"},
      {"gfx90a", "v_mfma_f32_4x4x1f32 a[254:257], v4, v5, 0", "the last AGPR is a255"},
      {"gfx90a", "v_mfma_f32_4x4x1f32 a[0:3], v4, v5, 3.0", "an inline constant (the integers -16 to 64"},
      {"gfx90a", "v_mfma_f32_4x4x1f32 a[0:3], v4, v5", "takes 4 operands with commas between (d, a, b, c), not 3"},
      {"gfx90a", "v_mfma_f32_4x4x1f32 a[0:3], v4, v5, 0, v6", "not 5"},
      {"gfx90a", "v_mfma_f32_4x4x1f32", "not 0"},
      {"gfx90a", "v_mfma_f32_4x4x1f32 a[0:3], v4, v5, 0 clamp", "no such modifier"},
      {"gfx90a", "v_mfma_f32_4x4x1f32 a[3:0], v4, v5, 0", "'a[3:0]' as operand d"},
      {"gfx90a", "v_mfma_f32_16x16x1f32 a[0:15], v4, v5, a[2:17]", "C must be exactly D (a[0:15]) or apart"},
      {"gfx90a", "v_mfma_f32_4x4x1f32 /* a[0:3]", "has no end"},
      {"gfx90a", "s_nop 0\ns_nop 1", "one line of assembly, but found 2"},
      {"gfx90a", "label:", "no instruction"},
      {"gfx942", "VMFMA_F32_16x16x32_F16 v0, v1, v2, v3", "is virtual"},
      {"gfx950", "v_mfma_f32_16x16x128_f8f6f4 v[0:3], v[4:11], v[12:19], 0 cbsz:4", "4 registers for e2m1"},
      {"gfx1250", scaled + "1, 0", "'1' as operand scale_a"},
      {"gfx1250", scaled + "s106, 0", "the last SGPR is s105"},
      {"gfx1250", scaled + "v40, 0 matrix_a_scale_fmt:2 matrix_b_scale_fmt:2", "only as an E8M0 scale"},
  };
  for (const auto& [target, line, rule] : cases) EXPECT_THAT(refusal_of(target, line), HasSubstr(rule)) << line;
}

TEST(Assembly, OverlapOfDWithAnInputLowersTheGradeWhereItsEffectIsUnknown) {
  const auto grade = [](std::string_view target, std::string_view line) {
    return parse_assembly(target, line).operation.evidence.arithmetic;
  };
  EXPECT_EQ(grade("gfx942", "v_mfma_f32_16x16x16_f16 v[0:3], v[2:3], v[4:5], 0"), Grade::kAssumed);
  EXPECT_EQ(grade("gfx942", "v_mfma_f32_16x16x16_f16 v[0:3], a[2:3], v[4:5], v[2:5]"), Grade::kMeasured);
  EXPECT_EQ(grade("gfx942", "v_smfmac_i32_16x16x64_i8 v[0:3], v[4:5], v[6:9], v3"), Grade::kAssumed);
  EXPECT_EQ(grade("gfx1201", "v_wmma_f32_16x16x16_f16 v[0:7], v[0:3], v[4:7], 0"), Grade::kMeasured);
  EXPECT_THAT(
      parse_assembly("gfx1100", "v_wmma_f32_16x16x16_f16 v[0:7], v[0:7], v[8:15], v[0:7]").operation.evidence.notes,
      testing::ElementsAre(HasSubstr("only if D is elsewhere")));
}

TEST(Assembly, TextSaysWhatItCannotBe) {
  EXPECT_EQ(assembly_text(find_operation("gfx908", "v_mfma_f32_4x4x1f32")),
            "v_mfma_f32_4x4x1f32 a[0:3], v0, v1, a[4:7]");
  EXPECT_EQ(assembly_text(find_operation("gfx942", "VDMFMA_F32_8x16x64x2_F16")),
            "v_smfmac_f32_16x16x32_f16 v[0:3], v[4:5], v[6:9], v10 // VDMFMA_F32_8x16x64x2_F16 is virtual, and runs 2 "
            "of these");
  EXPECT_THAT(assembly_text(find_operation("gfx1201", "v_swmmac_f32_16x16x32_f16", {.modifiers = "neg_lo:[1,0,1]"})),
              HasSubstr("neg_lo:[1,0,1] // LLVM refuses neg_lo:[0,0,1]"));
}

TEST(InlineConstant, IntegersAreBitsAndFloatsAreValues) {
  struct Case {
    std::string_view text;
    const Format& format;
    std::optional<Code> code;
  };
  const std::vector<Case> cases{
      {"1", kF32, 1},
      {"-1", kF32, 0xffffffff},
      {"-16", kF16, 0xfff0},
      {"-2", kF64, 0xfffffffffffffffe},
      {"1.0", kI32, 0x3f800000},
      {"-0.5", kF16, 0xb800},
      {"4.0", kBf16, 0x4080},
      {"2.0", kF64, 0x4000000000000000},
      {"0.15915494", kF32, 0x3e22f983},
      {"0.15915494", kF16, 0x3118},
      {"0.15915494", kBf16, 0x3e22},
      {"0.15915494309189532", kF64, 0x3fc45f306dc9c882},
      {"0x3f800000", kF32, 0x3f800000},
      {"65", kI32, {}},
      {"-17", kI32, {}},
      {"-0.0", kF32, {}},
      {"1.0001", kF16, {}},
      {"0x10001", kF16, {}},
      {"nan", kF32, {}},
      {"", kF32, {}},
  };
  for (const Case& c : cases)
    EXPECT_EQ(parse_inline_constant(c.text, c.format), c.code) << c.text << " " << c.format.name;
}

TEST(BuiltinCall, IsAFunctionWithItsTypes) {
  EXPECT_EQ(builtin_call(find_operation("gfx1201", "v_wmma_f32_16x16x16_f16", {64, "neg_lo:[1,0,0]", {true}})),
            R"(// Compile with -mwavefrontsize64.
// The builtin has no argument for neg_lo:[1,0,0]; that takes inline assembly.
// The call does not set MODE fp16_ovfl:1.
using f16x4 = _Float16 __attribute__((ext_vector_type(4)));
using f32x4 = float __attribute__((ext_vector_type(4)));
__device__ f32x4 mma(f16x4 a, f16x4 b, f32x4 c) {
  return __builtin_amdgcn_wmma_f32_16x16x16_f16_w64_gfx12(a, b, c);
})");
  EXPECT_THAT(builtin_call(find_operation("gfx942", "VMFMA_F32_16x16x32_F16")),
              HasSubstr("is virtual and has no builtin"));
}

}  // namespace
}  // namespace wavemma
