#include <gtest/gtest.h>

#include "tests/support/random_model.h"
#include "tests/validation/every_operation.h"
#include "wavemma/sim/gemm/index_list.h"
#include "wavemma/validation/compare/gemm_check.h"
#include "wavemma/validation/reference/reference.h"

namespace wavemma {
namespace {

/// Judges by the tolerance alone: with a choice of rows, no other schedule's bits are sought.
BoundCheck judge(const Datapath& datapath, const GemmData& data, const Matrix& got, GemmOptions options = {}) {
  options.rows = indices_below(got.rows());
  return check_bound({datapath, options, to_tensors(data)}, to_tensor(got), {});
}

/// Whole instructions in descending order, which no search tries first.
Schedule backwards(const Operation& op, Index k) {
  std::vector<Index> order;
  for (Index first = k - op.instruction->k; first >= 0; first -= op.instruction->k) {
    for (Index at = 0; at < op.instruction->k; ++at) order.push_back(first + at);
  }
  return {.k_order = index_list_text(order)};
}

void expect_another_order_within(const Datapath& datapath, const Epilogue& epilogue = {}) {
  const Operation& op = datapath.operation;
  const Index k = 6 * op.instruction->k;
  const GemmOptions given{.epilogue = epilogue};
  const GemmData data = generate_gemm(op, {11, 8, k}, {}, given);
  for (const Schedule& schedule : {backwards(op, k), Schedule{.split_k = 3}}) {
    const GemmOptions other{schedule, epilogue};
    const BoundCheck check = judge(datapath, data, gemm(datapath, data.view(), other).d, given);
    EXPECT_EQ(check.judged, 88);
    EXPECT_NE(check.verdict(), BoundVerdict::kWrong) << label_of(datapath) << ", " << schedule.split_k << " parts";
  }
}

/// A `bf16f32` chain narrows each part of a split K, which its unsplit form does not allow for.
bool can_be_reordered(const Operation& op) { return is_a_product(op) && *op.instruction->c == *op.instruction->d; }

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

TEST(Tolerance, CoversOtherOrdersOfEveryModel) {
  for (const Operation& op : distinct_operations()) {
    if (!can_be_reordered(op)) continue;
    for (const Datapath& datapath : every_datapath(op)) expect_another_order_within(datapath);
  }
}

TEST(Tolerance, CoversOtherOrdersOfModelsFromFiles) {
  std::mt19937 random(1);
  for (const Operation& op : distinct_operations()) {
    if (!can_be_reordered(op) || op.instruction->d->is_integer() || *op.a == kF64) continue;
    for (int trial = 0; trial < 4; ++trial) expect_another_order_within({op, random_model(random, 0.6)});
  }
}

TEST(Tolerance, CoversOtherOrdersUnderAnEpilogue) {
  for (const Operation& op : distinct_operations()) {
    if (!can_be_reordered(op) || op.instruction->d->is_integer()) continue;
    expect_another_order_within(op, {.c_entry = CEntry::kAfter, .alpha = -0.3, .beta = 1.7, .fused = false});
    expect_another_order_within(op, {.alpha = 3, .format = &kF16, .rounding = {Rounding::kTowardZero}});
  }
}

TEST(Tolerance, OfAnAssumedModelHoldsIfAnotherIsTheTruth) {
  for (const char* name : {"v_wmma_f32_16x16x64_fp8_fp8", "v_wmma_f32_16x16x32_bf16"}) {
    const Operation op = find_operation("gfx1250", name);
    const GemmData data = generate_gemm(op, {32, 32, 64}, {});
    for (const Datapath& truth : every_datapath(op)) {
      // The tolerance leaves out what only CDNA2 does, and for wide factors a grid that was made for narrow ones.
      if (truth.arithmetic.name.starts_with(op.a->width() == 8 ? "cdna2" : "cdna4")) continue;
      EXPECT_TRUE(judge(op, data, gemm(truth, data.view()).d).passes()) << label_of(truth);
    }
  }
}

TEST(Tolerance, AnEmptyDIsJudgedAtOnceHoweverManyBatchesItClaims) {
  constexpr Index kBatches = 4'000'000'000;
  GemmProblem problem{find_operation("gfx942", "v_mfma_f32_16x16x4_f32")};
  problem.inputs[Operand::kA] = {.format = &kF32, .shape = {kBatches, 0, 1}};
  problem.inputs[Operand::kB] = to_tensor(Matrix(kF32, 1, 1));
  EXPECT_EQ(check_bound(problem, problem.inputs[Operand::kA], {}).judged, 0);
}

TEST(Tolerance, PassesNoKernelThatLosesOneK) {
  for (const Operation& op : distinct_operations()) {
    if (!is_a_product(op)) continue;
    const GemmData data = generate_gemm(op, {32, 32, 4 * Index{op.instruction->k}}, {});
    GemmData lossy = data;
    for (Index col = 0; col < 32; ++col) lossy.b.set(lossy.b.rows() - 1, col, 0);
    EXPECT_FALSE(judge(op, data, gemm(op, lossy.view()).d).passes()) << label_of(op);
  }
}

TEST(Tolerance, CatchesAKernelThatAccumulatesInF16) {
  const Operation wide = find_operation("gfx1250", "v_wmma_f32_16x16x32_f16");
  GemmData data = generate_gemm(wide, {16, 16, 128}, {});
  data.c = {};
  const Operation narrow = find_operation("gfx1250", "v_wmma_f16_16x16x32_f16");
  EXPECT_GT(judge(wide, data, gemm(narrow, data.view(), {.epilogue = {.format = &kF32}}).d).outside.count, 100);
}

}  // namespace
}  // namespace wavemma
