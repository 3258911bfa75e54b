#include "wavemma/sim/gemm/schedule.h"

#include <gmock/gmock.h>

#include "wavemma/support/error.h"

namespace wavemma {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

std::vector<Index> order(const char* target, const char* instruction, const char* k_order,
                         const OperationOptions& options = {}) {
  return k_permutation(find_operation(target, instruction, options), k_order);
}
std::vector<Index> list(const char* text) { return parse_index_list(text, 1000, "the list"); }

TEST(KOrder, EightValuesALaneExchangeTheMiddleStepsOnRdna4) {
  for (const char* name : {"8", "iree", "FlyDSL"}) {
    EXPECT_EQ(order("gfx1201", "v_wmma_f32_16x16x16_f16", name), list("0-3,8-11,4-7,12-15")) << name;
  }
  EXPECT_EQ(order("gfx1201", "v_wmma_f32_16x16x16_f16", "iree", {.wave = 64}), list("0-15"));
}

TEST(KOrder, ARunLongerThanALanesShareFeedsSeveralInstructions) {
  EXPECT_EQ(order("gfx942", "v_mfma_f32_16x16x16_f16", "8"), list("0-3,8-11,16-19,24-27,4-7,12-15,20-23,28-31"));
  EXPECT_EQ(order("gfx942", "v_mfma_f32_16x16x32_fp8_fp8", "4"), list("0-3,16-19,4-7,20-23,8-11,24-27,12-15,28-31"));
}

TEST(KOrder, TheCompilersOrderIsTheIsasElsewhere) {
  EXPECT_EQ(order("gfx942", "v_mfma_f32_32x32x8_f16", "iree"), list("0-7"));
  EXPECT_EQ(order("gfx1100", "v_wmma_f32_16x16x16_f16", "16"), list("0-15"));
  EXPECT_EQ(order("gfx1201", "v_wmma_f32_16x16x16_fp8_fp8", "flydsl"), list("0-15"));
  EXPECT_EQ(order("gfx942", "VMFMA_F32_16x16x32_F8E4M3FNUZ", "iree"), list("0-31"));
  EXPECT_EQ(order("gfx1250", "v_wmma_f32_16x16x32_f16", "flydsl"), list("0-31"));
  EXPECT_EQ(order("gfx1250", "v_wmma_f32_16x16x32_f16", "iree"), list("0-7,16-23,8-15,24-31"));
}

TEST(KOrder, TheDefaultIsTheIsasUnlessCompilersAgreeOnAnother) {
  for (const char* target : {"gfx1200", "gfx1201", "gfx1170"})
    EXPECT_EQ(order(target, "v_wmma_bf16_16x16x16_bf16", ""), list("0-3,8-11,4-7,12-15")) << target;
  EXPECT_EQ(order("gfx1201", "v_wmma_f32_16x16x16_f16", "", {.wave = 64}), list("0-15"));
  EXPECT_EQ(order("gfx1201", "v_swmmac_f32_16x16x32_f16", ""), list("0-31"));
  EXPECT_EQ(order("gfx950", "v_mfma_f32_32x32x64_f8f6f4", ""), list("0-63"));
}

TEST(KOrder, RocwmmaGivesEachHalfWaveOfRdna3ItsOwn) {
  const Operation rdna3 = find_operation("gfx1100", "v_wmma_f32_16x16x16_f16");
  EXPECT_THAT(k_permutations(rdna3, "rocwmma"), ElementsAre(list("0-15"), list("8-15,0-7")));
  EXPECT_THAT(k_permutations(rdna3, "rocwmma-2024"), ElementsAre(list("0,1,8,9,2,3,10,11,4,5,12,13,6,7,14,15"),
                                                                 list("8,9,0,1,10,11,2,3,12,13,4,5,14,15,6,7")));
  EXPECT_THAT(k_permutations(find_operation("gfx1201", "v_wmma_f32_16x16x16_f16"), "rocwmma"),
              ElementsAre(list("0-3,8-11,4-7,12-15")));
}

TEST(KOrder, RefusesWhatWouldBeAnotherProduct) {
  const auto refused = [](const char* target, const char* instruction, const char* k_order, const char* message,
                          const char* modifiers = "") {
    EXPECT_THAT([&] { order(target, instruction, k_order, {.modifiers = modifiers}); },
                ThrowsMessage<Error>(HasSubstr(message)));
  };
  refused("gfx950", "v_mfma_scale_f32_16x16x128_f8f6f4", "32", "under one scale");
  refused("gfx950", "v_mfma_f32_16x16x128_f8f6f4", "32", "would be multiplied by the wrong k", "blgp:4");
  refused("gfx942", "v_smfmac_f32_16x16x32_f16", "2", "group of four");
  refused("gfx942", "v_mfma_f32_16x16x16_f16", "6", "power of two");
  refused("gfx942", "v_mfma_f32_16x16x16_f16", "0-11", "multiple of 16");
  refused("gfx942", "v_mfma_f32_16x16x16_f16", "0-14,14", "lacks 15");
  refused("gfx942", "v_mfma_f32_16x16x16_f16", "0-15/8-15,0-7", "only on RDNA3");
  refused("gfx1100", "v_wmma_f32_16x16x16_f16", "0-15/0-31", "two lists of one length");
  refused("gfx942", "v_mfma_f32_16x16x16_f16", "triton", "give isa, iree, flydsl");
}

TEST(IndexList, TakesNumbersAndBothKindsOfRange) {
  EXPECT_THAT(parse_index_list("[7, 1-3 8:]", 10, "rows"), ElementsAre(7, 1, 2, 3, 8, 9));
  EXPECT_THAT(parse_index_list(":2", 10, "rows"), ElementsAre(0, 1));
  for (const char* bad : {"", "10", "3-1", "2:2", "-1", "0:11", "1-2-3", "x", "0:99999999999999999999"}) {
    EXPECT_THROW((void)parse_index_list(bad, 10, "rows"), Error) << bad;
  }
}

}  // namespace
}  // namespace wavemma
