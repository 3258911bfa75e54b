#include "wavemma/validation/explain/explain.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "tests/sim/operations.h"
#include "tests/validation/every_operation.h"
#include "wavemma/sim/wave.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

/// Each step's result is its terms and its changes; what is not finite has a cause; the text fits.
void expect_consistent(const Explanation& explanation, const std::string& label) {
  for (const ExplainedStep& step : explanation.steps) {
    if (!step.own_error().is_finite()) continue;
    ExactValue changes;
    for (const Adjustment& adjustment : step.adjustments) changes = changes + adjustment.after - adjustment.before;
    EXPECT_EQ(changes.to_hex(), step.own_error().to_hex()) << label;
  }
  EXPECT_EQ(explanation.causes.empty(), explanation.d.value().is_finite()) << label;
  const std::string text = explanation_text(explanation);
  for (const std::string_view line : split(text, '\n')) ASSERT_LE(line.size(), 100) << label << "\n" << text;
}

void expect_as_executed(const Datapath& datapath, const WaveOperands& operands, std::mt19937& random) {
  const Operation& op = datapath.operation;
  const Instruction& i = *op.instruction;
  const Element element{static_cast<int>(random() % i.blocks), static_cast<int>(random() % i.m),
                        static_cast<int>(random() % i.n)};
  const Explanation explanation = explain_wave(datapath, operands, element);
  const Matrix d = unpack(op, Operand::kD, WaveExecutor(datapath).run(operands).d);
  EXPECT_EQ(explanation.d.code, d.at(element.block * i.m + element.row, element.col)) << label_of(datapath);
  expect_consistent(explanation, label_of(datapath));
}

/// Any bits at all, so copies are unequal and indices unordered.
WaveOperands noise(const Operation& op, std::mt19937& random) {
  WaveOperands operands;
  for (const Operand operand : kAllOperands) {
    if (operand == Operand::kD || !op.instruction->has(operand)) continue;
    operands[operand] = Registers::zeros(op.register_count(operand), op.instruction->wave);
    std::ranges::generate(operands[operand].words, std::ref(random));
  }
  return operands;
}

TEST(Explain, GivesWhatEveryInstructionGivesOnAWave) {
  std::mt19937 random(1);
  for (const Instruction* row : representative_rows()) {
    const Operation op = make_operation(*row);
    expect_as_executed(op, generate_wave(op, {Pattern::kEdges, random()}), random);
  }
}

TEST(Explain, FollowsModifiersThatMoveLanesOrChangeSigns) {
  using enum Role;
  std::mt19937 random(2);
  for (const Instruction* row : representative_rows()) {
    const std::vector<Operation> operations = test::with_every_value_of(
        *row, {kBroadcastSize, kBroadcastBlock, kLanePattern, kIndexSet, kAccumulatorHalf, kScaleByteLow, kScaleLanesA,
               kNegate, kAbsolute, kNegateEven, kNegateOdd, kSigned, kSaturate});
    const Operation& op = operations[random() % operations.size()];
    expect_as_executed(op, noise(op, random), random);
  }
}

TEST(Explain, FollowsMode) {
  std::mt19937 random(3);
  for (const Instruction* row : representative_rows()) {
    const Mode mode{.fp16_ovfl = saturates(row->mode_rules.fp16_ovfl),
                    .fp_denorm = row->mode_rules.fp_denorm == ModeEffect::kFlushes ? 0 : Mode{}.fp_denorm};
    if (mode == Mode{}) continue;
    const Operation op = make_operation(*row, {}, mode);
    for (int trial = 0; trial < 4; ++trial)
      expect_as_executed(op, generate_wave(op, {Pattern::kEdges, random()}), random);
  }
}

TEST(Explain, StepsThatWereNotKeptComeAgainAfterTheOperandsAreGone) {
  const Operation op = find_operation("gfx942", "v_mfma_f32_16x16x16_f16");
  constexpr Index kDepth = 20000;
  const Explanation explanation = [&] {
    const Matrix ones = Matrix::from_values(kF16, 2, kDepth, std::vector<double>(2 * kDepth, 1));
    return explain_gemm(op, {.a = ones, .b = ones.view().transposed()}, {1, 1});
  }();
  ASSERT_EQ(explanation.steps.size(), kDepth / 8);
  for (const Index number : {2499, 0, 2300, 2047, 2048}) {
    const ExplainedStep step = explanation.steps[number];
    EXPECT_EQ(to_double(kF32, step.code), 8 * (number + 1));
    EXPECT_EQ(step.exact, step.result());
    EXPECT_EQ(step.terms.back().k, 8 * number + 7);
  }
}

TEST(Explain, GivesWhatComputeElementGivesUnderEveryModel) {
  std::uint64_t seed = 0;
  for (const Operation& op : distinct_operations()) {
    const GemmData data = generate_gemm(op, {16, 16, op.instruction->k}, {Pattern::kEdges, ++seed});
    for (const Datapath& datapath : every_datapath(op)) {
      const auto row = static_cast<Index>(++seed % 16);
      const auto line = [&](const MatrixView& matrix) {
        std::vector<Code> codes;
        for (Index k = 0; matrix.present() && k < matrix.cols; ++k) codes.push_back(matrix.at(row, k));
        return codes;
      };
      const GemmOperands x = data.view();
      const ElementOperands operands{line(x.a),     line(x.b.transposed()), x.c.at(row, row),
                                     line(x.index), line(x.scale_a),        line(x.scale_b.transposed())};
      const Explanation explanation = explain_element(datapath, operands);
      EXPECT_EQ(explanation.d.code, compute_element(datapath, operands).d) << label_of(datapath);
      if (seed % 4 == 0) expect_consistent(explanation, label_of(datapath));
    }
  }
}

GemmOptions random_options(const Operation& op, std::mt19937& random) {
  const Instruction& i = *op.instruction;
  GemmOptions options{.schedule = {.swap_operands = random() % 2 == 0, .split_k = 1 + static_cast<int>(random() % 5)},
                      .threads = 1};
  Schedule& schedule = options.schedule;
  schedule.reduction = std::array{"ascending", "descending", "tree"}[random() % 3];
  if (schedule.split_k > 1 && random() % 2 == 0) schedule.split_tile = 2 * i.k;
  if (random() % 2 == 0)
    schedule.k_order = std::to_string(i.k) + ":" + std::to_string(2 * i.k) + ",:" + std::to_string(i.k);
  if (i.is_virtual() && i.recipe->kind != Recipe::Kind::kVmfma && random() % 2 == 0)
    schedule.collapse = Collapse::kHoisted;
  if (random() % 2 == 0) {
    options.epilogue = {.c_entry = CEntry::kAfter,
                        .alpha = i.d->is_integer() ? 3 : 0.3,
                        .beta = i.d->is_integer() ? -7 : -1.7,
                        .fused = random() % 2 == 0};
  }
  if (!i.d->is_integer()) options.epilogue.format = std::array{i.d, &kF32, &kBf16, &kE4m3Fn}[random() % 4];
  if (random() % 4 == 0) options.epilogue.rounding = {Rounding::kTowardZero, Overflow::kSaturate};
  return options;
}

TEST(Explain, GivesWhatGemmGivesUnderAnyScheduleAndEpilogue) {
  std::mt19937 random(3);
  for (const Operation& op : every_operation()) {
    const GemmOptions options = random_options(op, random);
    const Pattern pattern = random() % 3 == 0 ? Pattern::kEdges : Pattern::kRandom;
    const GemmData data = generate_gemm(op, {35, 34, 3 * op.instruction->k + 1}, {pattern, random()}, options);
    const Cell cell{static_cast<Index>(random() % 35), static_cast<Index>(random() % 34)};
    const Explanation explanation = explain_gemm(op, data.view(), cell, options);
    EXPECT_EQ(explanation.d.code, gemm_cells(op, data.view(), {&cell, 1}, options).d.at(0, 0)) << label_of(op);
    expect_consistent(explanation, label_of(op));

    // What it says that it read is enough to compute it again.
    const SideBySide both = side_by_side(explanation, explain_again(explanation, op, options));
    EXPECT_EQ(both.second.d.code, explanation.d.code) << label_of(op);
    EXPECT_FALSE(both.parting) << label_of(op);
  }
}

TEST(ExactValue, KeepsBitsThatLieThousandsOfBinadesApart) {
  const ExactValue largest(kF64, kF64.largest());
  const ExactValue least(kF64, 1);
  const ExactValue sum = largest * largest + least * least;
  EXPECT_EQ(sum.leading_exponent(), 2047);
  EXPECT_EQ((largest * largest - sum).to_hex(), "-0x1p-2148");
  EXPECT_EQ((ExactValue(kF16, 0x3e00) * ExactValue(kF16, 0xbe00)).to_hex(), "-0x1.2p+1");
  // Just above a tie, by a bit far beyond the 64 that a Number holds.
  EXPECT_EQ(encode(kF16, (ExactValue(kF32, 0x3f801000) + least).to_number()), 0x3c01);
}

TEST(Explain, StopsWhenItsProgressSaysSo) {
  const Operation op = find_operation("gfx942", "v_mfma_f32_16x16x16_f16");
  const GemmData data = generate_gemm(op, {1, 1, 4096}, {});
  const GemmOptions options{.progress = [](double done) { return done < 0.5; }};
  EXPECT_THROW((void)explain_gemm(op, data.view(), {}, options), Cancelled);
}

}  // namespace
}  // namespace wavemma
