#include "wavemma/isa/formats/number.h"

#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <random>
#include <vector>

#include "tests/support/mpfr.h"
#include "wavemma/support/error.h"

namespace wavemma {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr EncodeOptions kSaturating{.overflow = Overflow::kSaturate};

/// A format as the ISA guides describe it, independently of the product's rows.
struct Documented {
  const Format* format;
  int fraction_bits;
  double smallest;  ///< The least positive value.
  double largest;
  Code one;
  int nans;
  int infinities;
};

const std::vector<Documented>& small_floats() {
  static const std::vector<Documented> formats{{&kF16, 10, 0x1p-24, 65504, 0x3c00, 2046, 2},
                                               {&kBf16, 7, 0x1p-133, 0x1.fep127, 0x3f80, 254, 2},
                                               {&kE4m3Fn, 3, 0x1p-9, 448, 0x38, 2, 0},
                                               {&kE5m2, 2, 0x1p-16, 57344, 0x3c, 6, 2},
                                               {&kE4m3Fnuz, 3, 0x1p-10, 240, 0x40, 1, 0},
                                               {&kE5m2Fnuz, 2, 0x1p-17, 57344, 0x40, 1, 0},
                                               {&kE2m3, 3, 0x1p-3, 7.5, 0x08, 0, 0},
                                               {&kE3m2, 2, 0x1p-4, 28, 0x0c, 0, 0},
                                               {&kE2m1, 1, 0x1p-1, 6, 0x2, 0, 0},
                                               {&kE5m3, 3, 0x1p-17, 114688, 0x78, 1, 0},
                                               {&kE8m0, 0, 0x1p-127, 0x1p127, 0x7f, 1, 0}};
  return formats;
}

void expect_rounds_like_mpfr(const Format& format, double value) {
  const double largest = to_double(format, format.largest());
  const double nearest = test::Real(value).rounded(format);
  const double chopped = test::Real(value).rounded(format, MPFR_RNDZ);
  SCOPED_TRACE(testing::Message() << format.name << " " << std::hexfloat << value);
  ASSERT_EQ(to_double(format, encode(format, value, kSaturating)), std::clamp(nearest, -largest, largest));
  ASSERT_EQ(to_double(format, encode(format, value, {.rounding = Rounding::kTowardZero})),
            std::clamp(chopped, -largest, largest));
  const Encoded plain = encode_checked(format, decode(kF64, std::bit_cast<Code>(value)));
  ASSERT_EQ(plain.overflowed, std::abs(nearest) > largest);
  ASSERT_EQ(plain.inexact, nearest != value || plain.overflowed);
  if (!plain.overflowed) {
    ASSERT_EQ(to_double(format, plain.code), nearest);
  }
}

TEST(Decode, EveryCodeOfASmallFloatIsOneUnitAboveTheLast) {
  for (const Documented& documented : small_floats()) {
    const Format& format = *documented.format;
    double expected = format == kE8m0 ? documented.smallest : 0;
    for (Code code = 0; expected <= documented.largest; ++code) {
      ASSERT_EQ(to_double(format, code), expected) << format.name << " " << code;
      if (format.is_signed && code != 0) {
        ASSERT_EQ(to_double(format, code | format.sign_bit()), -expected) << format.name << " " << code;
      }
      const double unit = expected == 0 ? 0 : std::ldexp(1.0, std::ilogb(expected) - documented.fraction_bits);
      expected += std::max(unit, documented.smallest);
    }
    EXPECT_EQ(to_double(format, format.largest()), documented.largest) << format.name;
    EXPECT_EQ(to_double(format, documented.one), 1.0) << format.name;
  }
}

TEST(Encode, EveryCodeOfASmallFloatComesBack) {
  for (const Documented& documented : small_floats()) {
    const Format& format = *documented.format;
    int nans = 0;
    int infinities = 0;
    for (Code code = 0; code <= format.code_mask(); ++code) {
      const Number value = decode(format, code);
      nans += value.is_nan() ? 1 : 0;
      infinities += value.is_infinity() ? 1 : 0;
      const Code again = encode(format, to_double(format, code));
      ASSERT_TRUE(value.is_nan() ? decode(format, again).is_nan() : again == code) << format.name << " " << code;
    }
    EXPECT_EQ(nans, documented.nans) << format.name;
    EXPECT_EQ(infinities, documented.infinities) << format.name;
  }
}

TEST(Encode, EveryTieAndItsNeighboursRoundLikeMpfr) {
  for (const Documented& documented : small_floats()) {
    const Format& format = *documented.format;
    for (Code code = 0; code <= format.largest(); ++code) {
      const double low = to_double(format, code);
      const double half_unit = std::ldexp(0.5, decode(format, code).unit_exponent());
      const double tie = (format.is_signed && code % 3 == 0 ? -1 : 1) * (low + half_unit);
      for (const double value : {std::nextafter(tie, 0.0), tie, std::nextafter(tie, 2 * tie)}) {
        ASSERT_NO_FATAL_FAILURE(expect_rounds_like_mpfr(format, value));
      }
    }
  }
}

TEST(Encode, WideFormatsRoundLikeMpfr) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 30000; ++i) {
    const int kept_bits = 1 + static_cast<int>(random() % 53);
    const auto significand = static_cast<double>(random() >> (64 - kept_bits));
    const double value = std::ldexp(i % 2 == 0 ? significand : -significand, static_cast<int>(random() % 340) - 200);
    for (const Format* format : {&kF64, &kF32, &kXf32}) {
      ASSERT_NO_FATAL_FAILURE(expect_rounds_like_mpfr(*format, value));
    }
  }
}

TEST(Encode, OverflowGivesInfinityElseNanElseTheLargest) {
  EXPECT_EQ(encode(kF16, -65520.0), 0xfc00);
  EXPECT_EQ(encode(kF16, -65520.0, kSaturating), 0xfbff);
  EXPECT_EQ(encode(kF16, kInfinity, kSaturating), 0x7c00);
  EXPECT_EQ(encode(kE4m3Fn, 464.0), 0x7e);
  EXPECT_EQ(encode(kE4m3Fn, 465.0), 0x7f);
  EXPECT_EQ(encode(kE4m3Fnuz, -1e9), 0x80);
  EXPECT_EQ(encode(kE2m1, -kInfinity), 0xf);
}

TEST(Encode, UnderflowKeepsTheSignWhereThereIsANegativeZero) {
  EXPECT_EQ(encode(kE4m3Fn, -1e-9), 0x80);
  EXPECT_EQ(encode(kE4m3Fnuz, -1e-9), 0x00);
  EXPECT_EQ(encode(kE8m0, 1e-60), 0x00);
  EXPECT_EQ(encode(kE8m0, 0.0), 0xff);
  EXPECT_EQ(encode(kE5m3, -1.0), 0xff);
}

TEST(Encode, NanNeedsAFormatThatHasOne) {
  EXPECT_THROW((void)encode(kE2m1, std::nan("")), Error);
  EXPECT_THROW((void)encode(kI8, std::nan("")), Error);
}

TEST(Integers, EveryCodeIsTwosComplementOrUnsigned) {
  for (const Format* format : {&kI4, &kU4, &kI8, &kU8, &kI16, &kU16}) {
    const int count = 1 << format->width();
    for (int code = 0; code < count; ++code) {
      const double expected = format->is_signed && code >= count / 2 ? code - count : code;
      ASSERT_EQ(to_double(*format, code), expected) << format->name;
      ASSERT_EQ(encode(*format, expected), static_cast<Code>(code)) << format->name;
    }
  }
}

TEST(Integers, RoundToEvenAndSaturate) {
  EXPECT_EQ(encode(kI8, 2.5), 2);
  EXPECT_EQ(encode(kI8, -3.5), 0xfc);
  EXPECT_EQ(encode(kI8, 127.5), 0x7f);
  EXPECT_EQ(encode(kI8, -1e30), 0x80);
  EXPECT_EQ(encode(kU4, -3.0), 0);
}

TEST(Xf32, IgnoresTheLowThirteenBitsBeforeClassifying) {
  EXPECT_EQ(to_double(kXf32, 0x3f801fff), 1.0);
  EXPECT_EQ(to_double(kXf32, 0x7f800001), kInfinity);
}

TEST(FindFormat, TakesTheNamesOfTheIsaAndOfMlDtypes) {
  EXPECT_EQ(&find_format("BF6"), &kE3m2);
  EXPECT_EQ(&find_format("float8_e4m3fnuz"), &kE4m3Fnuz);
  EXPECT_THROW((void)find_format("f17"), Error);
}

}  // namespace
}  // namespace wavemma
