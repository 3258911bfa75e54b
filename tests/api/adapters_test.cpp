// Arrays and Eigen's matrices as views, and the matcher.

#include <array>
#include <bit>

#include "tests/support/refusal.h"
#include "wavemma/eigen.h"
#include "wavemma/gtest.h"

namespace wavemma {
namespace {

using testing::HasSubstr;

template <class Scalar, int Order = Eigen::ColMajor>
auto numbered(Index rows, Index cols) {
  Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic, Order> matrix(rows, cols);
  for (Index at = 0; at < matrix.size(); ++at)
    matrix(at / cols, at % cols) = Scalar(static_cast<float>(at * at % 61 - 30));
  return matrix;
}

template <class Derived>
void expect_same_entries(const Derived& matrix) {
  const MatrixView view = view_of(matrix);
  ASSERT_EQ(view.rows, matrix.rows());
  ASSERT_EQ(view.cols, matrix.cols());
  for (Index row = 0; row < view.rows; ++row) {
    for (Index col = 0; col < view.cols; ++col) EXPECT_EQ(view.value(row, col), static_cast<double>(matrix(row, col)));
  }
}

template <class Storage>
void expect_same_parts(const Storage& matrix) {
  expect_same_entries(matrix);
  expect_same_entries(matrix.transpose());
  expect_same_entries(matrix.block(1, 2, 3, 4));
  expect_same_entries(matrix.row(2));
  expect_same_entries(matrix.col(3));
  expect_same_entries(matrix.diagonal());
}

TEST(EigenView, FollowsEveryStorageOrderAndStride) {
  expect_same_parts(numbered<Eigen::half>(5, 7));
  expect_same_parts(numbered<Eigen::bfloat16, Eigen::RowMajor>(5, 7));
  const Eigen::MatrixXf storage = numbered<float>(10, 10);
  using Stride = Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>;
  expect_same_entries(Eigen::Map<const Eigen::MatrixXf, 0, Stride>(storage.data(), 4, 3, Stride(20, 2)));
  expect_same_entries(storage.array());
}

TEST(EigenView, ReadsRawCodesOnlyFromATypeThatCanHoldThem) {
  const Eigen::Matrix<std::uint8_t, 1, 1> code(0x38);
  EXPECT_EQ(view_of(code, kE4m3Fn).value(0, 0), 1);
  EXPECT_REFUSED(view_of(code, kF16), "2 byte(s), not of 1");
  EXPECT_REFUSED(view_of(numbered<Eigen::half>(1, 1), kBf16), "to_matrix");
}

TEST(EigenCopy, RoundsAnExpressionAsEigenDoes) {
  const Eigen::MatrixXf values = numbered<float>(5, 7);
  const Eigen::MatrixXf thirds = values / 3;
  const Eigen::MatrixX<Eigen::half> rounded = thirds.cast<Eigen::half>();
  EXPECT_EQ(to_matrix(values / 3, kF16), Matrix(view_of(rounded)));
  EXPECT_TRUE(to_eigen<float>(view_of(rounded)) == rounded.cast<float>());
  EXPECT_REFUSED(to_eigen<Eigen::half>(view_of(thirds)), "f16 cannot hold");
}

TEST(EigenCopy, KeepsTheBitsOfANan) {
  constexpr std::uint32_t kNan = 0xffc12345;
  EXPECT_EQ(std::bit_cast<std::uint32_t>(to_eigen<float>(row_major(&kNan, 1, 1, kF32))(0, 0)), kNan);
}

TEST(ArrayView, HasEitherOrder) {
  const std::array<std::int8_t, 6> values{0, 1, 2, 3, 4, -5};
  EXPECT_EQ(row_major(values.data(), 2, 3).value(1, 0), 3);
  EXPECT_EQ(col_major(values.data(), 2, 3).value(0, 2), 4);
  EXPECT_REFUSED(row_major(values.data(), -2, 3), "-2x3");
}

TEST(MatchesGemm, AcceptsTheProductAndDiagnosesAnythingElse) {
  // Small integers: Eigen's own product is exact.
  const Eigen::MatrixXf a = numbered<float>(16, 32);
  const Eigen::MatrixXf b = numbered<float>(32, 16);
  const Eigen::MatrixXf d = a.lazyProduct(b);
  const Operation op = find_operation("gfx942", "v_mfma_f32_16x16x16_f16");
  const GemmMatcher matcher = matches_gemm(op, {.a = to_matrix(a, kF16), .b = to_matrix(b, kF16)});
  EXPECT_THAT(view_of(d), matcher);
  EXPECT_THAT(to_matrix(d), matcher);

  testing::StringMatchResultListener message;
  EXPECT_FALSE(testing::ExplainMatchResult(matcher, view_of(d.transpose()), &message));
  EXPECT_THAT(message.str(), HasSubstr("transposed"));
  EXPECT_EQ(testing::PrintToString(view_of(d)), "16x16 f32 matrix");
  EXPECT_THAT(testing::DescribeMatcher<MatrixView>(matcher), HasSubstr("v_mfma_f32_16x16x16_f16 on gfx942"));
  EXPECT_THROW((void)testing::Value(view_of(a), matcher), Error);
}

}  // namespace
}  // namespace wavemma
