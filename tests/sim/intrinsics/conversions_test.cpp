// Expected values are worked out from the pseudocode and tables in AMD's ISA guides.
#include <gtest/gtest.h>

#include <cmath>

#include "tests/sim/intrinsics/calls.h"
#include "tests/support/refusal.h"
#include "wavemma/isa/formats/number.h"

namespace wavemma::test {
namespace {

const Wave kGfx942{.target = "gfx942"};
const Wave kGfx950;
const Wave kGfx1250{.target = "gfx1250", .size = 32};

Codes codes(const Format& format, const std::vector<double>& values) {
  Codes result;
  for (const double value : values) result.push_back(encode(format, value));
  return result;
}

Argument values(const Format& format, const std::vector<double>& list) {
  return vector_of(reals(format, static_cast<int>(list.size())), codes(format, list));
}

Code pair(const Wave& wave, std::string_view name, double a, double b) {
  return wave.code(name, {real(a), real(b), word(0), flag(false)});
}

TEST(Fp8, MeansTheTargetsOwnFormat) {
  EXPECT_EQ(kGfx942.value(".cvt.f32.fp8", {word(0x00400000), word(2)}), 1);
  EXPECT_EQ(kGfx950.value(".cvt.f32.fp8", {word(0x00400000), word(2)}), 2);
  EXPECT_EQ(kGfx950.elements(".cvt.pk.f32.bf8", reals(kF32, 2), {word(0xc23c0000), flag(true)}), codes(kF32, {1, -3}));
  EXPECT_EQ(pair(kGfx942, ".cvt.pk.fp8.f32", 1, -0.0), 0x0040);
  EXPECT_EQ(pair(kGfx950, ".cvt.pk.fp8.f32", 1, -0.0), 0x8038);
  EXPECT_REFUSED(pair({.target = "gfx90a"}, ".cvt.pk.fp8.f32", 1, 1), "gfx90a has no 8-bit floating point");
}

TEST(Fp8, RoundsToEvenAndKeepsTheOtherHalf) {
  EXPECT_EQ(kGfx950.code(".cvt.pk.fp8.f32", {real(1.0625), real(1.1875), word(0x12345678), flag(true)}), 0x3a385678);
}

TEST(Fp8, OverflowsUnlessTheModeSaturates) {
  EXPECT_EQ(pair(kGfx950, ".cvt.pk.fp8.f32", 464, 465), 0x7f7e);
  EXPECT_EQ(pair(kGfx950, ".cvt.pk.bf8.f32", 1e6, -INFINITY), 0xfc7c);
  EXPECT_EQ(pair(kGfx942, ".cvt.pk.fp8.f32", 240, 1e6), 0x807f);
  const Mode saturating{.fp16_ovfl = true};
  EXPECT_EQ(pair({.mode = saturating}, ".cvt.pk.fp8.f32", -1e6, INFINITY), 0x7ffe);
  EXPECT_EQ(pair({.target = "gfx1250", .size = 32, .mode = saturating}, ".cvt.pk.fp8.f32", -1e6, INFINITY), 0x7efe);
}

TEST(Stochastic, TheSeedsTopBitsDecide) {
  // A quarter of the way from 1 to 1.125.
  const auto rounded = [](double x, Code seed) {
    return kGfx950.code(".cvt.sr.fp8.f32", {real(x), word(seed), word(0xaabbccdd), word(1)});
  };
  EXPECT_EQ(rounded(1.03125, 0xbfffffff), 0xaabb38dd);
  EXPECT_EQ(rounded(1.03125, 0xc0000000), 0xaabb39dd);
  EXPECT_EQ(rounded(-1, 0xffffffff), 0xaabbb8dd);
  EXPECT_EQ(rounded(0x1p-10, 0x7fffffff), 0xaabb00dd);
  EXPECT_EQ(rounded(0x1p-10, 0x80000000), 0xaabb01dd);
  // The second item's seed is 0x000000c5.
  EXPECT_EQ(kGfx950.code(".cvt.scalef32.sr.pk.fp4.f32",
                         {word(0), values(kF32, {2.5, 2.5}), word(0x80000000), real(1), word(0)}),
            0x45);
}

TEST(Scaled, WideningMultipliesAndNarrowingDividesByTheScalesExponent) {
  EXPECT_EQ(kGfx950.elements(".cvt.scalef32.pk.bf16.fp4", reals(kBf16, 2), {word(0xf1000000), real(-7), word(3)}),
            codes(kBf16, {2, -24}));
  EXPECT_EQ(kGfx950.value(".cvt.scalef32.f32.fp8", {word(0x38), real(0), word(0)}), 0x1p-127);
  EXPECT_TRUE(std::isnan(kGfx950.value(".cvt.scalef32.f32.fp8", {word(0x38), real(INFINITY), word(0)})));
  EXPECT_EQ(kGfx950.code(".cvt.scalef32.pk.fp4.f32", {word(0x11111111), real(10), real(-99), real(4), word(2)}),
            0x11f41111);
  EXPECT_EQ(kGfx950.elements(".cvt.scalef32.f16.bf8", reals(kF16, 2),
                             {values(kF16, {5, 6}), word(0x3c00), real(0.5), word(1), flag(true)}),
            codes(kF16, {5, 0.5}));
}

TEST(Scaled, SixBitItemsCrossWordsAndTwoSourcesInterleave) {
  const Codes packed = kGfx950.elements(
      ".cvt.scalef32.2xpk16.fp6.f32", words(6),
      {values(kF32, std::vector(16, 2.0)), values(kF32, std::vector(16, -15.0)), real(2)});  // 001000 and 111111
  EXPECT_EQ(packed, (Codes{0xc8fc8fc8, 0x8fc8fc8f, 0xfc8fc8fc, 0xc8fc8fc8, 0x8fc8fc8f, 0xfc8fc8fc}));
  const Codes back =
      kGfx950.elements(".cvt.scalef32.pk32.f32.fp6", reals(kF32, 32), {vector_of(words(6), packed), real(1)});
  EXPECT_EQ(Codes(back.begin() + 4, back.begin() + 6), codes(kF32, {1, -7.5}));
}

TEST(Scaled, Gfx1250ReadsItsScaleFromTheSelectedLaneAndByte) {
  // Byte b of lane l is 2^(4 l + b - 64).
  const Argument scales = per_lane([](int lane) { return 0x4241403f + Code{0x04040404} * lane; });
  const auto sources = [&](std::string_view name, const Argument& ones, Code select) {
    const auto lanes = kGfx1250.run(name, {reals(kF32, 8)}, {ones, scales, word(select)});
    const auto source = [&](int lane) { return std::ilogb(to_double(kF32, lanes[lane][7])) + 64; };
    return std::vector{source(1) / 4, source(1) % 4, source(17) / 4, source(17) % 4};
  };
  const Argument fp4 = word(0x22222222);
  const Argument fp8 = vector_of(words(2), {0x38383838, 0x38383838});
  EXPECT_EQ(sources(".cvt.scale.pk8.f32.fp4", fp4, 0), (std::vector{1, 0, 1, 1}));
  EXPECT_EQ(sources(".cvt.scale.pk8.f32.fp4", fp4, 3), (std::vector{17, 2, 17, 3}));
  EXPECT_EQ(sources(".cvt.scale.pk8.f32.fp4", fp4, 6), (std::vector{1, 1, 1, 3}));
  EXPECT_EQ(sources(".cvt.scale.pk8.f32.fp8", fp8, 5), (std::vector{17, 1, 17, 1}));
  EXPECT_EQ(sources(".cvt.scale.pk8.f32.fp8", fp8, 8), (std::vector{1, 0, 1, 1}));
  EXPECT_REFUSED(sources(".cvt.scale.pk8.f32.fp8", fp8, 9), "scale selection 9");
}

TEST(DirectedRounding, NeverPassesTheValue) {
  EXPECT_EQ(kGfx950.elements(".cvt.pkrtz", reals(kF16, 2), {real(-1.0009), real(1e9)}), (Codes{0xbc00, 0x7bff}));
  EXPECT_EQ(kGfx950.code(".cvt.pkrtz", {real(INFINITY), real(0)}, reals(kF16, 2)), 0x7c00);
  const auto narrowed = [](const char* mode) {
    return Wave{.text = mode}.elements("llvm.fptrunc.round", reals(kF16, 4), {values(kF32, {1.0009, -1e-20, 1e9, 2})});
  };
  EXPECT_EQ(narrowed("round.upward"), (Codes{0x3c01, 0x8000, 0x7c00, 0x4000}));
  EXPECT_EQ(narrowed("round.downward"), (Codes{0x3c00, 0x8001, 0x7bff, 0x4000}));
  EXPECT_EQ(narrowed("round.towardzero"), (Codes{0x3c00, 0x8000, 0x7bff, 0x4000}));
}

}  // namespace
}  // namespace wavemma::test
