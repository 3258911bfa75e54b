#include "wavemma/validation/compare/comparison.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <limits>
#include <set>

#include "wavemma/support/error.h"

namespace wavemma {
namespace {

using testing::ElementsAre;
using testing::Field;

TEST(UlpDistance, CountsTheValuesBetween) {
  for (const Format* format : {&kE4m3Fn, &kE5m2Fnuz, &kE2m1, &kI4, &kU8, &kE8m0}) {
    std::set<double> values;
    for (Code code = 0; code <= format->code_mask(); ++code) {
      if (decode(*format, code).is_finite()) values.insert(to_double(*format, code));
    }
    for (Code code = 0; code <= format->code_mask(); ++code) {
      std::optional<std::uint64_t> expected;
      if (decode(*format, code).is_finite())
        expected = std::distance(values.find(to_double(*format, code)), values.end()) - 1;
      EXPECT_EQ(ulp_distance(*format, code, format->largest()), expected) << format->name << " " << code;
    }
  }
  EXPECT_EQ(ulp_distance(kF64, kF64.largest(), kF64.largest() | kF64.sign_bit()), 2 * kF64.largest());
}

TEST(Comparison, SortsDifferencesByKindAndPlace) {
  Comparison comparison(kF16, {.tile_rows = 4, .tile_cols = 4, .worst = 2});
  comparison.add({0, 0, 0}, 0x3c00, 0x3c00);
  comparison.add({0, 1, 2}, 0x3c01, 0x3c00);
  comparison.add({0, 5, 6}, 0x3c05, 0x3c00);
  comparison.add({0, 5, 0}, 0x8000, 0x0000);
  comparison.add({0, 2, 2}, 0x7c00, 0x7bff);
  EXPECT_EQ(comparison.elements, 5);
  EXPECT_EQ(comparison.differences.count, 4);
  EXPECT_EQ(comparison.not_finite, 1);
  EXPECT_THAT(std::span(comparison.by_ulps).first(4), ElementsAre(1, 1, 0, 1));
  EXPECT_EQ(comparison.mean_ulps(), 2);
  EXPECT_EQ(comparison.largest_error, 5.0 / 1024);
  EXPECT_THAT(comparison.worst, ElementsAre(Field(&Difference::got, 0x7c00), Field(&Difference::got, 0x3c05)));
  EXPECT_THAT(comparison.differences.by_row, ElementsAre(0, 1, 1, 0, 0, 2));
  EXPECT_EQ(comparison.differences.by_tile_position[1 * 4 + 2], 2);
}

TEST(Comparison, NansMatchByBitsOnlyWhereTheseWereMeasured) {
  const auto matches = [](Grade grade, const GemmOptions& options) {
    Comparison comparison(kF32, {.nans = nan_match_for({.arithmetic = grade}, options)});
    comparison.add({}, 0x7fc00000, 0xffc00000);
    return comparison.matches();
  };
  EXPECT_FALSE(matches(Grade::kMeasured, {}));
  EXPECT_TRUE(matches(Grade::kPublished, {}));
  EXPECT_TRUE(matches(Grade::kMeasured, {.schedule = {.split_k = 2}}));
}

TEST(Comparison, CountsEveryDifferenceOfALongRowInItsPlace) {
  const Tensor expected = to_tensor(Matrix::from_values(kF32, 2, 1500, std::vector<double>(3000, 1)));
  Tensor got = expected;
  for (Index col = 0; col < 1500; col += 3) got.set(1500 + col, 0x3f800001);
  got.set(1500 + 1201, 0x3f800100);
  got.set(700, kF32.nan());
  const Comparison comparison = compare(got, expected, {.tile_rows = 1, .tile_cols = 3, .worst = 3});
  EXPECT_THAT(comparison.differences.by_row, ElementsAre(1, 501));
  EXPECT_THAT(comparison.differences.by_tile_position, ElementsAre(500, 2, 0));
  EXPECT_EQ(comparison.total_ulps, 756);
  EXPECT_EQ(comparison.largest_error, 0x1p-15);
  EXPECT_THAT(comparison.worst,
              ElementsAre(Field(&Difference::place, Place{0, 0, 700}), Field(&Difference::place, Place{0, 1, 1201}),
                          Field(&Difference::place, Place{0, 1, 0})));
}

TEST(Comparison, RefusesOtherShapesAndFormats) {
  const Tensor tensor = to_tensor(Matrix(kF16, 2, 3));
  EXPECT_THROW((void)compare(tensor, to_tensor(Matrix(kF16, 3, 2))), Error);
  EXPECT_THROW((void)compare(tensor, to_tensor(Matrix(kBf16, 2, 3))), Error);
}

TEST(BoundCheck, OneUndecidedElementBarsAPassAndOneOutsideDecides) {
  BoundCheck check(kF32, {});
  check.add({}, 0x3f800000, {Closeness::kWithin, 1.5, 0.5});
  EXPECT_EQ(check.verdict(), BoundVerdict::kRight);
  check.add({}, 0x3f800000, {Closeness::kUndecided, 1.5, 100});
  EXPECT_EQ(check.verdict(), BoundVerdict::kCannotTell);
  check.add({}, 0x7fc00000, {Closeness::kOutside, 1, 1e30});
  EXPECT_EQ(check.verdict(), BoundVerdict::kWrong);
  EXPECT_EQ(check.worst.front().ratio, std::numeric_limits<double>::infinity());
}

}  // namespace
}  // namespace wavemma
