#include "wavemma/sim/conversion/converter.h"

#include <gtest/gtest.h>

#include <cfenv>
#include <numeric>
#include <random>
#include <vector>

#include "wavemma/support/error.h"

namespace wavemma {
namespace {

/// Every code of a narrow format. Otherwise the codes around the target's values and ties, around its limits, and
/// random ones.
Matrix border_codes(const Format& from, const Format& to, bool with_nans) {
  std::mt19937_64 random(from.width());
  std::vector<Code> codes(256);
  std::iota(codes.begin(), codes.end(), 0);
  const auto add_around = [&](Number value) {
    if (!value.is_finite()) return;
    const Code code = encode(from, value, {.overflow = Overflow::kSaturate});
    for (const Code near : {code - 1, code, code + 1}) codes.insert(codes.end(), {near, near ^ from.sign_bit()});
  };
  for (int i = 0; i < 48 && from.width() > 8; ++i) {
    const Code edge = i < 4 ? i : i < 8 ? to.largest() - (i - 4) : random() & to.code_mask();
    Number value = decode(to, edge);
    add_around(value);
    value.significand = 2 * value.significand + 1;
    --value.exponent;
    add_around(value);
    codes.insert(codes.end(), {random(), from.largest() + i % 3, ~Code{0} - i});
  }
  std::erase_if(codes, [&](Code code) { return !with_nans && decode(from, code & from.code_mask()).is_nan(); });
  Matrix row(from, 1, std::ssize(codes));
  for (Index i = 0; i < row.cols(); ++i) row.set(0, i, codes[i] & from.code_mask());
  return row;
}

/// Runs of `length` codes, each of which takes the path that its own magnitudes allow.
void expect_scalar_results(const Converter& converter, const MatrixView& row, const Format& to, Index length) {
  Matrix result(to, 1, row.cols);
  Losses losses;
  for (Index first = 0; first < row.cols; first += length) {
    const MatrixView run = row.block(0, first, 1, std::min(length, row.cols - first));
    losses += converter(run.data, run.col_stride, run.cols, &result.bytes()[first * to.storage_bytes()]);
  }
  Losses expected;
  for (Index i = 0; i < row.cols; ++i) {
    const Code code = converter(row.at(0, i), expected);
    if (result.at(0, i) != code)
      FAIL() << to_hex(*row.format, row.at(0, i)) << " gives " << to_hex(to, result.at(0, i));
  }
  EXPECT_EQ(to_string(losses), to_string(expected));
}

TEST(Converter, RunsEqualTheScalarDefinitionBetweenAllFormats) {
  for (const Format* from : all_formats()) {
    for (const Format* to : all_formats()) {
      for (const NonFinite non_finite : {NonFinite::kStay, NonFinite::kAsInstruction}) {
        SCOPED_TRACE(std::string(from->name) + " to " + std::string(to->name));
        const Matrix row = border_codes(*from, *to, to->has_nan() || non_finite == NonFinite::kStay);
        for (const EncodeOptions options :
             {EncodeOptions{}, {.overflow = Overflow::kSaturate}, {.rounding = Rounding::kTowardZero}}) {
          const Converter converter(*from, *to, options, non_finite);
          expect_scalar_results(converter, row, *to, row.cols());
          if (to->width() > 8 && from->width() > 8) expect_scalar_results(converter, row, *to, 3);
        }
      }
    }
  }
}

TEST(Converter, FollowsAStrideWhateverTheHostsRoundingMode) {
  const Matrix row = border_codes(kF32, kF64, /*with_nans=*/true);
  const MatrixView backwards{&kF32, &row.bytes().back() - 3, 1, row.cols() / 2, 0, -2};
  std::fesetround(FE_UPWARD);
  for (const Format* to : {&kF64, &kBf16, &kI32}) expect_scalar_results(Converter(kF32, *to), backwards, *to, 1000);
  std::fesetround(FE_TONEAREST);
}

TEST(Converter, AnInstructionKeepsPayloadsAndSaturatesInfinities) {
  const auto converted = [](const Format& to, std::uint32_t word) {
    Code code = 0;
    Converter(kF32, to, {.overflow = Overflow::kSaturate}, NonFinite::kAsInstruction)(
        reinterpret_cast<const std::byte*>(&word), 1, 1, reinterpret_cast<std::byte*>(&code));
    return code;
  };
  EXPECT_EQ(converted(kBf16, 0xff950000), 0xffd5);
  EXPECT_EQ(converted(kF32, 0x7f800001), 0x7f800001);
  EXPECT_EQ(converted(kE4m3Fn, 0xff800000), 0xfe);
  EXPECT_THROW(converted(kE2m1, 0x7fc00000), Error);
}

}  // namespace
}  // namespace wavemma
