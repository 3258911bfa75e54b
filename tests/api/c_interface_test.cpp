#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <memory>

#include "wavemma/sim/wave.h"
#include "wavemma/validation/patterns/patterns.h"
#include "wavemma/wavemma_c.h"

namespace wavemma {
namespace {

using testing::HasSubstr;

auto open_instruction(const wavemma_request& request) {
  return std::unique_ptr<wavemma_instruction, void (*)(wavemma_instruction*)>(wavemma_open(&request), wavemma_close);
}

TEST(CInterface, AccumulatesInPlaceAsTheScalarDefinitionDoes) {
  for (const wavemma_request& request : {
           wavemma_request{.target = "mi300x", .name = "v_mfma_f32_16x16x4_4b_f16", .modifiers = "cbsz:1 abid:1"},
           {.target = "gfx942", .name = "v_smfmac_f32_16x16x32_bf16"},
           {.target = "gfx942", .name = "v_mfma_f64_16x16x4_f64"},
           {.target = "gfx950", .name = "v_mfma_scale_f32_16x16x128_f8f6f4", .modifiers = "cbsz:4 blgp:2"},
           {.target = "gfx1201", .name = "v_wmma_f16_16x16x16_f16", .wave = 64},
       }) {
    const Operation op = find_operation(
        request.target, request.name, {.wave = 64, .modifiers = request.modifiers != nullptr ? request.modifiers : ""});
    WaveOperands x = generate_wave(op, {}, 0);
    const Registers expected = WaveExecutor(op, Path::kScalar).run(x).d;
    const auto instruction = open_instruction(request);
    ASSERT_NE(instruction, nullptr) << wavemma_error();
    EXPECT_EQ(wavemma_register_count(instruction.get(), WAVEMMA_D), expected.count());
    const wavemma_registers registers{x.a.words.data(),     x.b.words.data(),       x.c.words.data(),
                                      x.index.words.data(), x.scale_a.words.data(), x.scale_b.words.data(),
                                      x.c.words.data()};
    ASSERT_EQ(wavemma_run(instruction.get(), &registers), 0) << wavemma_error();
    EXPECT_EQ(x.c, expected) << request.name;
  }
}

TEST(CInterface, UnequalCopiesLowerTheEvidence) {
  const auto wmma = open_instruction({.target = "gfx1100", .name = "v_wmma_f32_16x16x16_f16"});
  EXPECT_EQ(wavemma_evidence_of(wmma.get()).arithmetic, WAVEMMA_MEASURED);
  Registers a = Registers::zeros(8, 32);
  Registers d = a;
  a.at(0, 0) = 0x3c00;
  const wavemma_registers registers{.a = a.words.data(), .b = a.words.data(), .d = d.words.data()};
  ASSERT_EQ(wavemma_run(wmma.get(), &registers), 0);
  EXPECT_EQ(wavemma_evidence_of(wmma.get()).arithmetic, WAVEMMA_ASSUMED);
  EXPECT_THAT(wavemma_evidence_of(wmma.get()).note, HasSubstr("copies"));
}

TEST(CInterface, SaysWhatIsWrong) {
  EXPECT_EQ(wavemma_open(nullptr), nullptr);
  EXPECT_EQ(open_instruction({.target = "gfx1100", .name = "v_mfma_f32_16x16x16_f16"}), nullptr);
  EXPECT_THAT(wavemma_error(), HasSubstr("gfx1100 has no v_mfma_f32_16x16x16_f16"));
  EXPECT_EQ(open_instruction({.target = "gfx942", .name = "VDMFMA_F32_8x16x64x2_F16"}), nullptr);
  EXPECT_THAT(wavemma_error(), HasSubstr("is no machine instruction"));

  const auto sparse = open_instruction({.target = "gfx942", .name = "v_smfmac_f32_16x16x32_f16"});
  Registers words = Registers::zeros(4, 64);
  const wavemma_registers registers{.a = words.words.data(), .b = words.words.data(), .d = words.words.data()};
  EXPECT_EQ(wavemma_run(sparse.get(), &registers), -1);
  EXPECT_THAT(wavemma_error(), HasSubstr("operand index"));
}

}  // namespace
}  // namespace wavemma
