// Each wrong output is made here by plain loops over the model's GEMM, not by diagnose's own list of mistakes.
#include "wavemma/validation/diagnose/diagnose.h"

#include <gtest/gtest.h>

#include <set>

#include "tests/support/refusal.h"
#include "wavemma/validation/diagnose/gemm_test.h"
#include "wavemma/validation/diagnose/index_maps.h"

namespace wavemma {
namespace {

/// Entry (row, col) is the matrix's entry source(row, col).
template <class Source>
Matrix rearranged(const Matrix& matrix, const Source& source) {
  Matrix result = matrix;
  for (Index row = 0; row < matrix.rows(); ++row) {
    for (Index col = 0; col < matrix.cols(); ++col) {
      const Cell from = source(row, col);
      result.set(row, col, matrix.at(from.row, from.col));
    }
  }
  return result;
}

Cell transposed_in_tile(Index row, Index col) { return {row / 16 * 16 + col % 16, col / 16 * 16 + row % 16}; }

class Diagnose : public testing::Test {
 public:
  [[nodiscard]] Matrix product(const GemmOperands& operands, const GemmOptions& options = {}) const {
    return gemm(op, operands, options).d;
  }
  [[nodiscard]] Diagnosis of(const Matrix& got) const { return diagnose(op, data.view(), got); }

  /// The names in the best group, which must be exact.
  [[nodiscard]] std::set<std::string> mistakes_in(const Matrix& got) const {
    const Diagnosis found = of(got);
    EXPECT_EQ(found.verdict, DiagnosisVerdict::kMistake) << to_string(found);
    std::set<std::string> names;
    for (const Cause& cause : found.causes) {
      EXPECT_TRUE(cause.exact) << cause.name;
      if (cause.group == 0) names.insert(cause.name);
    }
    return names;
  }

  Operation op = find_operation("gfx942", "v_mfma_f32_16x16x16_f16");
  GemmData data = generate_gemm(op, {32, 48, 64}, {}, {});
};

TEST_F(Diagnose, TheModelsOwnOutputMatchesWithoutCauses) {
  const Diagnosis found = of(product(data.view()));
  EXPECT_TRUE(found.matches());
  EXPECT_TRUE(found.causes.empty());
}

TEST_F(Diagnose, SplitKIsRightAndIsNamed) {
  const Diagnosis found = of(product(data.view(), {.schedule = {.split_k = 2}}));
  EXPECT_EQ(found.verdict, DiagnosisVerdict::kRight);
  ASSERT_EQ(found.causes.size(), 1U);
  EXPECT_EQ(found.causes[0].name, "k-order");
}

TEST_F(Diagnose, NamesATransposedTile) {
  EXPECT_EQ(mistakes_in(rearranged(product(data.view()), transposed_in_tile)),
            std::set<std::string>{"transposed-tile"});
}

TEST_F(Diagnose, NamesADroppedLastTile) {
  GemmOperands shorter = data.view();
  shorter.a = shorter.a.block(0, 0, 32, 48);
  shorter.b = shorter.b.block(0, 0, 48, 48);
  EXPECT_EQ(mistakes_in(product(shorter)), std::set<std::string>{"dropped-k-tile"});
}

TEST_F(Diagnose, NamesAnOrderOfKThatOnlyOneOperandFollows) {
  const Matrix b = rearranged(data.b, [](Index k, Index col) { return Cell{k ^ 4, col}; });
  GemmOperands operands = data.view();
  operands.b = b;
  EXPECT_EQ(mistakes_in(product(operands)), std::set<std::string>{"k-mismatch"});
}

TEST_F(Diagnose, NamesBothOfTwoMistakes) {
  GemmOperands without_c = data.view();
  without_c.c = {};
  EXPECT_EQ(mistakes_in(rearranged(product(without_c), transposed_in_tile)),
            (std::set<std::string>{"c-ignored", "transposed-tile"}));
}

TEST_F(Diagnose, OneWrongElementIsLocatedAndGetsNoCause) {
  Matrix got = product(data.view());
  got.set(21, 5, encode(kF32, 1e6));
  const Diagnosis found = of(got);
  EXPECT_EQ(found.verdict, DiagnosisVerdict::kUnexplained);
  EXPECT_TRUE(found.causes.empty());
  EXPECT_NE(to_string(found).find("D[21][5]"), std::string::npos);
}

TEST_F(Diagnose, AnOutputOfAnotherShapeIsRefused) { EXPECT_REFUSED(of(Matrix(kF32, 48, 32)), "48x32, but D is 32x48"); }

TEST(BitMap, MovesBitsBetweenTheTwoIndicesAndLeavesHigherBitsAlone) {
  const diagnosis::BitMap map{.low_bits = 2, .targets = {2, 1, 0}};
  const diagnosis::Coord moved = map({.x = 0b110, .q = 0b1011});
  EXPECT_EQ(moved.x, 0b111);
  EXPECT_EQ(moved.q, 0b1010);
  EXPECT_EQ(map.text("row", "k"), "k bit 0 and row bit 0 are exchanged");
}

TEST(DiagnosisSample, ThirtyTwoLinesMeetEveryLaneOfATile) {
  for (const Index size : {32, 64, 4096}) {
    std::set<Index> lanes;
    for (const Index line : diagnosis::spread_lines(size, 32, diagnosis::kSideA)) lanes.insert(line % 32);
    EXPECT_EQ(lanes.size(), 32U) << size;
  }
}

}  // namespace
}  // namespace wavemma
