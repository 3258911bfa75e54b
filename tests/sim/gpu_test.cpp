// The GEMM on a GPU against the scalar definition. The HIP build runs on the model, with its checks, on small samples.
// The CUDA build runs in full where there is a GPU; WAVEMMA_SMALL_GPU_TESTS makes it small too, for compute-sanitizer.

#include <gmock/gmock.h>

#include <cmath>
#include <cstdlib>
#include <random>
#include <set>

#include "tests/sim/hard_data.h"
#include "tests/sim/operations.h"
#include "tests/support/random_model.h"
#include "wavemma/layouts/sparsity.h"
#include "wavemma/sim/gemm/gpu/fast_form.h"
#include "wavemma/sim/gemm/gpu/gpu_gemm.h"
#include "wavemma/sim/gemm/gpu/loader.h"
#include "wavemma/sim/gemm/gpu/memory.h"
#include "wavemma/support/parallel.h"

namespace wavemma::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

class GpuGemm : public testing::TestWithParam<GemmDevice> {
 protected:
  void SetUp() override {
#ifdef WAVEMMA_MODULE_FOR_THE_MODEL
    setenv("WAVEMMA_HIP_MODULE", WAVEMMA_MODULE_FOR_THE_MODEL, 0);
    setenv("WAVEMMA_MULTIPROCESSORS", "1", 0);
    if (GetParam() == GemmDevice::kHip) return;
#endif
    try {
      require_gpu(GetParam());
    } catch (const MissingPart& error) {
      GTEST_SKIP() << error.what();
    }
  }

  static bool is_small() { return GetParam() == GemmDevice::kHip || std::getenv("WAVEMMA_SMALL_GPU_TESTS") != nullptr; }

  /// In a small run, only the first operation of those that take the same way through the kernels.
  static std::vector<Operation> operations() {
    std::vector<Operation> all = distinct_operations();
    if (!is_small()) return all;
    std::set<std::tuple<gpu::BodyKind, int, int, std::string_view, bool>> seen;
    std::erase_if(all, [&](const Operation& op) {
      const gpu::FastForm form = gpu::fast_form(op);
      const Instruction& i = *op.instruction;
      return !seen.emplace(form.body, form.spread, form.interleaved_groups, i.d->name, i.scaled() || form.saturates)
                  .second;
    });
    return all;
  }

  static Matrix on_cpu(const Datapath& datapath, const GemmOperands& operands, GemmOptions options = {}) {
    options.path = Path::kScalar;
    return gemm(datapath, operands, options).d;
  }

  static void expect_same(const Datapath& datapath, const GemmOperands& operands, GemmOptions options = {}) {
    SCOPED_TRACE(describe(datapath.operation) + " as " + datapath.arithmetic.name + ", k " +
                 std::to_string(operands.b.rows));
    const Matrix expected = on_cpu(datapath, operands, options);
    options.device = GetParam();
    EXPECT_TRUE(same_bits(gemm(datapath, operands, options).d, expected));
  }

  std::uint64_t next_seed() { return ++seed_; }

  GemmData problem(const Operation& op, Index m, Index n, Index k, Mix mix = Mix::kHard) {
    return make_problem(op, m, n, k, mix, next_seed());
  }

 private:
  /// --gtest_shuffle --gtest_repeat=N tries new seeds.
  std::uint64_t seed_ =
      GTEST_FLAG_GET(shuffle) ? std::uint64_t{100000} * testing::UnitTest::GetInstance()->random_seed() : 0;
};

INSTANTIATE_TEST_SUITE_P(, GpuGemm, testing::Values(GemmDevice::kHip, GemmDevice::kCuda),
                         [](const auto& test) { return test.param == GemmDevice::kHip ? "HipOnTheModel" : "Cuda"; });

const Operation& bf16_mfma() {
  static const Operation op = find_operation("gfx942", "v_mfma_f32_16x16x16_bf16");
  return op;
}

/// Rows of weights from 1 down to the subnormals and zero.
Matrix softmax_weights(const Format& format, Index rows, Index cols) {
  std::mt19937 random(1);
  std::vector<double> values(rows * cols);
  for (Index at = 0; at < rows * cols; ++at)
    values[at] = std::exp(-std::uniform_real_distribution(0.0, at / cols % 2 == 0 ? 110.0 : 25.0)(random));
  return Matrix::from_values(format, rows, cols, values);
}

TEST_P(GpuGemm, EveryModelEqualsTheCpuOnHardData) {
  const std::vector<Operation> all = operations();
  const std::uint64_t first_seed = next_seed();
  parallel_for(std::ssize(all), is_small() ? 1 : 0, [&](Index number, int /*worker*/) {
    const Operation& op = all[number];
    const auto expect = [&](Index m, Index n, Index k, Mix mix = Mix::kHard) {
      expect_same(op, make_problem(op, m, n, k, mix, first_seed + number).view());
    };
    // Later steps hide a wrong last bit of an earlier one, so most of the outputs are short chains.
    const Index step = std::max(Datapath(op).step_length(), 2) * (op.instruction->sparse ? 2 : 1);
    if (is_small()) return expect(22, 23, step + 1);
    expect(150, 151, step);
    expect(71, 50, 3 * step);
    expect(17, 22, 400);
    expect(35, 38, 300, Mix::kOrdinary);
  });
}

TEST_P(GpuGemm, SoftmaxWeightsEqualTheCpu) {
  const Index size = is_small() ? 8 : 48;
  for (const Operation& op : operations()) {
    if (op.a->width() != 16 || op.instruction->sparse || (is_small() && *op.instruction->d != kF32)) continue;
    const GemmData data = problem(op, size, size, 9 * size, Mix::kOrdinary);
    expect_same(op, {.a = softmax_weights(*op.a, size, 9 * size), .b = data.b});
  }
}

/// The large products cancel the accumulator or each other, beside tiny ones of both signs.
TEST_P(GpuGemm, ExactStepsKeepWhatACancellationLeaves) {
  const std::vector<double> a{0x1p15, 0x1p-24, -0x1p-23, -0x1p15, 0x1p15, 0x1.8p-22, 0, 0};
  const std::vector<double> b{0x1p15, 0x1p-24, 0x1p-20, 0x1p15};
  const Matrix c = Matrix::from_values(kF32, 2, 1, std::vector{0.0, -0x1p30});
  for (const Operation& op :
       {find_operation("gfx908", "v_mfma_f32_16x16x16f16"), find_operation("gfx908", "v_mfma_f32_16x16x8bf16"),
        find_operation("gfx1250", "v_wmma_f32_16x16x32_bf16")}) {
    expect_same(op, {.a = Matrix::from_values(*op.a, 2, 4, a), .b = Matrix::from_values(*op.b, 4, 1, b), .c = c});
  }
}

TEST_P(GpuGemm, SwappedAndFittedModelsEqualTheCpu) {
  std::mt19937 random(1);
  const Index size = is_small() ? 6 : 16;
  for (const Operation& op : is_small() ? std::vector{bf16_mfma()} : operations()) {
    if (op.instruction->d->is_integer() || *op.a == kF64) continue;
    const GemmData data = problem(op, size, size, (is_small() ? 1 : 2) * op.instruction->k);
    for (int trial = 0; trial < (is_small() ? 8 : 3); ++trial)
      expect_same({op, random_model(random, 0.3)}, data.view());
    for (const Arithmetic& model : arithmetic_models()) {
      if (!is_small() && random() % 4 == 0 && *op.a == *op.b && !std::holds_alternative<IntegerStep>(model.algorithm))
        expect_same({op, model}, data.view());
    }
  }
}

TEST_P(GpuGemm, SignModifiersEqualTheCpu) {
  for (const Instruction* row : representative_rows()) {
    if (row->wave != row->target->default_wave || row->a_type != row->b_type) continue;
    if (is_small() && row->mnemonic != "v_mfma_f64_16x16x4_f64" && row->mnemonic != "v_wmma_f16_16x16x16_f16") continue;
    for (const Operation& op :
         with_every_value_of(*row, {Role::kNegate, Role::kAbsolute, Role::kNegateEven, Role::kNegateOdd})) {
      if (!to_string(op.modifiers).empty()) expect_same(op, problem(op, 5, 6, 2 * row->k).view());
    }
  }
}

TEST_P(GpuGemm, SchedulesAndEpiloguesEqualTheCpu) {
  const Index size = is_small() ? 5 : 75;
  const Mix mix = is_small() ? Mix::kOrdinary : Mix::kHard;
  const GemmData data = problem(bf16_mfma(), size, size + 2, 70, mix);
  for (const GemmOptions& options : std::vector<GemmOptions>{
           {.schedule = {.k_order = "8", .swap_operands = true}},
           {.schedule = {.split_k = 3, .split_tile = 16, .reduction = "tree"}},
           {.schedule = {.split_k = 7, .reduction = "descending", .reduction_format = &kF16}},
           {.epilogue = {.c_entry = CEntry::kAfter, .alpha = 0.3, .beta = -1.7}},
           {.epilogue = {.c_entry = CEntry::kAfter, .alpha = 0.3, .beta = 3, .fused = false, .format = &kBf16}},
           {.epilogue = {.format = &kE4m3Fn, .rounding = {Rounding::kTowardZero, Overflow::kSaturate}}},
           {.rows = {{4, 0, 4}}, .cols = {{6, 1}}}}) {
    expect_same(bf16_mfma(), data.view(), options);
  }
  const Operation halves = find_operation("gfx1100", "v_wmma_f16_16x16x16_f16");
  expect_same(halves, problem(halves, size, size, 40, mix).view(), {.schedule = {.k_order = "rocwmma", .split_k = 2}});
  const Operation integers = find_operation("gfx942", "v_mfma_i32_16x16x32_i8");
  expect_same(integers, problem(integers, size, size, 70).view(),
              {.schedule = {.split_k = 2}, .epilogue = {.c_entry = CEntry::kAfter, .alpha = 3, .beta = -2}});
  const Operation two_chains = find_operation("gfx942", "VDMFMA_F32_8x16x64x2_F16");
  for (const Collapse collapse : {Collapse::kPerTile, Collapse::kHoisted})
    expect_same(two_chains, problem(two_chains, size, size, 100, mix).view(), {.schedule = {.collapse = collapse}});
}

TEST_P(GpuGemm, FloatScalesEqualTheCpu) {
  const Index size = is_small() ? 4 : 64;
  const Mix mix = is_small() ? Mix::kOrdinary : Mix::kHard;
  const Operation f32 = find_operation("gfx942", "v_mfma_f32_16x16x4_f32");
  const GemmData blocks = problem(f32, size, size / 2, 2, mix);
  const GemmData lines = problem(bf16_mfma(), size, size, 1, mix);
  for (const char* instruction : {"v_mfma_f32_16x16x32_fp8_fp8", "v_mfma_i32_16x16x32_i8"}) {
    const Operation op = find_operation("gfx942", instruction);
    const GemmData data = problem(op, size, size, 64, mix);
    expect_same(op, {.a = data.a, .b = data.b, .c = lines.c, .scale_a = blocks.a, .scale_b = blocks.b});
    expect_same(op, {.a = data.a, .b = data.b, .scale_a = lines.a, .scale_b = lines.b},
                {.schedule = {.swap_operands = true, .scaling = {.rule = {ScaleOrder::kProduct, false}}}});
  }
}

TEST_P(GpuGemm, TakesADenseSparseOperandAndIndicesInAnyOrder) {
  for (const char* instruction : {"v_smfmac_f32_16x16x32_f16", "v_smfmac_f32_16x16x64_fp8_fp8"}) {
    const Operation op = find_operation("gfx942", instruction);
    GemmData data = problem(op, 6, 5, 38, Mix::kOrdinary);
    const Matrix dense = expand_2_4(data.a, data.index);
    expect_same(op, {.a = dense.view().block(0, 0, 6, 38), .b = data.b});
    for (Index at = 0; at < 8; ++at) data.index.set(at % 2, at, 3 - at / 2);
    expect_same(op, data.view());

    const std::unique_ptr<gpu::Queue> queue = gpu::open_queue(GetParam(), nullptr);
    const auto index = gpu::upload<std::byte>(*queue, data.index.bytes());
    GemmOperands operands = data.view();
    operands.index.data = index.get();
    EXPECT_TRUE(same_bits(gemm(op, operands, {.device = GetParam()}).d, on_cpu(op, data.view())));
  }
}

TEST_P(GpuGemm, ABatchThatExceedsTheMemoryIsDoneInBlocks) {
  const GemmData data = problem(bf16_mfma(), 3 * 9, 3 * 10, 20, Mix::kOrdinary);
  std::vector<GemmOperands> batch;
  batch.reserve(3);
  for (Index p = 0; p < 3; ++p) {
    batch.push_back({.a = data.a.view().block(9 * p, 0, 9, 20),
                     .b = data.b.view().block(0, 10 * (p / 2), 20, 10),
                     .c = data.c.view().block(9 * p, 10 * p, 9, 10)});
  }
  for (const bool swapped : {false, true}) {
    for (const std::size_t bytes : {std::size_t{14000}, kGpuBlockBytes}) {
      int blocks = 0;
      const GemmOptions options{.schedule = {.swap_operands = swapped},
                                .progress = [&](double /*done*/) { return ++blocks != 0; },
                                .device = GetParam()};
      Matrix d(kF32, 3 * 9, 10);
      gemm_on_gpu(bf16_mfma(), batch, options, d.bytes().data(), bytes);
      EXPECT_EQ(blocks > 3, bytes != kGpuBlockBytes) << blocks;
      for (Index p = 0; p < 3; ++p)
        EXPECT_TRUE(
            same_bits(d.view().block(9 * p, 0, 9, 10), on_cpu(bf16_mfma(), batch[p], {.schedule = options.schedule})));
    }
  }
}

/// Whole lines of factors would leave room for only a few outputs at a time.
TEST_P(GpuGemm, LittleMemoryCutsKBeforeItCutsD) {
  const GemmData data = problem(bf16_mfma(), 4, 4, 2100, Mix::kOrdinary);
  const GemmOperands operands = data.view();
  int blocks = 0;
  Matrix d(kF32, 4, 4);
  gemm_on_gpu(bf16_mfma(), {&operands, 1},
              {.progress = [&](double /*done*/) { return ++blocks != 0; }, .device = GetParam()}, d.bytes().data(),
              350000);
  EXPECT_EQ(blocks, 1);
  EXPECT_TRUE(same_bits(d, on_cpu(bf16_mfma(), operands)));
}

TEST_P(GpuGemm, EmptyAndLongSumsEqualTheCpu) {
  expect_same(bf16_mfma(), problem(bf16_mfma(), 3, 2, 0).view());
  expect_same(bf16_mfma(), problem(bf16_mfma(), 0, 2, 5).view());
  if (is_small()) return;
  for (const Operation& op : {bf16_mfma(), find_operation("gfx1250", "v_wmma_bf16f32_16x16x32_bf16")})
    expect_same(op, problem(op, 9, 300, 20000, Mix::kOrdinary).view());
}

TEST_P(GpuGemm, OperandsAndDMayStayOnTheGpu) {
  const Operation op = find_operation("gfx950", "v_mfma_scale_f32_32x32x64_f8f6f4", {.modifiers = "cbsz:4 blgp:4"});
  GemmData data = problem(op, 5, 6, 64, Mix::kOrdinary);
  const std::unique_ptr<gpu::Queue> queue = gpu::open_queue(GetParam(), nullptr);
  const auto a = gpu::upload<std::byte>(*queue, data.a.bytes());
  const auto d = gpu::allocate_buffer<std::byte>(*queue, 5 * 6 * 4);
  GemmOperands operands = data.view();
  operands.a.data = a.get();
  EXPECT_TRUE(is_on_gpu(a.get()) && !is_on_gpu(operands.b.data));
  gemm_on_gpu(op, {&operands, 1}, {.device = GetParam()}, d.get());
  Matrix got(kF32, 5, 6);
  copy_from_gpu(got.bytes().data(), d.get(), got.bytes().size());
  EXPECT_TRUE(same_bits(got, on_cpu(op, data.view())));

  const std::uint8_t too_wide = 0x10;
  queue->upload(a.get() + 70, &too_wide, 1);
  EXPECT_THAT([&] { (void)gemm(op, operands, {.device = GetParam()}); }, ThrowsMessage<Error>(HasSubstr("too wide")));
}

TEST_P(GpuGemm, RefusesANanThatDCannotHold) {
  GemmData data = problem(bf16_mfma(), 2, 2, 4, Mix::kOrdinary);
  const GemmOptions options{.epilogue = {.format = &kE2m1}, .device = GetParam()};
  expect_same(bf16_mfma(), data.view(), {.epilogue = options.epilogue});
  data.a.set(1, 1, kBf16.nan());
  EXPECT_THAT([&] { (void)gemm(bf16_mfma(), data.view(), options); },
              ThrowsMessage<Error>(HasSubstr("e2m1 has no NaN")));
}

/// Without this, the tests above could pass by the scalar steps alone.
TEST(GpuBodies, EveryInstructionHasOneUnlessItFlushesByMode) {
  for (const Operation& op : distinct_operations())
    EXPECT_EQ(gpu::fast_form(op).body == gpu::BodyKind::kNone, op.flush_denormals) << describe(op);
}

}  // namespace
}  // namespace wavemma::test
