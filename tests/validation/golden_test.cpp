#include "wavemma/validation/golden/golden.h"

#include <gmock/gmock.h>

#include "wavemma/validation/golden/manifest.h"

namespace wavemma {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

GoldenSet square_set(Pattern pattern, Index side, const Epilogue& epilogue) {
  return make_golden({.datapath = find_operation("gfx942", "v_mfma_f32_16x16x16_f16"),
                      .pattern = {pattern},
                      .size = GemmSize{side, side, 16},
                      .options = {.epilogue = epilogue}});
}

TEST(GoldenSet, SaysWhenTheEpilogueChangesThePlacesOfTheLayoutPattern) {
  const auto notes = [](Index side, const Epilogue& epilogue) {
    return square_set(Pattern::kLayout, side, epilogue).evidence.notes;
  };
  // bf16 holds every integer up to 256.
  EXPECT_THAT(notes(16, {.format = &kBf16}), IsEmpty());
  EXPECT_THAT(notes(32, {.format = &kBf16}), ElementsAre(HasSubstr("D[8][1] is 256, not 257")));
  EXPECT_THAT(notes(16, {.alpha = 2}), ElementsAre(HasSubstr("D[0][1] is 2, not 1")));
}

TEST(GoldenSet, TheManifestStatesTheRuleForNansThatItsReaderApplies) {
  const auto manifest = [](const Format& format) {
    return manifest_text(square_set(Pattern::kEdges, 4, {.format = &format}), {});
  };
  EXPECT_THAT(manifest(kF32), HasSubstr(R"("nan": "bits")"));
  EXPECT_THAT(manifest(kBf16), HasSubstr(R"("nan": "class")"));
}

}  // namespace
}  // namespace wavemma
