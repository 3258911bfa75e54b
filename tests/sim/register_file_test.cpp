// Expected words are worked out in the comments. 3c00 is 1 in f16, and 4000 is 2.

#include "wavemma/sim/register_file.h"

#include "tests/io/scratch.h"
#include "wavemma/io/register_dump.h"
#include "wavemma/isa/catalog/catalog.h"

namespace wavemma {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

struct Outcome {
  RegisterFile file;
  Evidence evidence;

  const std::vector<std::uint32_t>& operator[](std::string_view name) const {
    return file.at(*parse_register_range(name));
  }
};

Outcome run(std::string_view target, std::string_view text, std::string_view dump) {
  const AssemblyLine line = parse_assembly(target, text);
  Outcome outcome{parse_register_dump(dump, "dump").registers};
  outcome.evidence = execute(line.operation, line.operands, outcome.file).evidence;
  return outcome;
}

TEST(RegisterFile, VgprsAndAgprsOfOneNumberAreDifferentRegisters) {
  // D[i][j] = A[i] * B[j] + C, with B[j] in lane j and row i of D in register i. 2 * 3 + 1 = 7; 2 * 4 + 2 = 10.
  const Outcome after = run("gfx942", "v_mfma_f32_4x4x1_16b_f32 a[4:7], v4, a9, a[0:3]",
                            "v4: 40000000; a9 {0x40400000, 0x40800000 <repeats 63 times>}; v9: 0; a[0:2]: 3f800000; "
                            "a3: 40000000");
  EXPECT_EQ(after["a4"][0], 0x40e00000);
  EXPECT_EQ(after["a7"][1], 0x41200000);
  EXPECT_THAT(after["v4"], ElementsAre(0x40000000));
}

TEST(RegisterFile, SourcesAreReadBeforeDIsWritten) {
  // 16 * (1 * 2) = 32.
  const Outcome rdna =
      run("gfx1201", "v_wmma_f32_16x16x16_f16 v[0:7], v[0:3], v[4:7], 0", "v[0:3]: 3c003c00; v[4:7]: 40004000");
  for (const auto& [name, words] : rdna.file) EXPECT_THAT(words, Each(0x42000000)) << to_string(name);
  EXPECT_EQ(rdna.evidence.arithmetic, Grade::kMeasured);

  // C two registers below D: 0 + (1, 2, 3, 4) moves up.
  const Outcome cdna =
      run("gfx942", "v_mfma_i32_16x16x32_i8 v[2:5], v[8:9], v[8:9], v[0:3]", "v[0:3]: 1 2 3 4; v[8:9]: 0");
  EXPECT_THAT(cdna["v2"], Each(1));
  EXPECT_THAT(cdna["v4"], Each(3));
}

TEST(RegisterFile, AHalfWordResultKeepsTheDestinationsOtherHalf) {
  // 16 * (1 * 1) is 4c00; plus C's low half, 1, is 4c40; plus its high half, 2, is 4c80.
  const std::string line = "v_wmma_f16_16x16x16_f16 v[0:7], v[8:15], v[8:15], v[16:23]";
  const std::string sources = "v[8:15]: 3c003c00; v[16:23]: 40003c00";
  EXPECT_THAT(run("gfx1100", line, sources + "; v[0:7]: aaaabbbb")["v7"], Each(0xaaaa4c40));
  EXPECT_THAT(run("gfx1100", line + " op_sel:[0,0,1]", sources + "; v[0:7]: aaaabbbb")["v0"], Each(0x4c80bbbb));
  const Outcome unknown = run("gfx1100", line, sources);
  EXPECT_THAT(unknown["v0"], Each(0x4c40));
  EXPECT_THAT(unknown.evidence.notes, ElementsAre(HasSubstr("lacks v[0:7]")));
}

TEST(RegisterFile, AnInlineCFillsEveryElement) {
  const std::string ones = "v[8:15]: 3c003c00";
  // 16 - 4 = 12.
  EXPECT_THAT(run("gfx942", "v_mfma_f32_16x16x16_f16 v[0:3], v[8:9], v[8:9], -4.0", ones)["v3"], Each(0x41400000));
  // 16 + 0.5 in both halves.
  EXPECT_THAT(run("gfx1201", "v_wmma_f16_16x16x16_f16 v[0:3], v[8:11], v[8:11], 0.5", ones)["v3"], Each(0x4c204c20));
  // 32 * (1 * 1) - 3, and 32 + the bits of 1.0.
  EXPECT_THAT(run("gfx942", "v_mfma_i32_16x16x32_i8 v[0:3], v[8:9], v[8:9], -3", "v[8:9]: 01010101")["v1"], Each(29));
  EXPECT_THAT(run("gfx942", "v_mfma_i32_16x16x32_i8 v[0:3], v[8:9], v[8:9], 1.0", "v[8:9]: 01010101")["v1"],
              Each(0x3f800020));
  // 4 * (1 * 1) + 2 = 6, which is 4018000000000000.
  const Outcome wide = run("gfx90a", "v_mfma_f64_16x16x4f64 v[0:7], v[8:9], v[8:9], 2.0", "v[8:9]: 0 3ff00000");
  EXPECT_THAT(wide["v6"], Each(0));
  EXPECT_THAT(wide["v7"], Each(0x40180000));
}

TEST(RegisterFile, ASparseInstructionAddsToItsDestination) {
  // Positions 0 and 1 meet B's ones and skip its twos: 16 + 1 = 17.
  const std::string line = "v_smfmac_f32_16x16x32_f16 v[0:3], v[4:5], v[6:9], v10";
  const std::string sources = "v[4:5]: 3c003c00; v[6:9]: 3c003c00 40004000 3c003c00 40004000; v10: 0x44";
  EXPECT_THAT(run("gfx942", line, sources + "; v[0:3]: 3f800000")["v2"], Each(0x41880000));
  EXPECT_THAT(error_of([&] { run("gfx942", line, sources); }), HasSubstr("v[0:3] (operand c)"));
}

TEST(RegisterFile, AScalarScaleIsItsLowByteAndZeroIsOne) {
  // fp4's 2 is 1. 128 * (1 * 1), times 2^(0x81 - 127), is 512.
  const std::string dump = "v[16:39]: 22222222; s4: 01020381";
  for (const char* line : {"v_wmma_scale_f32_32x16x128_f4 v[0:15], v[16:31], v[32:39], 0, s4, 0",
                           "v_wmma_scale16_f32_32x16x128_f4 v[0:15], v[16:31], v[32:39], 0, 0, s[4:5]"}) {
    EXPECT_THAT(run("gfx1250", line, dump)["v15"], Each(0x44000000)) << line;
  }
}

TEST(RegisterFile, EveryInstructionWritesItsDestinationAndNothingElse) {
  const RegisterFile zeros = parse_register_dump("v[0:127]: 0; a[0:127]: 0", "dump").registers;
  for (const Target& target : all_targets()) {
    if (!target.representative) continue;
    for (const Instruction& row : instructions_of(target)) {
      const AssemblyLine line = parse_assembly(target.name, assembly_text(make_operation(row)));
      RegisterFile file = zeros;
      execute(line.operation, line.operands, file);
      RegisterFile expected = zeros;
      const RegisterRange d = *line.operands[Operand::kD].registers;
      for (int reg = 0; reg < d.count; ++reg) expected[d[reg]].assign(row.wave, 0);
      EXPECT_TRUE(file == expected) << target.name << " " << row.mnemonic;
    }
  }
}

TEST(RegisterFile, ErrorsNameTheRegisters) {
  const auto refusal = [](std::string_view dump) {
    return error_of([&] { run("gfx1201", "v_wmma_f32_16x16x16_f16 v[0:7], v[8:11], v[12:15], 0", dump); });
  };
  EXPECT_EQ(refusal("v9: 0; v[12:14]: 0"),
            "the dump lacks source registers: v8, v[10:11] (operand a); v15 (operand b)");
  EXPECT_THAT(refusal("v[8:15] {0x0 <repeats 64 times>}"), HasSubstr("v8 has 64 lanes"));
}

}  // namespace
}  // namespace wavemma
