#include "wavemma/layouts/sparsity.h"

#include <bit>

#include "tests/support/refusal.h"

namespace wavemma {
namespace {

using testing::ElementsAre;

Matrix row_of(const std::vector<double>& values, const Format& format = kF16) {
  return Matrix::from_values(format, 1, std::ssize(values), values);
}

std::vector<double> values_of(const Matrix& row) {
  std::vector<double> values(row.cols());
  for (Index col = 0; col < row.cols(); ++col) values[col] = row.value(0, col);
  return values;
}

TEST(Compress, FillsUpWithTheLowestZeros) {
  const SparseMatrix sparse = compress_2_4(row_of({0, 0, 0, 0, 5, 0, 0, 0, 0, 0, 0, 6, 0, 7, 0, 8}));
  EXPECT_THAT(values_of(sparse.values), ElementsAre(0, 0, 5, 0, 0, 6, 7, 8));
  EXPECT_THAT(values_of(sparse.index), ElementsAre(0, 1, 0, 1, 0, 3, 1, 3));
}

TEST(Compress, EveryPatternOfUpToTwoNonZerosComesBackAndTheRestAreRefused) {
  for (unsigned pattern = 0; pattern < 16; ++pattern) {
    Matrix dense(kF16, 2, 12);
    for (int p = 0; p < 4; ++p) dense.set(1, 8 + p, ((pattern >> p) & 1) * (0x3c00 + p));
    if (std::popcount(pattern) > 2) {
      EXPECT_REFUSED(compress_2_4(dense), "row 1, group 2 (k = 8 to 11)");
      continue;
    }
    const SparseMatrix sparse = compress_2_4(dense);
    EXPECT_TRUE(positions_ascend(sparse.index)) << pattern;
    EXPECT_TRUE(expand_2_4(sparse.values, sparse.index) == dense) << pattern;
  }
}

TEST(Compress, MinusZeroIsAZeroButFnuzsNanIsNot) {
  EXPECT_THAT(values_of(compress_2_4(row_of({-0.0, -0.0, 1, 2})).index), ElementsAre(2, 3));
  Matrix fnuz = row_of({0, 0, 1, 2}, kE4m3Fnuz);
  fnuz.set(0, 0, 0x80);
  EXPECT_REFUSED(compress_2_4(fnuz), "3 non-zeros");
}

TEST(Compress, PadsAShortLastGroup) {
  EXPECT_THAT(values_of(compress_2_4(row_of({1, 0, 2, 0, 3})).values), ElementsAre(1, 2, 3, 0));
}

TEST(Expand, AppliesUnorderedIndicesAsTheyAre) {
  EXPECT_FALSE(positions_ascend(row_of({3, 1}, kU2)));
  EXPECT_THAT(values_of(expand_2_4(row_of({5, 6}), row_of({3, 1}, kU2))), ElementsAre(0, 6, 0, 5));
}

TEST(Expand, RefusesBadIndices) {
  EXPECT_REFUSED(expand_2_4(row_of({5, 6}), row_of({2, 2}, kU2)), "both of its values at k = 2");
  EXPECT_REFUSED(expand_2_4(row_of({5, 6}), row_of({0, 4}, kU8)), "index [0][1] is 4");
  EXPECT_REFUSED(expand_2_4(row_of({5, 6}), row_of({0}, kU2)), "two columns for every four k");
}

}  // namespace
}  // namespace wavemma
