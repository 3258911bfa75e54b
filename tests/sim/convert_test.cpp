#include "wavemma/sim/convert.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <limits>
#include <random>
#include <vector>

#include "wavemma/sim/gemm/gemm.h"
#include "wavemma/sim/mx.h"
#include "wavemma/support/error.h"

namespace wavemma {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

Matrix row_of(const Format& format, const std::vector<double>& values) {
  return Matrix::from_values(format, 1, std::ssize(values), values);
}

std::vector<Code> codes_of(const MatrixView& row) {
  std::vector<Code> codes(row.cols);
  for (Index col = 0; col < row.cols; ++col) codes[col] = row.at(0, col);
  return codes;
}

std::vector<Code> operand_codes(const Matrix& source, const Format& format) {
  return codes_of(to_operand(source, format).view());
}

auto refused_with(const char* text) { return ThrowsMessage<Error>(HasSubstr(text)); }

/// Finite codes: all of a 16-bit format; otherwise every pattern of the top 16 bits, with ties and their neighbours.
Matrix hard_codes(const Format& format) {
  std::mt19937_64 random(1);
  std::vector<Code> codes;
  const int low_bits = format.width() - 16;
  for (Code top = 0; top < 0x10000; ++top) {
    const Code code = top << low_bits;
    if (!decode(format, code).is_finite()) continue;
    codes.push_back(code);
    if (low_bits == 0) continue;
    const Code tie = code | ((random() % 512) << (low_bits - 9));
    codes.insert(codes.end(), {tie, tie | 1, tie | ((Code{1} << (low_bits - 9)) - 1)});
  }
  Matrix matrix(format, std::ssize(codes) / 4, 4);
  for (Index i = 0; i < matrix.rows() * 4; ++i) matrix.set(i / 4, i % 4, codes[i]);
  return matrix;
}

TEST(Convert, EqualsEncodingEachValue) {
  for (const Format* from : {&kF64, &kF32, &kF16, &kBf16}) {
    const Matrix source = hard_codes(*from);
    for (const Format* to : {&kF32, &kF16, &kBf16, &kE4m3Fn, &kE5m2, &kE4m3Fnuz, &kE5m2Fnuz, &kE2m3, &kE3m2, &kE2m1}) {
      const Converted converted = convert(source, *to);
      Losses expected;
      for (Index i = 0; i < source.rows() * 4; ++i) {
        const Code code = source.at(i / 4, i % 4);
        const Encoded encoded = encode_checked(*to, decode(*from, code), {.overflow = Overflow::kSaturate});
        expected.add(*to, encoded);
        ASSERT_EQ(converted.matrix.at(i / 4, i % 4), encoded.code) << to_hex(*from, code) << " to " << to->name;
      }
      EXPECT_EQ(to_string(converted.losses), to_string(expected)) << from->name << " to " << to->name;
    }
  }
}

TEST(Convert, CountsWhatWasLost) {
  const Converted result = convert(row_of(kF64, {1, 1.01, 1e6, -1e6, 1e-9, 0, kInfinity, kNan}), kE4m3Fn);
  EXPECT_THAT(codes_of(result.matrix), ElementsAre(0x38, 0x38, 0x7e, 0xfe, 0, 0, 0x7f, 0x7f));
  EXPECT_EQ(result.losses, (Losses{.changed = 5, .saturated = 2, .zeroed = 1, .not_finite = 1}));
}

TEST(Convert, FollowsTheRoundingOptions) {
  const Matrix source = row_of(kF32, {2047.9, 1e6});
  EXPECT_THAT(codes_of(convert(source, kF16, {.rounding = {}}).matrix), ElementsAre(0x6800, 0x7c00));
  EXPECT_THAT(codes_of(convert(source, kF16, {.rounding = {Rounding::kTowardZero}}).matrix),
              ElementsAre(0x67ff, 0x7bff));
}

TEST(Convert, FollowsStrides) {
  const Matrix source = Matrix::from_values(kF32, 2, 3, std::vector<double>{1, 2, 3, 4, 5, 6});
  EXPECT_EQ(convert(source.view().transposed(), kF16).matrix,
            Matrix::from_values(kF16, 3, 2, std::vector<double>{1, 4, 2, 5, 3, 6}));
}

TEST(Convert, RefusesWhatAFiniteFormatCannotStandFor) {
  EXPECT_THAT([] { (void)convert(row_of(kF32, {9, kNan}), kE2m1); }, refused_with("entry [0][1] is nan"));
  EXPECT_THAT([] { (void)convert(row_of(kF32, {-kInfinity}), kI8); }, refused_with("entry [0][0] is -inf"));
}

TEST(ToOperand, DoesNotCopyWhatIsAlreadyRight) {
  for (const auto& [from, to] : {std::pair{&kF16, &kF16}, {&kF32, &kXf32}, {&kU8, &kE8m0}}) {
    const Matrix source = row_of(*from, {1, 2});
    const MatrixView view = to_operand(source, *to).view();
    EXPECT_EQ(view.data, source.bytes().data());
    EXPECT_EQ(view.format, to);
  }
}

TEST(ToOperand, LeavesXf32ToTheInstruction) {
  EXPECT_THAT(operand_codes(row_of(kF64, {0x1.003ffep0}), kXf32), ElementsAre(0x3f801fff));
}

TEST(ToOperand, ReadsSignedIntegersAsValues) {
  EXPECT_THAT(operand_codes(row_of(kI16, {1, -2}), kF16), ElementsAre(0x3c00, 0xc000));
  EXPECT_THAT(operand_codes(row_of(kI8, {-8, 7, -1}), kI4), ElementsAre(8, 7, 15));
  EXPECT_THAT(operand_codes(row_of(kU8, {15}), kU4), ElementsAre(15));
  EXPECT_THAT(operand_codes(row_of(kF32, {2.5, -128.5}), kI8), ElementsAre(2, 0x80));
}

TEST(ToOperand, RefusesValuesOutOfRange) {
  EXPECT_THAT([] { operand_codes(row_of(kI8, {7, 8}), kI4); }, refused_with("[0][1] is 8; the range of i4 is -8 to 7"));
  EXPECT_THAT([] { operand_codes(row_of(kF32, {65520}), kF16); }, refused_with("-65504 to 65504"));
  EXPECT_THAT([] { operand_codes(row_of(kF64, {1e39}), kXf32); }, refused_with("the range of f32"));
  EXPECT_THAT([] { operand_codes(row_of(kF32, {kInfinity}), kE4m3Fn); }, refused_with("-448 to 448"));
}

TEST(ToOperand, ReadsUntypedArraysAsCodes) {
  EXPECT_EQ(to_operand(row_of(kU8, {15}), kI4, true).view().value(0, 0), -1);
}

TEST(ToOperand, RefusesAmbiguousArrays) {
  EXPECT_THAT([] { operand_codes(row_of(kU16, {1}), kF16); }, refused_with("may hold values or raw codes"));
  EXPECT_THAT([] { (void)to_operand(row_of(kU32, {1}), kBf16, true); }, refused_with("codes go in uint16"));
  EXPECT_THAT([] { (void)to_operand(row_of(kU8, {1, 0x21}), kE2m1, true); }, refused_with("entry [0][1] is 33"));
  EXPECT_THAT([] { operand_codes(row_of(kU8, {1}), kI8); }, refused_with("unsigned"));
}

TEST(ToOperand, DemandsExactScalesAndIndices) {
  EXPECT_THAT(operand_codes(row_of(kF32, {1, 0.25, kNan}), kE8m0), ElementsAre(0x7f, 0x7d, 0xff));
  for (const double scale : {3.0, 0.0, -1.0, 0x1p-128, kInfinity}) {
    EXPECT_THAT([&] { operand_codes(row_of(kF64, {scale}), kE8m0); }, refused_with("power of two")) << scale;
  }
  EXPECT_THAT([] { operand_codes(row_of(kF32, {-1}), kE5m3); }, refused_with("no sign"));
  EXPECT_THAT(operand_codes(row_of(kI64, {0, 3}), kU2), ElementsAre(0, 3));
  EXPECT_THAT([] { operand_codes(row_of(kU8, {4}), kU2); }, refused_with("0, 1, 2 or 3"));
}

TEST(Convert, StopsWhenItsProgressSaysSo) {
  const Matrix source(kF32, 512, 512);
  const auto until_begun = [](double done) { return done == 0; };
  EXPECT_THROW((void)convert(source, kF16, {.threads = 1}, until_begun), Cancelled);
  EXPECT_THROW((void)to_operand(source, kF16, false, 1, until_begun), Cancelled);
  EXPECT_THROW((void)quantize_mx(source, kE2m1, {.threads = 1}, until_begun), Cancelled);
}

}  // namespace
}  // namespace wavemma
