// What the command line cannot show: `device`'s default cases without a device, and the ends of the parameters' ranges.

#include "wavemma/validation/fit/fit.h"
#include "tests/support/sample.h"

#include <gmock/gmock.h>

#include <bit>

#include "wavemma/support/error.h"
#include "wavemma/validation/cases.h"
#include "wavemma/validation/device/survey.h"
#include "wavemma/validation/fit/report.h"

namespace wavemma {
namespace {

using testing::IsEmpty;

void answer(const std::vector<Case>& cases, std::vector<Capture>& captures) {
  CaseRunner runner;
  for (const Case& asked : cases) captures.push_back({.recorded = runner.run(asked), .from_device = true});
}

struct Subject {
  const char* target;
  const char* instruction;
};

/// The catalogue's model plays the GPU.
TEST(Fit, TheDefaultCasesOfDeviceLeaveOnlyDetailsForOneMoreRound) {
  const std::vector<Subject> subjects{
      {"gfx950", "v_mfma_f32_16x16x32_bf16"},          {"gfx950", "v_smfmac_f32_16x16x64_fp8_bf8"},
      {"gfx950", "v_mfma_scale_f32_16x16x128_f8f6f4"}, {"gfx1250", "v_wmma_f16_16x16x32_f16"},
      {"gfx1250", "v_wmma_f32_16x16x4_f32"},           {"gfx1201", "v_wmma_i32_16x16x16_iu8"}};
  for (const auto& [target, instruction] : sample_of(subjects)) {
    const Operation op = find_operation(target, instruction);
    std::vector<Capture> captures;
    answer(survey_cases(op, 4, 0), captures);
    FitResult result = fit(captures);
    SCOPED_TRACE(fit_text(result));
    ASSERT_TRUE(result.fits());
    const Datapath truth(op);
    if (!op.a->is_integer()) {
      const Datapath found(op, result.kinds.at(0).model);
      EXPECT_EQ(found.step_length(), truth.step_length());
      EXPECT_EQ(found.arithmetic.algorithm.index(), truth.arithmetic.algorithm.index());
      EXPECT_EQ(group_count(found.arithmetic.algorithm), group_count(truth.arithmetic.algorithm));
    }

    if (!result.kinds.at(0).deciding_cases.empty()) {
      answer(result.kinds.at(0).deciding_cases, captures);
      result = fit(captures);
    }
    const KindFit& kind = result.kinds.at(0);
    EXPECT_THAT(kind.open(), IsEmpty()) << fit_text(result);
    const Datapath found(op, kind.model);
    EXPECT_EQ(found.operation.evidence.arithmetic, Grade::kMeasured);
    EXPECT_EQ(found.step_length(), truth.step_length());

    CaseRunner own;
    CaseRunner fitted(&kind.model);
    for (const Case& fresh : survey_cases(op, 2, 1))
      EXPECT_THAT(verify_case(fitted, own.run(fresh)).mismatches, IsEmpty()) << fresh.id;
  }
}

TEST(Fit, ACaptureWithoutAResultIsRefused) {
  const std::vector<Capture> captures{
      {.recorded = survey_cases(find_operation("gfx942", "v_mfma_f32_16x16x16_f16"), 1, 0).front(), .place = "first"}};
  EXPECT_THAT([&] { (void)fit(captures); },
              testing::ThrowsMessage<Error>(testing::StartsWith("first: the case records no d")));
}

/// The most products, each with four significands that lift it far above its nominal exponent.
TEST(ModelParameters, TheWidestGridsHoldTheLargestSum) {
  const Operation op = find_operation("gfx1250", "v_wmma_scale_f32_16x16x128_f8f6f4",
                                      {.modifiers = "matrix_a_fmt:MATRIX_FMT_FP4 matrix_b_fmt:MATRIX_FMT_FP4"});
  const Operation scaled = with_formats(op, {.scale_a = &kE4m3Fn, .scale_b = &kE4m3Fn});
  const std::vector<Code> sixes(128, 0x7);
  const std::vector<Code> scales(4, 0x3f);  // 1.875
  const float expected = 128 * 36 * 1.875F * 1.875F + 1;
  for (const StepAlgorithm& algorithm : {StepAlgorithm{AlignedStep{}}, {FlooredStep{}}, {OnesComplementStep{}}}) {
    Arithmetic model{.name = "widest", .algorithm = algorithm};
    for (const ModelParameter& parameter : parameters_of(algorithm)) parameter.set(model, parameter.values.back());
    const ElementOperands operands{.a = sixes, .b = sixes, .c = 0x3f800000, .scale_a = scales, .scale_b = scales};
    EXPECT_EQ(compute_element({scaled, model}, operands).d, std::bit_cast<std::uint32_t>(expected))
        << parameters_text(model);
  }
}

}  // namespace
}  // namespace wavemma
