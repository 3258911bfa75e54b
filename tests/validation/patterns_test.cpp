#include "wavemma/validation/patterns/patterns.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <set>

#include "tests/validation/every_operation.h"
#include "wavemma/layouts/sparsity.h"
#include "wavemma/sim/wave.h"
#include "wavemma/validation/patterns/random.h"

namespace wavemma {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

/// A x B + C in 64-bit integers, for operands that hold only integers.
Matrix integer_product(const GemmData& data, const Instruction& i, bool swapped) {
  const Matrix a = i.sparse && !swapped ? expand_2_4(data.a, data.index) : data.a;
  const Matrix b_lines = i.sparse && swapped ? expand_2_4(data.b.view().transposed(), data.index.view().transposed())
                                             : Matrix(data.b.view().transposed());
  Matrix d(*i.d, a.rows(), b_lines.rows());
  for (Index row = 0; row < d.rows(); ++row) {
    for (Index col = 0; col < d.cols(); ++col) {
      auto sum = static_cast<Index>(data.c.value(row, col));
      for (Index k = 0; k < std::min(a.cols(), b_lines.cols()); ++k) {
        const double scale =
            i.scaled() ? data.scale_a.value(row, k / i.scale_block) * data.scale_b.value(k / i.scale_block, col) : 1;
        sum += static_cast<Index>(a.value(row, k) * b_lines.value(col, k) * scale);
      }
      const Encoded code = encode_checked(*i.d, Number::from_integer(sum));
      EXPECT_FALSE(code.inexact) << sum << " in " << i.mnemonic;
      d.set(row, col, code.code);
    }
  }
  return d;
}

void expect_exact(const Operation& op, const GemmSize& size, const GemmOptions& options = {}) {
  const GemmData data = generate_gemm(op, size, {Pattern::kExact, 7}, options);
  const Matrix expected = is_a_product(op) ? integer_product(data, *op.instruction, options.schedule.swap_operands)
                                           : gemm(op, data.view(), options).d;
  for (const Datapath& datapath : every_datapath(op)) {
    ASSERT_TRUE(gemm(datapath, data.view(), options).d == expected) << label_of(datapath) << ", K = " << size.k;
  }
}

TEST(Random, IsSplitMix64) {
  // The first outputs of the generator's reference implementation for the seed 1234567.
  EXPECT_EQ(Random{1234567}[0].word, 6457827717110365317U);
  EXPECT_EQ(Random{1234567}[1].word, 3203168211198807973U);
}

TEST(Random, ASubsetHasDifferentAscendingMembers) {
  for (const Index count : {0, 1, 40, 50, 99}) {
    const std::vector<Index> subset = random_subset(50, count, {3});
    const std::set<Index> members(subset.begin(), subset.end());
    EXPECT_EQ(std::ssize(members), std::min<Index>(count, 50));
    EXPECT_THAT(subset, testing::ElementsAreArray(members));
    EXPECT_THAT(subset, testing::Each(testing::AllOf(testing::Ge(0), testing::Lt(50))));
  }
}

TEST(ExactPattern, NoModelRoundsIt) {
  for (const Operation& op : every_operation()) expect_exact(op, {4, 4, op.instruction->k});
}

TEST(ExactPattern, SurvivesPaddingAndEverySchedule) {
  for (const Operation& op : distinct_operations()) {
    const Index k = op.instruction->k;
    expect_exact(op, {3, 4, k + 3});
    expect_exact(op, {3, 4, 2 * k}, {.schedule = {.split_k = 3}});
    expect_exact(op, {3, 4, k}, {.schedule = {.swap_operands = true}});
    expect_exact(op, {3, 4, k}, {.epilogue = {.c_entry = CEntry::kAfter}});
  }
}

TEST(ExactPattern, ReachesTheAccumulatorsLimitAndNoFurther) {
  const Operation bf16 = find_operation("gfx1100", "v_wmma_bf16_16x16x16_bf16");
  expect_exact(bf16, {8, 8, 240});
  expect_exact(bf16, {8, 8, 255});
  EXPECT_THAT([&] { (void)generate_gemm(bf16, {8, 8, 256}, {Pattern::kExact}); },
              ThrowsMessage<Error>(HasSubstr("at most 255")));
  expect_exact(find_operation("gfx1201", "v_wmma_f16_16x16x16_f16"), {4, 4, 2032});
  expect_exact(find_operation("gfx1201", "v_swmmac_bf16_16x16x32_bf16"), {4, 4, 509});
  expect_exact(find_operation("gfx950", "v_mfma_scale_f32_16x16x128_f8f6f4"), {2, 2, 16384});
}

TEST(ExactPattern, HasBothSignsEverywhereWhenNothingIsPadded) {
  const Operation op = find_operation("gfx1100", "v_wmma_f32_16x16x16_f16");
  const GemmData data = generate_gemm(op, {16, 16, 32}, {Pattern::kExact});
  for (const Matrix& matrix : {data.a, data.b, gemm(op, data.view()).d}) {
    std::set<bool> signs;
    for (Index col = 0; col < matrix.cols(); ++col) signs.insert(matrix.value(0, col) < 0);
    EXPECT_EQ(signs.size(), 2);
  }
}

TEST(ExactPattern, HoldsUnderBroadcasts) {
  const Operation op = find_operation("gfx942", "v_mfma_f32_16x16x4_4b_f16", {.modifiers = "cbsz:2 abid:1 blgp:3"});
  const WaveOperands wave = generate_wave(op, {Pattern::kExact});
  for (const Datapath& datapath : every_datapath(op)) {
    EXPECT_TRUE(execute(datapath, wave).d == execute(op, wave).d) << label_of(datapath);
  }
}

TEST(LayoutPattern, EachOutputOfAnInstructionNamesItsPlace) {
  for (const Operation& op : every_operation()) {
    if (!is_a_product(op)) continue;
    const Matrix d = unpack(op, Operand::kD, WaveExecutor(op).run(generate_wave(op, {Pattern::kLayout}, 1)).d);
    for (Index at = 0; at < d.rows() * d.cols(); ++at) {
      ASSERT_EQ(d.value(at / d.cols(), at % d.cols()), at) << label_of(op);
    }
  }
}

TEST(LayoutPattern, EachOutputOfAGemmNamesItsPlace) {
  for (const Operation& op : distinct_operations()) {
    if (!is_a_product(op)) continue;
    const Index stride = op.instruction->d->width() == 16 ? 16 : 128;
    const GemmSize size{stride - 3, stride - 5, 70};
    const GemmOptions options{.schedule = {.swap_operands = true}};
    const Matrix d = gemm(op, generate_gemm(op, size, {Pattern::kLayout}, options).view(), options).d;
    for (Index at = 0; at < size.m * size.n; ++at) {
      ASSERT_EQ(d.value(at / size.n, at % size.n), at / size.n * stride + at % size.n) << label_of(op);
    }
  }
}

TEST(LayoutPattern, RefusesMorePlacesThanTheAccumulatorCanName) {
  const Operation op = find_operation("gfx1201", "v_wmma_bf16_16x16x16_bf16");
  EXPECT_THAT([&] { (void)generate_gemm(op, {17, 16, 16}, {Pattern::kLayout}); },
              ThrowsMessage<Error>(HasSubstr("256")));
}

TEST(EdgePattern, ReachesEveryClassOfResultAndLeavesMostFinite) {
  const Operation op = find_operation("gfx942", "v_mfma_f32_16x16x16_bf16");
  const Matrix d = gemm(op, generate_gemm(op, {16, 16, 16}, {Pattern::kEdges}).view()).d;
  std::multiset<int> classes;
  for (Index at = 0; at < 256; ++at) classes.insert(std::fpclassify(static_cast<float>(d.value(at / 16, at % 16))));
  for (const int kind : {FP_NAN, FP_INFINITE, FP_SUBNORMAL, FP_ZERO}) EXPECT_GT(classes.count(kind), 0) << kind;
  EXPECT_GT(classes.count(FP_NORMAL), 100);
}

TEST(EdgePattern, TellsAllFloatingPointModelsApart) {
  const Operation op = find_operation("gfx1250", "v_wmma_f32_16x16x32_bf16");
  const GemmData data = generate_gemm(op, {16, 16, 64}, {Pattern::kEdges});
  std::set<std::vector<std::byte>> results;
  const std::vector<Datapath> datapaths = every_datapath(op);
  for (const Datapath& datapath : datapaths) results.insert(gemm(datapath, data.view()).d.release());
  // `exact` and `cdna5` are one algorithm.
  EXPECT_EQ(results.size(), datapaths.size() - 1);
}

TEST(EdgePattern, RunsOnEveryInstruction) {
  for (const Operation& op : every_operation()) {
    const WaveResult result = WaveExecutor(op).run(generate_wave(op, {Pattern::kEdges}));
    EXPECT_EQ(result.evidence.arithmetic, op.evidence.arithmetic) << label_of(op);
  }
}

TEST(Patterns, AGemmLargerThanMemoryIsRefusedBeforeAnyOfItIsMade) {
  constexpr Index kSide = Index{1} << 28;
  const Operation op = find_operation("gfx942", "v_mfma_f32_16x16x16_f16");
  EXPECT_THAT([&] { return generate_gemm(op, {kSide, kSide, kSide}, {}, {}); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("GiB of memory")));
}

}  // namespace
}  // namespace wavemma
