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
