#include "wavemma/validation/cases.h"

#include "tests/support/refusal.h"

namespace wavemma {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

Registers filled(int count, int lanes, std::uint32_t word) { return {lanes, std::vector(count * lanes, word)}; }

/// A and B are zero, so D is C.
Case passing_c_through(std::string_view target, std::string_view name, std::uint32_t word) {
  const Operation op = find_operation(target, name);
  const auto operand = [&](Operand which, std::uint32_t fill) {
    return filled(op.register_count(which), op.instruction->wave, fill);
  };
  return {.operation = op,
          .data = RegistersCase{
              .operands = {.a = operand(Operand::kA, 0), .b = operand(Operand::kB, 0), .c = operand(Operand::kC, word)},
              .d = operand(Operand::kD, word)}};
}

RegistersCase& wave_of(Case& c) { return std::get<RegistersCase>(c.data); }

std::vector<std::string> differences(const Case& recorded, const Arithmetic* model = nullptr) {
  CaseRunner runner(model);
  std::vector<std::string> lines;
  for (const Mismatch& mismatch : verify_case(runner, recorded).mismatches) {
    lines.push_back(describe(*recorded.operation.instruction, mismatch));
  }
  return lines;
}

TEST(Verify, NamesTheElementThatDiffers) {
  Case c = passing_c_through("gfx942", "v_mfma_f32_16x16x4_4b_f16", 0x3f800000);
  EXPECT_THAT(differences(c), IsEmpty());
  wave_of(c).d.at(6, 21) = 0x40000000;
  EXPECT_THAT(differences(c),
              ElementsAre("D[6][5] of block 1 (lane 21, register 6): expected 40000000 (2), computed 3f800000 (1)"));
}

TEST(Verify, TheSignOfZeroCounts) {
  Case c = passing_c_through("gfx950", "v_mfma_f32_16x16x16_f16", 0);
  wave_of(c).d.at(0, 0) = 0x80000000;
  EXPECT_EQ(differences(c).size(), 1);
}

TEST(Verify, NanBitsCountOnlyWhereTheyWereMeasured) {
  const auto nan_case = [](std::string_view target, Code d) {
    return Case{.operation = find_operation(target, "v_mfma_f32_4x4x4f16"),
                .data = ElementCase{.operands = {.a = {0x7e00, 0, 0, 0}, .b = {0, 0, 0, 0}}, .d = d}};
  };
  EXPECT_THAT(differences(nan_case("gfx942", 0xffc00000)), IsEmpty());
  EXPECT_EQ(differences(nan_case("gfx942", 0x7fc00001)).size(), 1);
  EXPECT_THAT(differences(nan_case("gfx942", 0x7fc00001), &find_arithmetic("exact")), IsEmpty());
  EXPECT_THAT(differences(nan_case("gfx90a", 0x7fc00001)), IsEmpty());
  EXPECT_EQ(differences(nan_case("gfx90a", 0x7f800000)).size(), 1);
}

TEST(Verify, EachHalfOfAPackedWordIsANumber) {
  Case c = passing_c_through("gfx1200", "v_wmma_f16_16x16x16_f16", 0x7e003c00);
  wave_of(c).d.at(0, 0) = 0xfe013c00;
  EXPECT_THAT(differences(c), IsEmpty());
  wave_of(c).d.at(0, 0) = 0xfe014000;
  EXPECT_THAT(differences(c), ElementsAre("D[0][0] (lane 0, register 0): expected 4000 (2), computed 3c00 (1)"));
}

TEST(Verify, TheHalfThatIsNotWrittenMustKeepItsBits) {
  Case c = passing_c_through("gfx1151", "v_wmma_f16_16x16x16_f16", 0x7e003c00);
  wave_of(c).operands.d_before = filled(8, 32, 0x7e000000);
  EXPECT_THAT(differences(c), IsEmpty());
  wave_of(c).d.at(1, 2) = 0x7e013c00;
  EXPECT_THAT(
      differences(c),
      ElementsAre("destination bits outside D (lane 2, register 1): expected the word 7e013c00, computed 7e003c00"));
}

TEST(Verify, AnF64IsJudgedAcrossItsTwoWords) {
  Case nans = passing_c_through("gfx942", "v_mfma_f64_4x4x4_4b_f64", 0x7ff81234);
  EXPECT_THAT(differences(nans), IsEmpty());
  // As an f32 the low word would be a NaN.
  Case finite = passing_c_through("gfx942", "v_mfma_f64_4x4x4_4b_f64", 0x7fc00000);
  ++wave_of(finite).d.at(0, 0);
  EXPECT_EQ(differences(finite).size(), 1);
  wave_of(finite).recorded.assign(128, true);
  wave_of(finite).recorded[64] = false;
  EXPECT_EQ(differences(finite).size(), 1);
  wave_of(finite).recorded.flip();
  EXPECT_THAT(differences(finite), IsEmpty());
}

TEST(Verify, ACaseThatRecordsNothingDoesNotPass) {
  Case c = passing_c_through("gfx1201", "v_wmma_f32_16x16x16_f16", 0);
  wave_of(c).recorded.assign(256, false);
  EXPECT_REFUSED(differences(c), "records no d");
  wave_of(c).d = {};
  EXPECT_REFUSED(differences(c), "records no d");
}

TEST(CaseRunner, OneCasesEvidenceDoesNotStickToTheNext) {
  CaseRunner runner;
  const Case equal_copies = passing_c_through("gfx1100", "v_wmma_f32_16x16x16_f16", 0);
  Case unequal_copies = equal_copies;
  wave_of(unequal_copies).operands.a.at(0, 16) = 0x3c00;
  EXPECT_EQ(runner.run(unequal_copies).evidence->arithmetic, Grade::kAssumed);
  EXPECT_EQ(runner.run(equal_copies).evidence->arithmetic, Grade::kMeasured);
}

}  // namespace
}  // namespace wavemma
