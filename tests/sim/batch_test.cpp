#include "wavemma/sim/gemm/batch.h"

#include <gmock/gmock.h>

#include "tests/sim/hard_data.h"
#include "tests/sim/operations.h"
#include "wavemma/sim/gemm/prepared.h"
#include "wavemma/support/error.h"

namespace wavemma::test {
namespace {

TEST(GemmBatch, StacksWhatEachProductGivesAlone) {
  struct Shape {
    Index count;
    Index side;
  };
  for (const Operation& op :
       {find_operation("gfx1201", "v_wmma_f32_16x16x16_bf16"), find_operation("gfx942", "v_smfmac_i32_16x16x64_i8")}) {
    // Threads share out the products of the first, and the blocks of the second.
    for (const Shape shape : {Shape{90, 32}, Shape{2, 132}}) {
      std::vector<GemmData> problems;
      std::vector<GemmOperands> batch;
      problems.reserve(shape.count);
      batch.reserve(shape.count);
      for (Index seed = 0; seed < shape.count; ++seed)
        batch.push_back(
            problems.emplace_back(make_problem(op, shape.side, shape.side, 2 * shape.side, Mix::kOrdinary, seed))
                .view());
      const Matrix d = gemm_batch(op, batch, {.schedule = {.split_k = 2}, .threads = 3}).d;
      for (Index product = 0; product < shape.count; ++product) {
        const Matrix alone = gemm(op, batch[product], {.schedule = {.split_k = 2}, .threads = 1}).d;
        ASSERT_TRUE(same_bits(d.view().block(product * shape.side, 0, shape.side, shape.side), alone))
            << describe(op) << ", product " << product;
      }
    }
  }
}

TEST(GemmBatch, GivesTheSameWhenProductsShareB) {
  const Operation op = find_operation("gfx1100", "v_wmma_f32_16x16x16_f16");
  const GemmData x = make_problem(op, 40, 20, 48, Mix::kOrdinary, 4);
  // Under rocWMMA's order a row's result depends on whether its number is even.
  for (const char* order : {"isa", "rocwmma"}) {
    for (const auto& [rows, spacing] : std::to_array<std::array<Index, 2>>({{1, 1}, {1, 4}, {3, 3}, {3, 4}, {3, 0}})) {
      std::vector<GemmOperands> batch(9);
      for (Index product = 0; product < 9; ++product)
        batch[product] = {x.a.view().block(product * spacing, 0, rows, 48), x.b,
                          x.c.view().block(product * spacing, 0, rows, 20)};
      const GemmOptions options{.schedule = {.k_order = order}};
      const Matrix d = gemm_batch(op, batch, options).d;
      for (Index product = 0; product < 9; ++product)
        EXPECT_TRUE(same_bits(d.view().block(product * rows, 0, rows, 20), gemm(op, batch[product], options).d))
            << order << ", " << rows << " rows every " << spacing;
    }
  }
}

TEST(GemmBatch, ChecksEveryProduct) {
  const Operation op = find_operation("gfx950", "v_mfma_f32_16x16x128_f8f6f4", {.modifiers = "cbsz:4 blgp:4"});
  const GemmData first = make_problem(op, 2, 2, 4, Mix::kOrdinary, 1);
  const GemmData longer = make_problem(op, 2, 2, 5, Mix::kOrdinary, 2);
  GemmData wide_code = first;
  wide_code.b.set(1, 1, 16);
  const auto refusal = [](const char* text) { return testing::ThrowsMessage<Error>(testing::HasSubstr(text)); };
  EXPECT_THAT([&] { (void)gemm_batch(op, std::array{first.view(), longer.view()}); }, refusal("the same shapes"));
  EXPECT_THAT([&] { (void)gemm_batch(op, std::array{first.view(), wide_code.view()}); }, refusal("too wide"));
}

/// A byte for each two codes of a row.
Matrix packed_rows(const MatrixView& codes) {
  Matrix bytes(kU8, codes.rows, codes.cols / 2);
  for (Index row = 0; row < bytes.rows(); ++row) {
    for (Index col = 0; col < bytes.cols(); ++col)
      bytes.set(row, col, codes.at(row, 2 * col) | codes.at(row, 2 * col + 1) << 4);
  }
  return bytes;
}

TEST(PairsOfCodes, GiveTheBitsOfTheUnpackedMatrices) {
  const Operation op = find_operation("gfx950", "v_mfma_scale_f32_16x16x128_f8f6f4", {.modifiers = "cbsz:4 blgp:4"});
  const GemmData x = make_problem(op, 37, 41, 330, Mix::kHard, 3);
  const Matrix a = packed_rows(x.a);
  const Matrix b(packed_rows(x.b.view().transposed()).view().transposed());
  GemmOperands paired = x.view();
  paired.a = {&kE2m1, a.bytes().data(), 37, 330, 165, 1, Pairs::kInRows};
  paired.b = {&kE2m1, b.bytes().data(), 330, 41, 41, 1, Pairs::kInColumns};
  for (const bool swapped : {false, true}) {
    const GemmOptions options{.schedule = {.swap_operands = swapped}};
    EXPECT_EQ(gemm(op, paired, options).d, gemm(op, x.view(), options).d);
  }
  EXPECT_EQ(Matrix(paired.b.block(6, 1, 9, 5)), Matrix(x.b.view().block(6, 1, 9, 5)));
  EXPECT_THROW((void)paired.b.block(5, 1, 9, 5), Error);
  paired.b.pairs = Pairs::kInRows;
  EXPECT_THAT([&] { (void)gemm(op, paired); }, testing::ThrowsMessage<Error>(testing::HasSubstr("along k")));
}

TEST(PreparedOperand, GivesTheBitsOfTheMatrixThatItWasMadeFrom) {
  const Operation op = find_operation("gfx950", "v_mfma_scale_f32_16x16x128_f8f6f4");
  const GemmData x = make_problem(op, 37, 41, 200, Mix::kHard, 3);
  const PreparedOperand a(Operand::kA, x.a, x.scale_a);
  const PreparedOperand b(Operand::kB, x.b, x.scale_b);
  EXPECT_EQ(gemm(op, {.a = a.codes(), .b = b.codes(), .c = x.c, .scale_a = a.scales(), .scale_b = b.scales()}).d,
            gemm(op, x.view()).d);
  EXPECT_THROW(PreparedOperand(Operand::kC, x.c), Error);
}

}  // namespace
}  // namespace wavemma::test
