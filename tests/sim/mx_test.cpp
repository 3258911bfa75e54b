#include "wavemma/sim/mx.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>
#include <vector>

#include "wavemma/support/error.h"

namespace wavemma {
namespace {

MxMatrix quantize_row(const std::vector<double>& values, const Format& element, const MxOptions& options = {}) {
  return quantize_mx(Matrix::from_values(kF64, 1, std::ssize(values), values), element, options);
}

TEST(Mx, TheLargestValueLandsInTheElementsTopBinade) {
  // floor(log2 56) = 5 and e2m1's largest exponent is 2, so the scale is 8. 56 / 8 saturates; 20 / 8 is a tie.
  const MxMatrix mx = quantize_row({-56, 20, 4, 1}, kE2m1);
  EXPECT_EQ(mx.scales.value(0, 0), 8);
  EXPECT_EQ(mx.values, Matrix::from_values(kE2m1, 1, 4, std::vector<double>{-6, 2, 0.5, 0}));
  EXPECT_EQ(mx.losses, (Losses{.changed = 3, .saturated = 1, .zeroed = 1}));
}

TEST(Mx, ScalesStayInTheirRange) {
  EXPECT_EQ(quantize_row({0, -0.0}, kE4m3Fn).scales.at(0, 0), 0);
  EXPECT_EQ(quantize_row({0x1p-130}, kE4m3Fn).values.value(0, 0), 0.125);
  EXPECT_EQ(quantize_row({0x1p200}, kE4m3Fn).scales.at(0, 0), 0xfe);
  EXPECT_EQ(quantize_row({1e-9}, kE2m1, {.scale = &kE4m3Fn}).scales.at(0, 0), 1);
  EXPECT_EQ(quantize_row({1e9}, kE2m1, {.scale = &kE4m3Fn}).scales.value(0, 0), 448);
}

TEST(Mx, AnInfinityOrNanSpoilsOnlyItsBlock) {
  for (const double special : {std::numeric_limits<double>::infinity(), std::numeric_limits<double>::quiet_NaN()}) {
    std::vector<double> values(17, 4);
    values[3] = special;
    const MxMatrix mx = quantize_row(values, kE2m1, {.block = 16});
    EXPECT_EQ(mx.scales.at(0, 0), 0xff);
    EXPECT_EQ(mx.scales.value(0, 1) * mx.values.value(0, 16), 4);
    EXPECT_EQ(mx.losses.not_finite, special > 0 ? 16 : 15);
  }
}

TEST(Mx, AFractionalScaleDividesExactly) {
  // 18 / 6 = 3. 7.5 / 3 is the tie 2.5, and the next f64 lies above it.
  const MxMatrix mx = quantize_row({18, 7.5, 0x1.e000000000001p2}, kE2m1, {.scale = &kE5m3});
  EXPECT_EQ(mx.scales.value(0, 0), 3);
  EXPECT_EQ(mx.values, Matrix::from_values(kE2m1, 1, 3, std::vector<double>{6, 2, 3}));
}

TEST(Mx, BlocksAlongColumnsAreThoseOfTheTranspose) {
  std::mt19937 random(1);
  Matrix source(kBf16, 70, 5);
  for (Index i = 0; i < 350; ++i) source.set(i / 5, i % 5, 0x3c00 + random() % 0x800);
  const MxMatrix columns = quantize_mx(source, kE3m2, {.axis = BlockAxis::kAlongColumns});
  const MxMatrix rows = quantize_mx(source.view().transposed(), kE3m2);
  EXPECT_EQ(columns.scales.rows(), 3);
  EXPECT_EQ(columns.scales, Matrix(rows.scales.view().transposed()));
  EXPECT_EQ(columns.values, Matrix(rows.values.view().transposed()));
  EXPECT_EQ(columns.losses, rows.losses);
}

TEST(Mx, EachElementIsItsValueOverTheScaleAtAnyMagnitude) {
  std::mt19937_64 random(2);
  for (const Format* from : {&kF16, &kBf16, &kF32}) {
    for (const Format* element : {&kE2m1, &kE2m3, &kE3m2, &kE4m3Fn, &kE5m2, &kE4m3Fnuz}) {
      for (int trial = 0; trial < 400; ++trial) {
        const Code top = 1 + random() % from->largest();
        Matrix source(*from, 1, 32);
        for (Index i = 0; i < 32; ++i) {
          const Code below = random() % (std::min(top, Code{20} << from->fraction_bits) + 1);
          source.set(0, i, (i == 0 ? top : top - below) | (random() % 2 * from->sign_bit()));
        }
        const double scale = std::ldexp(1, std::max(std::ilogb(source.value(0, 0)) - element->max_exponent(), -127));
        std::vector<double> quotients(32);
        for (Index i = 0; i < 32; ++i) quotients[i] = source.value(0, i) / scale;
        const Converted expected = convert(Matrix::from_values(kF64, 1, 32, quotients), *element);

        const MxMatrix mx = quantize_mx(source, *element);
        ASSERT_EQ(mx.scales.value(0, 0), scale) << from->name << " " << top;
        ASSERT_EQ(mx.values, expected.matrix) << from->name << " to " << element->name << " " << top;
        ASSERT_EQ(mx.losses, expected.losses) << from->name << " to " << element->name << " " << top;
      }
    }
  }
}

TEST(Mx, RefusesWhatNoInstructionReads) {
  EXPECT_THROW(quantize_row({1}, kF16), Error);
  EXPECT_THROW(quantize_row({1}, kE2m1, {.scale = &kF32}), Error);
  EXPECT_THROW(quantize_row({1}, kE2m1, {.block = 64}), Error);
}

}  // namespace
}  // namespace wavemma
