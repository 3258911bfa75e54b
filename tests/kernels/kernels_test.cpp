#include <algorithm>
#include <cmath>
#include <map>

#include "tests/kernels/needs.h"
#include "tests/support/refusal.h"
#include "wavemma/layouts/sparsity.h"
#include "wavemma/validation/gemm_kernels.h"
#include "wavemma/validation/patterns/patterns.h"

namespace wavemma {
namespace {

using testing::Contains;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

const Target& target_of(const GemmKernel& kernel) { return representative_of(kernel.instruction_set); }
HipOptions options_for(const GemmKernel& kernel) { return {.target = std::string(target_of(kernel).name)}; }

/// Compiles each file and each kernel once.
const Kernel& compiled(const GemmKernel& kernel) {
  static std::map<std::string_view, KernelModule> modules;
  static std::map<std::string_view, Kernel> kernels;
  if (!modules.contains(kernel.file))
    modules.emplace(kernel.file, load_hip(kernel_source(kernel.file), options_for(kernel)));
  if (!kernels.contains(kernel.name)) kernels.emplace(kernel.name, modules.at(kernel.file).kernel(kernel.name));
  return kernels.at(kernel.name);
}

/// 2 x 3 tiles, and enough K for a double buffer to be reused.
GemmData random_data(const GemmKernel& kernel) {
  GemmData data = generate_gemm(kernel.operation(target_of(kernel)),
                                {2 * kernel.tile.m, 3 * kernel.tile.n, 5 * kernel.tile.k}, {.seed = 1});
  data.c = {};
  return data;
}

LaunchReport launch_call(const Kernel& kernel, GemmCall& call) {
  return kernel.launch({.grid = call.grid, .block = call.block}, call.arguments());
}

/// From a kernel's label to the next one.
std::string_view body_of(std::string_view disassembly, std::string_view name) {
  const std::string label = "<" + std::string(name) + ">:";
  disassembly.remove_prefix(std::min(disassembly.find(label), disassembly.size()));
  return disassembly.substr(0, disassembly.find(">:", label.size()));
}

using KernelCode = NeedsCompiler;

TEST_F(KernelCode, EachGemmHasItsInstruction) {
  std::map<std::string_view, std::string> files;
  for (const GemmKernel& kernel : gemm_kernels()) {
    std::string& code = files[kernel.file];
    if (code.empty()) code = disassemble(compile_to_code_object(kernel_source(kernel.file), options_for(kernel)));
    const std::string_view real = kernel.name == "vdmfma_gemm" ? "v_smfmac_f32_16x16x32_f16" : kernel.instruction;
    EXPECT_THAT(body_of(code, kernel.name), HasSubstr(std::string(real) + " ")) << kernel.name;
    EXPECT_THAT(body_of(code, kernel.name), HasSubstr(std::string(kernel.modifiers))) << kernel.name;
    EXPECT_THAT(body_of(code, kernel.name), Not(HasSubstr("scratch_"))) << kernel.name << " spills registers";
  }
  EXPECT_THAT(files.at("mxfp4_gemm_gfx1250.hip"),
              HasSubstr("matrix_a_scale:MATRIX_SCALE_ROW1 matrix_b_scale:MATRIX_SCALE_ROW1"));
}

TEST_F(KernelCode, AttentionHasItsInstruction) {
  EXPECT_THAT(disassemble(compile_to_code_object(kernel_source("attention.hip"), {.target = "gfx1200"})),
              HasSubstr("v_wmma_f32_16x16x16_f16 "));
}

using KernelLaunch = NeedsLaunch;

TEST_F(KernelLaunch, EachGemmEqualsTheModelBitForBit) {
  for (const GemmKernel& kernel : gemm_kernels()) {
    const GemmData data = random_data(kernel);
    GemmCall call = make_gemm_call(kernel, data.view());
    EXPECT_THAT(findings_of(launch_call(compiled(kernel), call)), IsEmpty()) << kernel.name;
    EXPECT_TRUE(call.d == gemm(kernel.operation(target_of(kernel)), data.view(), {.schedule = kernel.schedule}).d)
        << kernel.name;
  }
}

TEST_F(KernelLaunch, VdmfmaTakesHalfTheCyclesOfItsPaddedTwin) {
  const auto cycles = [](std::string_view name) {
    const GemmKernel& kernel = find_gemm_kernel(name);
    GemmCall call = make_gemm_call(kernel, random_data(kernel).view());
    return launch_call(compiled(kernel), call).matrix_cycles();
  };
  constexpr int kRounds = 2 * 3 * 4 * 5;  // Workgroups, waves, and steps along K.
  EXPECT_EQ(cycles("padded_gemm"), 64 * kRounds);
  EXPECT_EQ(cycles("vdmfma_gemm"), 32 * kRounds);
}

TEST_F(KernelLaunch, TheTiledGemmNeedsEachOfItsBarriers) {
  constexpr std::string_view kBarrier = "__syncthreads();";
  const GemmKernel& kernel = find_gemm_kernel("tiled_gemm_f16");
  const std::string text = *kernel_source(kernel.file).text;
  int barriers = 0;
  for (auto at = text.find(kBarrier); at != std::string::npos; at = text.find(kBarrier, at + 1), ++barriers) {
    HipSource source = kernel_source(kernel.file);
    source.text->erase(at, kBarrier.size());
    GemmCall call = make_gemm_call(kernel, random_data(kernel).view());
    const LaunchReport report = launch_call(load_hip(source, options_for(kernel)).kernel(kernel.name), call);
    EXPECT_THAT(report.findings, Contains(Field(&Finding::kind, FindingKind::kLdsRace))) << "barrier " << barriers;
  }
  EXPECT_EQ(barriers, 2);
}

/// One query's output, in f64.
std::vector<double> attend(const Matrix& q, Index query, const Matrix& k, const Matrix& v, double scale) {
  std::vector<double> output(v.cols());
  double total = 0;
  for (Index key = 0; key < k.rows(); ++key) {
    double score = 0;
    for (Index i = 0; i < q.cols(); ++i) score += q.value(query, i) * k.value(key, i);
    const double weight = std::exp(scale * score);
    total += weight;
    for (Index i = 0; i < v.cols(); ++i) output[i] += weight * v.value(key, i);
  }
  for (double& entry : output) entry /= total;
  return output;
}

// An output is a weighted mean of V's entries, which are below 4. If each weight is off by a factor within 1 +- e, the
// mean moves by at most 4e, to first order. Rounding a weight to f16 gives e = 2^-11. The f32 scores, exp2, subnormal
// weights and the f32 sums together add less than a quarter of that.
TEST_F(KernelLaunch, AttentionIsWithinTheRoundingOfItsWeights) {
  constexpr double kBound = 4 * 1.25 * 0x1p-11;
  constexpr int kQueries = 128;
  constexpr int kKeys = 80;
  constexpr float kScale = 0.125F;
  const auto random_rows = [](Index rows, std::uint64_t seed) {
    return generate_gemm(find_operation("gfx1201", "v_wmma_f32_16x16x16_f16"), {rows, 1, 64}, {.seed = seed}).a;
  };
  const Matrix q = random_rows(kQueries, 1);
  const Matrix k = random_rows(kKeys, 2);
  const Matrix v = random_rows(kKeys, 3);
  std::vector<float> o(kQueries * 64);

  const LaunchReport report = load_hip(kernel_source("attention.hip"), {.target = "gfx1201"})
                                  .kernel()
                                  .launch({.grid = {kQueries / 64}, .block = {128}},
                                          {input_buffer(q.bytes()), input_buffer(k.bytes()), input_buffer(v.bytes()),
                                           output_buffer(o), i32_argument(kKeys), f32_argument(kScale)});
  EXPECT_THAT(findings_of(report), IsEmpty());
  EXPECT_THAT(report.approximate, Contains(HasSubstr("v_exp_f32")));
  for (int query = 0; query < kQueries; ++query) {
    const std::vector<double> expected = attend(q, query, k, v, kScale);
    for (int i = 0; i < 64; ++i) ASSERT_NEAR(o[query * 64 + i], expected[i], kBound) << "query " << query << ", " << i;
  }
}

TEST(GemmCall, CompressesADenseSparseOperand) {
  const GemmKernel& kernel = find_gemm_kernel("sparse_gemm");
  const GemmData data = random_data(kernel);
  const Matrix dense = expand_2_4(data.a, data.index);
  EXPECT_EQ(make_gemm_call(kernel, {.a = dense, .b = data.b}).inputs, make_gemm_call(kernel, data.view()).inputs);
}

TEST(GemmCall, RefusesWhatTheKernelCannotCompute) {
  const GemmKernel& kernel = find_gemm_kernel("mfma_gemm");
  const Matrix square(kF16, 32, 32);
  EXPECT_REFUSED(make_gemm_call(kernel, {.a = Matrix(kF16, 16, 32), .b = square}), "multiples of 32x32x16");
  EXPECT_REFUSED(make_gemm_call(kernel, {.a = Matrix(kBf16, 32, 32), .b = square}), "bf16");
  EXPECT_REFUSED(make_gemm_call(kernel, {.a = square, .b = square, .c = Matrix(kF32, 32, 32)}), "takes no C");
  EXPECT_REFUSED(
      make_gemm_call(find_gemm_kernel("mxfp4_gemm_gfx950"), {.a = Matrix(kE2m1, 32, 128), .b = Matrix(kE2m1, 128, 32)}),
      "needs the scales");
  EXPECT_REFUSED(find_gemm_kernel("gemm"), "there are mfma_gemm, ");
}

}  // namespace
}  // namespace wavemma
