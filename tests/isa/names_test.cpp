#include "wavemma/isa/lookup/names.h"

#include <set>

#include "tests/support/refusal.h"
#include "tests/support/rows.h"
#include "wavemma/isa/lookup/search.h"
#include "wavemma/isa/operation.h"

namespace wavemma {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

TEST(Targets, ChipsArchitecturesAndProductsResolve) {
  const std::vector<std::pair<const char*, const char*>> names{{"gfx942", "gfx942"},
                                                               {"GFX942:sramecc+:xnack-", "gfx942"},
                                                               {"cdna3", "gfx942"},
                                                               {"MI300X", "gfx942"},
                                                               {"mi100", "gfx908"},
                                                               {"MI250X", "gfx90a"},
                                                               {"CDNA4", "gfx950"},
                                                               {"mi355x", "gfx950"},
                                                               {"rdna3", "gfx1100"},
                                                               {"gfx11-generic", "gfx1100"},
                                                               {"RDNA4", "gfx1201"},
                                                               {"gfx12-generic", "gfx1201"},
                                                               {"AMD Radeon RX 7900 XTX", "gfx1100"},
                                                               {"r9700", "gfx1201"},
                                                               {"strix halo", "gfx1151"},
                                                               {"cdna5", "gfx1250"},
                                                               {"amdgcn-amd-amdhsa--gfx90a:xnack+", "gfx90a"}};
  for (const auto& [name, chip] : names) EXPECT_EQ(find_target(name).name, chip) << name;
}

TEST(Targets, OtherNamesAreRefused) {
  EXPECT_REFUSED(find_target("gfx9-4-generic"), "ambiguous");
  EXPECT_REFUSED(find_target("mi3000x"), "the nearest names are mi300x");
  EXPECT_REFUSED(find_target("gfx1030"), "gfx908, gfx90a, gfx942");
  EXPECT_REFUSED(find_target("gfx942:xnack"), "bad feature 'xnack'");
  EXPECT_REFUSED(find_target(""), "unknown target");
}

TEST(Targets, AFeatureMayChooseTheWaveSize) {
  const auto wave_on = [](std::string_view target, std::optional<int> wave = {}) {
    return find_instruction(target, "v_wmma_f32_16x16x16_f16", wave).instruction->wave;
  };
  EXPECT_EQ(wave_on("gfx1100:xnack-:WavefrontSize64+"), 64);
  EXPECT_EQ(wave_on("gfx1100:wavefrontsize64+", 64), 64);
  EXPECT_EQ(wave_on("gfx1100:wavefrontsize64-"), 32);
  EXPECT_REFUSED(wave_on("gfx1100:wavefrontsize64+", 32), "asks for waves of 64, not 32");
}

const Instruction& row_of(std::string_view target, std::string_view name, std::optional<int> wave = std::nullopt) {
  return *find_instruction(target, name, wave).instruction;
}

TEST(Names, EveryToolsNameGivesTheSameInstruction) {
  for (const char* name :
       {"v_mfma_f32_16x16x16_bf16", "mfma_f32_16x16x16_bf16", "V_MFMA_F32_16X16X16_BF16", "v_mfma_f32_16x16x16bf16_1k",
        "__builtin_amdgcn_mfma_f32_16x16x16bf16_1k", "llvm.amdgcn.mfma.f32.16x16x16bf16.1k",
        "rocdl.mfma.f32.16x16x16bf16.1k", "MFMA_F32_16x16x16_BF16", "#iree_gpu.mma_layout<MFMA_F32_16x16x16_BF16>"}) {
    EXPECT_EQ(row_of("gfx942", name).mnemonic, "v_mfma_f32_16x16x16_bf16") << name;
  }
  EXPECT_EQ(row_of("gfx1201", "@llvm.amdgcn.wmma.f32.16x16x16.f16.v8f32.v8f16").mnemonic, "v_wmma_f32_16x16x16_f16");
}

TEST(Names, EverySpellingLeadsBackToItsRow) {
  for (const Instruction* row : every_row()) {
    EXPECT_EQ(&row_of(row->target->name, row->mnemonic, row->wave), row) << label_of(*row);
    // The unscaled forms share their builtin with the scaled ones, and have only their mnemonic and IREE's names.
    const bool shares_builtin = row->a_type == "f8f6f4" && !row->scaled() && row->wave == 64;
    for (const Spelling& name : spellings_of(*row)) {
      if (shares_builtin && name.text.find("scale") != std::string::npos) continue;
      EXPECT_EQ(&row_of(row->target->name, name.text, row->wave), row) << label_of(*row) << ": " << name.text;
    }
  }
}

TEST(Names, AMnemonicDependsOnItsTarget) {
  EXPECT_EQ(row_of("gfx90a", "v_mfma_f32_32x32x4bf16").blocks, 1);
  EXPECT_EQ(row_of("gfx942", "v_mfma_f32_32x32x4bf16").blocks, 2);
  EXPECT_EQ(row_of("gfx942", "v_mfma_f32_16x16x32_fp8_bf8").b->name, "e5m2fnuz");
  EXPECT_EQ(row_of("gfx950", "v_mfma_f32_16x16x32_fp8_bf8").b->name, "e5m2");
}

TEST(Names, ABuiltinSetsTheWave) {
  EXPECT_EQ(row_of("gfx1100", "v_wmma_f32_16x16x16_f16").wave, 32);
  EXPECT_EQ(row_of("gfx1100", "__builtin_amdgcn_wmma_f32_16x16x16_f16_w64").wave, 64);
  EXPECT_EQ(row_of("gfx1201", "__builtin_amdgcn_wmma_f32_16x16x16_f16_w64_gfx12").wave, 64);
  EXPECT_REFUSED(row_of("gfx1100", "__builtin_amdgcn_wmma_f32_16x16x16_f16_w64", 32), "waves of 64, not 32");
  EXPECT_REFUSED(row_of("gfx942", "v_mfma_f32_16x16x16_f16", 32), "waves of 64, not 32");
}

TEST(Names, TheScaleBuiltinMeansTheScaledInstruction) {
  EXPECT_TRUE(row_of("gfx950", "__builtin_amdgcn_mfma_scale_f32_16x16x128_f8f6f4").scaled());
}

TEST(Names, AnIreeNameImpliesModifiers) {
  EXPECT_EQ(find_operation("gfx1201", "WMMAR4_I32_16x16x16_I8").a->name, "i8");
  EXPECT_EQ(find_operation("gfx950", "MFMA_F32_16x16x128_F8E5M2_F8E4M3FN").a->name, "e5m2");
  EXPECT_REFUSED(find_operation("gfx1201", "WMMAR4_I32_16x16x16_I8", {.modifiers = "neg_lo:[0,0,0]"}), "contradicts");
}

TEST(Names, AWrongNameGetsHelp) {
  EXPECT_REFUSED(row_of("gfx942", "v_mfma_f32_16x16x16_bf61"), "the nearest on gfx942 are v_mfma_f32_16x16x16_bf16");
  EXPECT_REFUSED(row_of("gfx942", "v_mfma_f32_16x16x32_f16"), "it exists on gfx950");
  EXPECT_REFUSED(row_of("gfx950", "v_mfma_f32_16x16x8_xf32"), "it exists on gfx942");
}

TEST(Names, TheTargetMayBeLeftOutIfOnlyOneFits) {
  EXPECT_EQ(row_of("", "v_mfma_f32_16x16x8_xf32").target->name, "gfx942");
  EXPECT_REFUSED(row_of("", "v_wmma_f32_16x16x16_f16"), "it exists on gfx1100, gfx1201");
}

std::vector<std::string> found(const InstructionFilter& filter) {
  std::vector<std::string> names;
  for (const Instruction* row : find_instructions(filter)) names.push_back(row->mnemonic);
  return names;
}

TEST(Search, WithoutATargetEachInstructionSetAppearsOnce) {
  std::set<std::string_view> targets;
  for (const Instruction* row : find_instructions({})) targets.insert(row->target->name);
  EXPECT_THAT(targets, UnorderedElementsAre("gfx908", "gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1201", "gfx1250"));
}

TEST(Search, Fp8IsTheTargetsOwn) {
  EXPECT_THAT(found({.target = "gfx942", .type = "FP8", .shape = "16x16", .kind = "dense"}),
              ElementsAre("v_mfma_f32_16x16x32_fp8_fp8", "v_mfma_f32_16x16x32_fp8_bf8", "v_mfma_f32_16x16x32_bf8_fp8"));
  EXPECT_THAT(found({.target = "gfx950", .type = "fp8", .shape = "16x16x128", .kind = "mfma"}),
              ElementsAre("v_mfma_scale_f32_16x16x128_f8f6f4", "v_mfma_f32_16x16x128_f8f6f4"));
  EXPECT_THAT(found({.target = "gfx942", .type = "e4m3fn"}), IsEmpty());
}

TEST(Search, ATypeMatchesWhatModifiersCanSelect) {
  for (const char* type : {"i8", "u8", "iu8", "int8"}) {
    EXPECT_THAT(found({.target = "gfx1100", .wave = 32, .type = type}), ElementsAre("v_wmma_i32_16x16x16_iu8")) << type;
  }
  EXPECT_THAT(found({.type = "fp4", .shape = "32x16", .kind = "dense"}), ElementsAre("v_wmma_f32_32x16x128_f4"));
}

TEST(Search, MalformedConditionsAreRefused) {
  for (const char* shape : {"", "16", "16x", "16x0", "16x16x16x16", "axb"})
    EXPECT_REFUSED(found({.shape = shape}), "MxNxK");
  EXPECT_REFUSED(found({.kind = "mma"}), "dense, sparse, scaled, virtual");
  EXPECT_REFUSED(found({.type = "f17"}), "f17");
}

}  // namespace
}  // namespace wavemma
