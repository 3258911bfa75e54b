#include <gtest/gtest.h>

#include "tests/support/random_model.h"
#include "tests/validation/every_operation.h"
#include "wavemma/validation/gemm_check.h"
#include "wavemma/validation/reference/reference.h"

namespace wavemma {
namespace {

/// The result of `actual`, judged by the bound for `assumed`.
BoundCheck judge(const Datapath& assumed, const Datapath& actual, const GemmData& data,
                 const GemmOptions& options = {}) {
  const Tensor got = to_tensor(gemm(actual, data.view(), options).d);
  return check_bound({assumed, options, to_tensors(data)}, got, {});
}

void expect_every_model_within(const Operation& op, Pattern pattern, const GemmOptions& options) {
  const GemmData data = generate_gemm(op, {11, 8, op.instruction->k + 5}, {pattern, 1}, options);
  for (const Datapath& datapath : every_datapath(op)) {
    const BoundCheck check = judge(datapath, datapath, data, options);
    EXPECT_TRUE(check.passes()) << label_of(datapath) << ": " << check.largest_ratio << " times the bound";
    EXPECT_GT(check.judged, 0) << label_of(datapath);
  }
}

TEST(F64Reference, AppliesScalesAlphaAndBeta) {
  const Operation op = find_operation("gfx950", "v_mfma_scale_f32_16x16x128_f8f6f4");
  const auto matrix = [](const Format& format, Index rows, const std::vector<double>& values) {
    return Matrix::from_values(format, rows, std::ssize(values) / rows, values);
  };
  const GemmData data{.a = matrix(kE4m3Fn, 2, {1, 2, 3, 4}),
                      .b = matrix(kE4m3Fn, 2, {5, -6}),
                      .c = matrix(kF32, 2, {10, 20}),
                      .scale_a = matrix(kE8m0, 2, {2, 4}),
                      .scale_b = matrix(kE8m0, 1, {8})};
  const GemmOptions options{.epilogue = {.c_entry = CEntry::kAfter, .alpha = 0.5, .beta = 3}};
  EXPECT_EQ(reference_product(op, data.view(), options).values, (std::vector<double>{-56 + 30, -144 + 60}));
}

TEST(F64Reference, IsTheSameInPiecesAndForSingleElements) {
  const Operation op = find_operation("gfx942", "v_smfmac_i32_16x16x64_i8");
  const GemmData data = generate_gemm(op, {515, 514, 518}, {});
  const Matrix d = gemm(op, data.view()).d;
  const std::vector<double> values = reference_product(op, data.view()).values;
  for (Index at = 0; at < 515 * 514; ++at) ASSERT_EQ(values[at], d.value(at / 514, at % 514)) << at;
  const std::vector<Cell> cells{{514, 3}, {0, 513}};
  EXPECT_EQ(reference_cells(op, data.view(), cells).values, (std::vector{d.value(514, 3), d.value(0, 513)}));
}

TEST(ErrorBound, HoldsForEveryModelOnHardData) {
  for (const Operation& op : distinct_operations()) {
    if (!is_a_product(op)) continue;
    expect_every_model_within(op, Pattern::kEdges, {});
    expect_every_model_within(op, Pattern::kRandom, {});
  }
}

TEST(ErrorBound, HoldsForModelsFromFiles) {
  std::mt19937 random(1);
  for (const Operation& op : distinct_operations()) {
    if (!is_a_product(op) || op.instruction->d->is_integer() || *op.a == kF64) continue;
    for (const Pattern pattern : {Pattern::kEdges, Pattern::kRandom}) {
      const GemmData data = generate_gemm(op, {11, 13, op.instruction->k}, {pattern, 1});
      for (int trial = 0; trial < 4; ++trial) {
        const Datapath datapath(op, random_model(random, 0.6));
        const BoundCheck check = judge(datapath, datapath, data);
        EXPECT_TRUE(check.passes()) << label_of(datapath) << ": " << check.largest_ratio << " times the bound";
      }
    }
  }
}

TEST(ErrorBound, CoversSchedulesAndEpilogues) {
  const GemmOptions split{.schedule = {.swap_operands = true, .split_k = 2},
                          .epilogue = {.c_entry = CEntry::kAfter, .alpha = -0.3, .beta = 1.7, .fused = false}};
  const GemmOptions narrowed{.epilogue = {.alpha = 3, .format = &kF16, .rounding = {Rounding::kTowardZero}}};
  for (const Operation& op : distinct_operations()) {
    if (!is_a_product(op) || op.instruction->d->is_integer() || op.a->width() < 16) continue;
    expect_every_model_within(op, Pattern::kEdges, split);
    expect_every_model_within(op, Pattern::kEdges, narrowed);
  }
}

TEST(ErrorBound, OfAnAssumedModelHoldsIfAnotherIsTheTruth) {
  for (const char* name : {"v_wmma_f32_16x16x64_fp8_fp8", "v_wmma_f32_16x16x32_bf16"}) {
    const Operation op = find_operation("gfx1250", name);
    const GemmData data = generate_gemm(op, {32, 32, 64}, {});
    for (const Datapath& truth : every_datapath(op)) {
      // The bound leaves out what only CDNA2 does, and for wide factors a grid that was made for narrow ones.
      if (truth.arithmetic.name.starts_with(op.a->width() == 8 ? "cdna2" : "cdna4")) continue;
      EXPECT_TRUE(judge(op, truth, data).passes()) << label_of(truth);
    }
  }
}

TEST(ErrorBound, AnEmptyDIsJudgedAtOnceHoweverManyBatchesItClaims) {
  constexpr Index kBatches = 4'000'000'000;
  GemmProblem problem{find_operation("gfx942", "v_mfma_f32_16x16x4_f32")};
  problem.inputs[Operand::kA] = {.format = &kF32, .shape = {kBatches, 0, 1}};
  problem.inputs[Operand::kB] = to_tensor(Matrix(kF32, 1, 1));
  EXPECT_EQ(check_bound(problem, problem.inputs[Operand::kA], {}).judged, 0);
}

TEST(ErrorBound, CatchesAKernelThatLosesOneK) {
  for (const Operation& op : distinct_operations()) {
    if (!is_a_product(op) || *op.instruction->d == kBf16) continue;
    const GemmData data = generate_gemm(op, {32, 32, op.instruction->k}, {});
    GemmData lossy = data;
    for (Index col = 0; col < 32; ++col) lossy.b.set(lossy.b.rows() - 1, col, 0);
    const Tensor got = to_tensor(gemm(op, lossy.view()).d);
    const bool wide_enough = op.instruction->d->width() >= 32 || op.instruction->k <= 32;
    if (!wide_enough) continue;
    EXPECT_FALSE(check_bound({op, {}, to_tensors(data)}, got, {}).passes()) << label_of(op);
  }
}

TEST(ErrorBound, CatchesAKernelThatAccumulatesInF16) {
  const Operation wide = find_operation("gfx1250", "v_wmma_f32_16x16x32_f16");
  GemmData data = generate_gemm(wide, {16, 16, 128}, {});
  data.c = {};
  const Operation narrow = find_operation("gfx1250", "v_wmma_f16_16x16x32_f16");
  const Tensor got = to_tensor(gemm(narrow, data.view(), {.epilogue = {.format = &kF32}}).d);
  EXPECT_GT(check_bound({wide, {}, to_tensors(data)}, got, {}).outside.count, 100);
}

}  // namespace
}  // namespace wavemma
