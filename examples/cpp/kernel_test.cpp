// A kernel's test. Here the kernel runs on the CPU; with a GPU, `d` would come from hipMemcpy.
#include <wavemma/gtest.h>
#include <wavemma/wavemma.h>

#include <cmath>
#include <vector>

namespace {

using namespace wavemma;

constexpr const char* kSource = R"(
#include <hip/hip_runtime.h>
using half4 = _Float16 __attribute__((ext_vector_type(4)));
using floats4 = float __attribute__((ext_vector_type(4)));

extern "C" __global__ void tile(const _Float16* a, const _Float16* b, float* d) {
  const int x = threadIdx.x % 16, first = 4 * (threadIdx.x / 16);
  half4 a_part, b_part;
  for (int i = 0; i < 4; ++i) {
    a_part[i] = a[16 * x + first + i];
    b_part[i] = b[16 * (first + i) + x];
  }
  const floats4 sum = __builtin_amdgcn_mfma_f32_16x16x16f16(a_part, b_part, floats4{}, 0, 0, 0);
  for (int i = 0; i < 4; ++i) d[16 * (first + i) + x] = sum[i];
})";

Matrix sines(double step) {
  std::vector<double> values(256);
  for (int at = 0; at < 256; ++at) values[at] = std::sin(step * at * at);
  return to_matrix(row_major(values.data(), 16, 16), kF16);
}

TEST(TileKernel, HasTheBitsOfItsInstruction) {
  const Matrix a = sines(0.3);
  const Matrix b = sines(0.7);
  std::vector<float> d(256);
  try {
    const std::string ir = compile_to_ir({.name = "tile.hip", .text = kSource}, {.target = "gfx942"});
    const Kernel kernel = KernelModule(ir, "tile.hip", find_target("gfx942")).kernel("tile");
    const LaunchReport report =
        kernel.launch({.block = {64, 1, 1}}, {input_buffer(a.bytes()), input_buffer(b.bytes()), output_buffer(d)});
    ASSERT_FALSE(report.has_errors());
  } catch (const MissingPart& missing) {
    GTEST_SKIP() << missing.what();
  }

  const Operation op = find_operation("gfx942", "v_mfma_f32_16x16x16_f16");
  EXPECT_THAT(row_major(d.data(), 16, 16), matches_gemm(op, {.a = a, .b = b}));
}

}  // namespace
