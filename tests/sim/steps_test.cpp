// Single outputs whose bits others measured or published, and the rules' corners worked out by hand.

#include <gmock/gmock.h>

#include <cmath>
#include <limits>
#include <random>
#include <utility>

#include "tests/support/mpfr.h"
#include "wavemma/sim/arithmetic/exact_sum.h"
#include "wavemma/sim/datapath.h"
#include "wavemma/support/error.h"

namespace wavemma {
namespace {

using Factors = std::vector<std::pair<double, double>>;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr double kS = 0x1p-23 + 0x1p-24;

/// One output; factors that are not given are +0.
Code output(const Datapath& datapath, const Factors& factors, double c) {
  const Operation& op = datapath.operation;
  ElementOperands operands{.a = std::vector<Code>(op.instruction->k),
                           .b = std::vector<Code>(op.instruction->k),
                           .c = encode(*op.instruction->c, c)};
  for (std::size_t k = 0; k < factors.size(); ++k) {
    operands.a[k] = encode(*op.a, factors[k].first);
    operands.b[k] = encode(*op.b, factors[k].second);
  }
  return compute_element(datapath, operands).d;
}

/// The factors come last in K = 16, where no later step can hide what theirs gives.
Factors at_the_end(Factors factors) {
  factors.insert(factors.begin(), 16 - factors.size(), {});
  return factors;
}

Code f32(double value) { return encode(kF32, value); }

Operation op(const char* target, const char* instruction, const char* modifiers = "") {
  return find_operation(target, instruction, {.modifiers = modifiers});
}
Operation saturating(const char* target, const char* instruction) {
  return find_operation(target, instruction, {.mode = {.fp16_ovfl = true}});
}

/// Xie et al., arXiv:2511.10909, table IV. The exact value is -0.875.
TEST(Cdna, OneInputGivesEachGenerationsPublishedResult) {
  const auto result = [](const char* target, const char* instruction) {
    return to_double(kF32,
                     output(op(target, instruction), {{-0x1p13, 0x1p10}, {-0.5, 1}, {-0.25, 1}, {-0.125, 1}}, 0x1p23));
  };
  EXPECT_EQ(result("gfx908", "v_mfma_f32_16x16x4f32"), -0.875);
  EXPECT_EQ(result("gfx908", "v_mfma_f32_16x16x16f16"), -0.875);
  EXPECT_EQ(result("gfx908", "v_mfma_f32_16x16x8bf16"), -0.875);
  EXPECT_EQ(result("gfx90a", "v_mfma_f32_16x16x16f16"), 0);
  EXPECT_EQ(result("gfx90a", "v_mfma_f32_16x16x8bf16"), -0.375);
  EXPECT_EQ(result("gfx90a", "v_mfma_f32_16x16x16bf16_1k"), 0);
  EXPECT_EQ(result("gfx942", "v_mfma_f32_16x16x16_f16"), -0.5);
  EXPECT_EQ(result("gfx942", "v_mfma_f32_16x16x8_xf32"), -0.5);
  EXPECT_EQ(result("gfx942", "v_mfma_f32_16x16x32_bf8_bf8"), -1);
}

// The next three tests use results of Khattak, Mikaitis and Graziani, arXiv:2609.14845.
TEST(Cdna1, RoundsOncePerStepHoweverFarApartTheTermsLie) {
  const std::pair s{3 * 0x1p-12, 0x1p-12};
  EXPECT_EQ(output(op("mi100", "v_mfma_f32_16x16x4f32"), {{1, 1}, s, s}, 0), f32(1 + 0x1p-21));
  EXPECT_EQ(output(op("mi100", "v_mfma_f32_16x16x16f16"), {{1, 1}, s, s}, 0), f32(1 + 2 * kS));
  EXPECT_EQ(output(op("mi100", "v_mfma_f32_16x16x16f16"), {{1, 1}, s}, -0x1p-149), f32(1 + 0x1p-23));
  EXPECT_EQ(output(op("mi100", "v_mfma_f32_16x16x8bf16"), {{0x1p100, 0x1p29}, {-0x1p100, 0x1p29}}, 0), 0);
}

TEST(Cdna2, RoundsFlushesAndOverflowsAtEveryNodeOfItsTree) {
  const std::pair s{3 * 0x1p-12, 0x1p-12};
  const Operation f16 = op("mi210", "v_mfma_f32_16x16x16f16");
  const Operation bf16 = op("mi210", "v_mfma_f32_16x16x8bf16");
  EXPECT_EQ(output(f16, {s, s}, 1), f32(1 + 2 * kS));
  EXPECT_EQ(output(f16, {{1, 1}, s}, kS), f32(1 + 0x1p-21));
  EXPECT_EQ(output(f16, {{0x1p-15, 1}}, 0), 0);
  EXPECT_EQ(output(f16, {{0x1p-15, kInfinity}}, 0), 0xffc00000);
  EXPECT_EQ(output(bf16, {{0x1p-100, 0x1p-27}, {0x1p-100, 0x1p-27}}, 0), 0);
  EXPECT_EQ(output(bf16, {{0x1p100, 0x1p28}, {-0x1p100, 0x1p28}}, 0), 0xffc00000);
}

TEST(Cdna3, AlignsByNominalExponentsAndCutsDown) {
  const Operation f16 = op("mi300x", "v_mfma_f32_16x16x16_f16");
  const Operation bf16 = op("mi300x", "v_mfma_f32_16x16x16_bf16");
  const std::pair unit{0x1p-12, 0x1p-12};
  EXPECT_EQ(output(f16, {{1.5, 1.5}, {0x1p-11, 0x1p-12}, unit, unit}, 0), f32(2.25 + 0x1p-22));
  EXPECT_EQ(output(f16, {{2.25, 1}, {0x1p-11, 0x1p-12}, unit, unit}, 0), f32(2.25));
  EXPECT_EQ(output(f16, {{1, 1}}, 0x1p-24 + 0x1p-25), f32(1));
  EXPECT_EQ(output(f16, {{-1, 1}}, -0x1p-24 - 0x1p-25), f32(-1 - 0x1p-23));
  EXPECT_EQ(output(f16, {{0x1p15, 0x1p14}, {-0x1p15, 0x1p14}}, 16), 0);
  EXPECT_EQ(output(f16, {unit, {0x1p-17, 0x1p-14}}, 1), f32(1 + 0x1p-23));
  EXPECT_EQ(output(f16, {unit, {0x1p-18, 0x1p-14}}, 1), f32(1));
  EXPECT_EQ(output(bf16, {{0x1.8p100, 0x1.8p27}, {-0x1.8p100, 0x1.8p27}}, 0), 0xffc00000);
  EXPECT_EQ(output(bf16, {{0x1p-100, 0x1p-50}, {0x1p-100, 0x1p-57}}, 0), f32(0x1p-149));
  EXPECT_EQ(output(bf16, {{0x1p-100, 0x1p-50}, {0x1p-100, 0x1p-58}}, 0), 0);
}

/// Outputs of a CDNA3 card, printed in MMA-Sim's probe notebook.
TEST(Cdna3, Fp8MergesTwoGroupsAndDropsAFarAccumulator) {
  const Operation fp8 = op("mi300x", "v_mfma_f32_16x16x32_fp8_fp8");
  EXPECT_EQ(output(fp8, {{128, 128}, {-0x1p-6, 0x1p-6}, {-128, 128}}, 0), f32(-0x1p-10));
  EXPECT_EQ(output(fp8, {{128, 128}}, -0x1p-11), f32(0x1p14 - 0x1p-10));
  EXPECT_EQ(output(fp8, {{128, 128}}, -0x1p-12), f32(0x1p14));
}

/// Worked out by hand from the rules; not captures.
TEST(Cdna3, TheTotalIsCutDownOnceAndAnExactZeroIsPositive) {
  const Operation f16 = op("gfx942", "v_mfma_f32_4x4x4_16b_f16");
  EXPECT_EQ(output(f16, {{-0x1.01p-12, 0x1p-12}}, -1), f32(-1 - 0x1p-23));
  EXPECT_EQ(output(f16, {{-0x1.fcp-13, 0x1p-13}, {-0x1p-12, 0x1p-12}}, 1), f32(1 - 0x1p-24));
  EXPECT_EQ(output(f16, {{-1, 1}}, 1), 0);
  EXPECT_EQ(output(f16, Factors(4, {-0.0, 1}), -0.0), 0);
}

TEST(Cdna3, ANegativeSumThatUnderflowsIsPlusZero) {
  for (const char* target : {"gfx942", "gfx950"})
    EXPECT_EQ(output(op(target, "v_mfma_f32_32x32x8_bf16"), {{-0x1p-133, 0x1p-17}}, 0), 0) << target;
}

TEST(Cdna3, Fp16OvflActsOnTheResultOfEachStep) {
  for (const char* target : {"gfx942", "gfx950"}) {
    SCOPED_TRACE(target);
    const Operation bf16 = saturating(target, "v_mfma_f32_16x16x16_bf16");
    EXPECT_EQ(output(bf16, {{0x1p100, 0x1p27}}, 0x1p127), 0x7f7fffff);
    EXPECT_EQ(output(bf16, {{0x1p100, 0x1p28}}, 0), 0x7f7fffff);
    EXPECT_EQ(output(bf16, {{-kInfinity, 1}}, 0), 0xff7fffff);
    // A NaN C spoils the first step and no more.
    Factors both_steps = at_the_end({{3, 1}});
    both_steps.front() = {5, 1};
    EXPECT_EQ(output(bf16, both_steps, kNan), f32(3));
    // C is not cleaned first, so infinities of both signs still meet.
    EXPECT_EQ(output(bf16, {{-kInfinity, 1}}, kInfinity), 0);
    EXPECT_EQ(output(saturating(target, "v_mfma_f32_16x16x4_f32"), {{0x1p100, 0x1p28}}, 0), 0x7f800000);
  }
}

TEST(Cdna3, IntegersSaturateOnceAndOnCdna4AfterEverySixteenProducts) {
  Factors there_and_back(17);
  there_and_back.front() = {100, 100};
  there_and_back.back() = {-100, 1};
  EXPECT_EQ(output(saturating("gfx942", "v_mfma_i32_16x16x32_i8"), there_and_back, 2147483000), 0x7fffffff);
  EXPECT_EQ(output(saturating("gfx950", "v_mfma_i32_16x16x32_i8"), there_and_back, 2147483000), 0x7fffffff - 100);
  EXPECT_EQ(output(op("gfx942", "v_mfma_i32_16x16x32_i8"), {{100, 100}}, 2147483000), 2147493000U);
}

TEST(Cdna4, ANanKeepsItsPayloadInF32AndF64) {
  const auto result = [](Code a, Code b, Code c) {
    return compute_element(op("gfx950", "v_mfma_f32_4x4x1_16b_f32"), {.a = {a}, .b = {b}, .c = c}).d;
  };
  EXPECT_EQ(result(0xff800001, 0x7f800002, 0x7f800003), 0xffc00001);
  EXPECT_EQ(result(0x3f800000, 0x7f800002, 0x7f800003), 0x7fc00002);
  EXPECT_EQ(result(0, 0x7f800000, 0x7f800003), 0xffc00000);
  EXPECT_EQ(result(0x3f800000, 0x7f800000, 0x7f800003), 0x7fc00003);
  EXPECT_EQ(result(0x3f800000, 0x7f800000, 0xff800000), 0xffc00000);
  const ElementOperands nan_in_b{.a = {0, 0, 0, 0}, .b = {0x7ff0000000000005, 0, 0, 0}};
  EXPECT_EQ(compute_element(op("gfx950", "v_mfma_f64_16x16x4_f64", "neg:[1,0,0]"), nan_in_b).d, 0x7ff8000000000005);
  EXPECT_EQ(compute_element(op("gfx950", "v_mfma_f64_16x16x4_f64", "neg:[0,1,0]"), nan_in_b).d, 0xfff8000000000005);
}

TEST(Cdna4, DenormalModeZeroFlushesInputsAndEachResult) {
  const Operation flushing = find_operation("gfx950", "v_mfma_f32_32x32x2_f32", {.mode = {.fp_denorm = 12}});
  EXPECT_EQ(output(flushing, {{0x1p-127, 0x1p100}}, 0), 0);
  EXPECT_EQ(output(flushing, {{0x1p-126, 1}}, 0x1p-127), f32(0x1p-126));
  EXPECT_EQ(output(flushing, {{0x1p-126, 0.5}, {0x1p-126, 1}}, 0), f32(0x1p-126));
  EXPECT_EQ(output(flushing, {{}, {-0x1p-126, 0.5}}, 0), 0x80000000);
  EXPECT_EQ(output(flushing, {{0x1p-127, kInfinity}}, 0), 0xffc00000);
  EXPECT_EQ(output(op("gfx950", "v_mfma_f32_32x32x2_f32"), {{0x1p-126, 0.5}}, 0), f32(0x1p-127));
}

TEST(Cdna4, CbszTakesAbsoluteValuesOfF64BeforeNeg) {
  const auto result = [](const char* modifiers) {
    return to_double(kF64, output(op("gfx950", "v_mfma_f64_16x16x4_f64", modifiers), {{-2, 3}, {1, -40}}, -500));
  };
  EXPECT_EQ(result(""), -546);
  EXPECT_EQ(result("cbsz:1"), -534);
  EXPECT_EQ(result("cbsz:2"), -466);
  EXPECT_EQ(result("cbsz:4"), 454);
  EXPECT_EQ(result("cbsz:7 neg:[0,1,0]"), 454);
}

TEST(Cdna5, F64NegatesEachOperandAndTakesTheAbsoluteValueOfCFirst) {
  const auto result = [](const char* modifiers) {
    return to_double(kF64, output(op("gfx1251", "v_wmma_f64_16x16x4_f64", modifiers), {{2, 3}, {1, 4}}, -1));
  };
  EXPECT_EQ(result("neg_lo:[0,1,0]"), -11);
  EXPECT_EQ(result("neg_lo:[1,1,1]"), 11);
  EXPECT_EQ(result("neg_hi:[0,0,1]"), 11);
  EXPECT_EQ(result("neg_lo:[0,0,1] neg_hi:[0,0,1]"), 9);
}

TEST(Cdna3, NegFlipsEachF64Operand) {
  const auto result = [](const char* neg) {
    return to_double(kF64, output(op("gfx942", "v_mfma_f64_16x16x4_f64", neg), {{2, 3}, {1, 4}}, 1));
  };
  EXPECT_EQ(result("neg:[1,0,0]"), -9);
  EXPECT_EQ(result("neg:[1,1,0]"), 11);
  EXPECT_EQ(result("neg:[0,0,1]"), 9);
}

/// Consequences of the assumed model, worked out by hand; not captures.
TEST(Cdna4, F8f6f4KeepsThirteenBitsWithinAGroupOfEight) {
  const Operation f8 = op("gfx950", "v_mfma_f32_16x16x128_f8f6f4");
  EXPECT_EQ(output(f8, {{to_double(kE4m3Fn, 0x95), to_double(kE4m3Fn, 0x52)}, {2, 64}}, 0), f32(127.5));
  Factors factors(9);
  factors[0] = {128, 128};
  factors[7] = {1, 1};
  EXPECT_EQ(output(f8, factors, 0), f32(16384));
  std::swap(factors[7], factors[8]);
  EXPECT_EQ(output(f8, factors, 0), f32(16385));
}

TEST(Scales, ZeroIsTinyAndNanPoisonsABlockOfZeros) {
  const auto result = [](const char* target, const char* instruction, Code element, Code scale) {
    const std::vector<Code> elements(128, element);
    return compute_element(op(target, instruction), {.a = elements,
                                                     .b = elements,
                                                     .scale_a = {scale, scale, scale, scale},
                                                     .scale_b = {0x7f, 0x7f, 0x7f, 0x7f}})
        .d;
  };
  EXPECT_EQ(result("gfx950", "v_mfma_scale_f32_16x16x128_f8f6f4", 0x38, 0x00), f32(0x1p-120));
  EXPECT_EQ(result("gfx950", "v_mfma_scale_f32_16x16x128_f8f6f4", 0x00, 0xff), 0xffc00000);
  EXPECT_EQ(result("gfx1250", "v_wmma_scale_f32_16x16x128_f8f6f4", 0x00, 0xff), 0x7fc00000);
}

TEST(Cdna5, RoundsOnceAndKeepsTheSignOfZero) {
  const Operation f16 = op("gfx1250", "v_wmma_f16_16x16x32_f16");
  EXPECT_EQ(output(f16, {{1, 1}, {0x1p-14, 0x1p-14}}, 2048), 0x6801);
  EXPECT_EQ(output(f16, Factors(32, {-0.0, 1}), -0.0), 0x8000);
  EXPECT_EQ(output(f16, {{-0x1p-14, 0x1p-14}}, 0), 0x8000);
  EXPECT_EQ(output(saturating("gfx1250", "v_wmma_f16_16x16x32_f16"), {{-300, 300}}, 0), 0xfbff);
  EXPECT_EQ(output(op("gfx1250", "v_wmma_bf16f32_16x16x32_bf16"), {{0x1p-40, 1}}, 1 + 0x1p-8), 0x3f81);
  EXPECT_EQ(output(op("gfx1250", "v_wmma_f32_16x16x32_f16", "neg_lo:[0,0,1] neg_hi:[0,0,1]"), {{1, 1}}, -3), f32(-2));
}

/// The first is a W7900 capture by AMD's rocjitsu authors.
TEST(Rdna3, SmallIntegersOfMixedSignsAreNotExact) {
  const Operation f16 = op("gfx1100", "v_wmma_f32_16x16x16_f16");
  EXPECT_EQ(output(f16, {{3, 8}, {8, 4}}, -1), 0x425c0001);
  EXPECT_EQ(output(f16, {{1, 1}, {1, 1}}, -2), 0x34000000);
  EXPECT_EQ(output(f16, {{-1, 0}, {1, 1}}, 0), 0x3f7fffff);
  EXPECT_EQ(output(f16, {{2, 1}, {-1, 1}}, 0), 0x3f7ffffe);
}

TEST(Rdna, OnlyRdna3FlushesBf16Subnormals) {
  EXPECT_EQ(output(op("gfx1100", "v_wmma_f32_16x16x16_bf16"), {{0x1p-127, 0x1p100}}, 0), 0);
  EXPECT_EQ(output(op("gfx1201", "v_wmma_f32_16x16x16_bf16"), {{0x1p-127, 0x1p100}}, 0), f32(0x1p-27));
  EXPECT_EQ(output(op("gfx1100", "v_wmma_f32_16x16x16_bf16"), {{0x1p-127, kInfinity}}, 0), 0xffc00000);
  EXPECT_EQ(output(op("gfx1100", "v_wmma_f32_16x16x16_f16"), {{0x1p-24, 1}}, 0), f32(0x1p-24));
}

// The next five tests are worked out by hand from the rules; they are not captures.
TEST(Rdna3, AResultIsFlushedIfItsTop24BitsRoundToLessThanTheLeastNormal) {
  const Operation bf16 = op("gfx1100", "v_wmma_f32_16x16x16_bf16");
  EXPECT_EQ(output(bf16, at_the_end({{0x1p-100, 0x1p-27}}), 0), 0);
  // The complement of a zero takes one unit off 2^-126: 2^-150 beside a product, and 2^-152 beside the accumulator.
  EXPECT_EQ(output(bf16, at_the_end({{0x1p-63, 0x1p-63}, {-1, 0}}), 0), 0);
  EXPECT_EQ(output(bf16, at_the_end({{-1, 0}}), 0x1p-126), f32(0x1p-126));
}

TEST(Rdna, ZeroProductsSetNoGridAndAZeroResultIsPositive) {
  for (const char* target : {"gfx1100", "gfx1201"}) {
    const Operation to_f32 = op(target, "v_wmma_f32_16x16x16_f16");
    EXPECT_EQ(output(to_f32, {{0, 0x1p15}, {0x1p-14, 0x1p-14}}, 0), f32(0x1p-28)) << target;
    EXPECT_EQ(output(to_f32, Factors(16, {-0.0, 1}), -0.0), 0) << target;
    EXPECT_EQ(output(op(target, "v_wmma_f16_16x16x16_f16"), at_the_end({{-0x1p-14, 0x1p-14}}), 0), 0) << target;
  }
}

/// 2^-25 is a tie between 0 and the least f16, which 2^-40 breaks and 2^-41 does not.
TEST(Rdna, TheFinestGridOfAnF16ResultIs26BitsBelowItsLeastNormal) {
  for (const char* target : {"gfx1100", "gfx1201"}) {
    const Operation f16 = op(target, "v_wmma_f16_16x16x16_f16");
    EXPECT_EQ(output(f16, {{0x1p-13, 0x1p-12}, {0x1p-20, 0x1p-20}}, 0), 0x0001) << target;
    EXPECT_EQ(output(f16, {{0x1p-13, 0x1p-12}, {0x1p-20, 0x1p-21}}, 0), 0x0000) << target;
  }
}

TEST(Rdna4, ANegativeAccumulatorVanishesOnlyBelowTheGrid) {
  const Operation to_f32 = op("gfx1201", "v_wmma_f32_16x16x16_f16");
  EXPECT_EQ(output(to_f32, {{1, 1}}, -0x1p-24), f32(1 - 0x1p-24));
  EXPECT_EQ(output(to_f32, {{1, 1}}, -0x1p-25), f32(1));
  // On a grid of 2^-13, the finest where it does, 2051 stays a tie.
  EXPECT_EQ(output(op("gfx1201", "v_wmma_f16_16x16x16_f16"), {{2048, 1}, {3, 1}}, -0x1p-24), 0x6802);
}

TEST(Rdna, ANanFactorComesBeforeTheAccumulatorAndOppositeInfinitiesAreInvalid) {
  const Operation f16 = op("gfx1201", "v_wmma_f32_16x16x16_f16");
  EXPECT_EQ(output(f16, {{kNan, 1}}, kNan), 0xffc00a3d);
  EXPECT_EQ(output(f16, {{kInfinity, 1}}, -kInfinity), 0xffc00000);
}

TEST(Rdna, SixteenBitResultsAreNarrowedInEveryStep) {
  EXPECT_EQ(output(op("gfx1201", "v_wmma_f16_16x16x16_f16"), {{1024, 1}, {1.5, 1}}, -0x1p-24), 0x6401);
  EXPECT_EQ(output(op("gfx1100", "v_wmma_f16_16x16x16_f16"), {{1024, 1}, {1.5, 1}}, -0x1p-24), 0x6402);
  EXPECT_EQ(output(op("gfx1201", "v_wmma_f16_16x16x16_f16"), Factors(16, {0.125, 1}), 2048), 0x6800);
  EXPECT_EQ(output(op("gfx1201", "v_wmma_bf16_16x16x16_bf16"), {{0x1.fp-8, 1}}, 1), 0x3f80);
  EXPECT_EQ(output(saturating("gfx1201", "v_wmma_f16_16x16x16_f16"), {{300, 300}, {}, {}, {}, {-65504, 1}}, 0), 0);
}

TEST(Rdna, TheLastStepWithABadFactorDecidesTheNan) {
  const Operation f16 = op("gfx1201", "v_wmma_f32_16x16x16_f16");
  EXPECT_EQ(output(f16, {{kNan, 1}}, 0), 0xffc00a3d);
  EXPECT_EQ(output(f16, {{kNan, 1}, {}, {}, {}, {kInfinity, 0}}, 0), 0xffc00000);
  EXPECT_EQ(output(op("gfx1201", "v_wmma_f16_16x16x16_f16"), {{kNan, 1}}, 0), 0xfe3d);
  EXPECT_EQ(output(op("gfx1201", "v_wmma_bf16_16x16x16_bf16"), {{kNan, 1}}, 0), 0xfffd);
  EXPECT_EQ(output(op("gfx1201", "v_wmma_f32_16x16x16_bf8_bf8"), {{kInfinity, 0}}, 0), 0xffc00a3d);
  EXPECT_EQ(compute_element(f16, {.a = std::vector<Code>(16), .b = std::vector<Code>(16), .c = 0x7f800123}).d,
            0x7fc00123);
}

/// An R9700 capture by AMD's rocjitsu authors.
TEST(Rdna4, Fp8FloorsInGroupsOfFour) {
  ElementOperands operands{.c = f32(-0.5)};
  for (int group = 0; group < 4; ++group) {
    operands.a.insert(operands.a.end(), {0xb8, 0x40, 0x38, 0x01});
    operands.b.insert(operands.b.end(), {0x01, 0x3c, 0x7b, 0x40});
  }
  EXPECT_EQ(compute_element(op("gfx1201", "v_wmma_f32_16x16x16_fp8_bf8"), operands).d, 0x486001e0);
}

TEST(Rdna, ClampSaturatesAfterEachStepAndIsNotSticky) {
  const Factors up_then_down{{100, 1}, {}, {-30, 1}, {}, {}, {}, {}, {}, {-5, 1}};
  const char* const modifiers = "neg_lo:[1,1,0] clamp";
  EXPECT_EQ(output(op("gfx1100", "v_wmma_i32_16x16x16_iu8", modifiers), up_then_down, 2147483647), 0x7fffffff - 35);
  EXPECT_EQ(output(op("gfx1201", "v_wmma_i32_16x16x16_iu8", modifiers), up_then_down, 2147483647), 0x7fffffff - 5);
  EXPECT_EQ(output(op("gfx1250", "v_wmma_i32_16x16x64_iu8", modifiers), up_then_down, 2147483647), 0x7fffffff);
}

TEST(Sparse, AnElementThatNoIndexSelectsHasNoEffect) {
  ElementOperands operands{.a = std::vector<Code>(16, 0x3c00)};
  for (int group = 0; group < 8; ++group) {
    operands.b.insert(operands.b.end(), {0x7e00, 0x3c00, 0x7c00, 0x4000});
    operands.index.insert(operands.index.end(), {1, 3});
  }
  EXPECT_EQ(compute_element(op("gfx1201", "v_swmmac_f32_16x16x32_f16"), operands).d, f32(24));
  EXPECT_EQ(compute_element(op("gfx942", "v_smfmac_f32_16x16x32_f16"), operands).d, f32(24));
  // The product's parity counts, not k's: both selected k are odd.
  EXPECT_EQ(compute_element(op("gfx1201", "v_swmmac_f32_16x16x32_f16", "neg_lo:[0,1,0]"), operands).d, f32(8));
}

TEST(Sparse, HandEncodedSignBitsOfFp8FactorsLowerTheGrade) {
  const auto grade = [](const char* modifiers) {
    return find_operation("gfx1201", "v_swmmac_f32_16x16x32_fp8_fp8",
                          {.modifiers = modifiers, .encoding = Encoding::kByHand})
        .evidence.arithmetic;
  };
  EXPECT_EQ(grade("neg_lo:[0,0,1] clamp"), Grade::kMeasured);
  EXPECT_EQ(grade("neg_lo:[1,0,0]"), Grade::kAssumed);
  EXPECT_EQ(grade("neg_hi:[0,1,0]"), Grade::kAssumed);
}

TEST(Datapath, AnotherModelChangesTheBitsAndTheGrade) {
  const Operation own = op("gfx1100", "v_wmma_f32_16x16x16_f16");
  const Datapath exact(own, find_arithmetic("exact"));
  EXPECT_EQ(output(exact, {{2, 1}, {-1, 1}}, 0), f32(1));
  EXPECT_EQ(exact.operation.evidence.arithmetic, Grade::kAssumed);
  EXPECT_EQ(Datapath(own, find_arithmetic("rdna3")).operation.evidence.arithmetic, Grade::kMeasured);
  EXPECT_THROW(Datapath(own, find_arithmetic("integer")), Error);
  EXPECT_THROW(Datapath(op("gfx942", "v_mfma_f64_16x16x4_f64"), find_arithmetic("cdna3")), Error);
}

TEST(Datapath, RefusesShortOperandsAndWideCodes) {
  const Operation f16 = op("gfx942", "v_mfma_f32_4x4x4_16b_f16");
  EXPECT_THROW((void)compute_element(f16, {.a = {0, 0, 0}, .b = {0, 0, 0, 0}}), Error);
  EXPECT_THROW((void)compute_element(f16, {.a = {0, 0, 0, 0x10000}, .b = {0, 0, 0, 0}}), Error);
}

TEST(ExactDot, RoundsLikeMpfr) {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 20000; ++trial) {
    const int spread = std::array{2, 30, 70, 1000}[trial % 4];
    const auto any = [&] {
      const auto significand = static_cast<double>(random() >> (11 + random() % 53));
      return std::ldexp(random() % 2 == 0 ? significand : -significand,
                        static_cast<int>(random() % spread) - spread / 2 - 52);
    };
    const auto number = [](double x) { return decode(kF64, std::bit_cast<Code>(x)); };
    const double c = any();
    test::Real exact(c);
    std::vector<Number> a;
    std::vector<Number> b;
    for (std::uint64_t terms = random() % 5; terms > 0; --terms) {
      const double x = any();
      const double y = any();
      for (const double factor : {x, random() % 3 == 0 ? -x : 0.0}) {
        exact.add_product(factor, y);
        a.push_back(number(factor));
        b.push_back(number(y));
      }
    }
    const Number sum = exact_dot(a, b, number(c));
    ASSERT_EQ(to_double(kF64, encode(kF64, sum)), exact.rounded(kF64)) << "trial " << trial;
    ASSERT_EQ(to_double(kF32, encode(kF32, sum)), static_cast<float>(exact.rounded(kF32))) << "trial " << trial;
  }
}

}  // namespace
}  // namespace wavemma
