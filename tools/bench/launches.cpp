// Every launch is on one thread, with every check on.
#include "launches.h"

#include <fmt/core.h>

#include <cstdlib>
#include <filesystem>

#include "timing.h"
#include "wavemma/io/kernel_file.h"
#include "wavemma/sim/launch/launch.h"
#include "wavemma/support/error.h"
#include "wavemma/validation/gemm_kernels.h"

namespace wavemma::bench {
namespace {

constexpr int kSide = 1024;

struct TritonKernel {
  const char* name;
  const char* target;
  const char* instruction;
  int block;
  int shared_bytes;
};

constexpr auto kTritonKernels = std::to_array<TritonKernel>({
    {"matmul", "gfx942", "v_mfma_f32_32x32x8_f16", 256, 8192},
    {"matmul", "gfx950", "v_mfma_f32_32x32x16_f16", 256, 8192},
    {"matmul", "gfx1100", "v_wmma_f32_16x16x16_f16", 128, 8192},
    {"matmul", "gfx1201", "v_wmma_f32_16x16x16_f16", 128, 8192},
    {"masked", "gfx942", "v_mfma_f32_32x32x8_f16", 256, 4096},
});

constexpr std::string_view kElementwise = R"(
  extern "C" __global__ void axpy(const float* x, const float* y, float* z, float a, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) z[i] = a * x[i] + y[i];
  })";

std::string file_of(const TritonKernel& kernel) {
  const char* const folder = std::getenv("WAVEMMA_REFERENCE_DATA");
  return fmt::format("{}/data/kernels/{}-{}.ll", folder != nullptr ? folder : "../shared", kernel.name, kernel.target);
}

Kernel hip_kernel(const HipSource& source, const char* target, std::string_view name = {}) {
  return KernelModule(compile(source, Language::kHip, {.target = target}), source.name).kernel(name);
}

void launch_cleanly(const Kernel& kernel, LaunchOptions options, const std::vector<KernelArgument>& arguments) {
  options.threads = 1;
  if (const LaunchReport report = kernel.launch(options, arguments); !report.findings.empty())
    throw Error(to_string(report.findings.front()));
}

std::vector<KernelArgument> triton_arguments(const GemmData& problem, std::vector<float>& d) {
  const auto size = [](Index count) { return i32_argument(static_cast<int>(count)); };
  return {input_buffer(problem.a.bytes()),
          input_buffer(problem.b.bytes()),
          output_buffer(d),
          size(problem.a.rows()),
          size(problem.b.cols()),
          size(problem.a.cols()),
          {},
          {}};
}

void triton_gemm(benchmark::State& state, const TritonKernel& stored) {
  const Datapath datapath = find_operation(stored.target, stored.instruction);
  const GemmData problem = make_problem(datapath.operation, {kSide, kSide, kSide});
  const Kernel kernel =
      KernelModule(load_kernel_file({file_of(stored)}, {.target = stored.target}), stored.name).kernel();
  std::vector<float> d(std::size_t{kSide} * kSide);
  const LaunchOptions sizes{
      .grid = {kSide / 64, kSide / 64}, .block = {stored.block}, .shared_bytes = stored.shared_bytes};
  const auto seconds = time_in_turn(
      state, {[&] { launch_cleanly(kernel, sizes, triton_arguments(problem, d)); }, gemm_work(datapath, problem)});
  state.counters["over_gemm"] = seconds[0] / seconds[1];
}

/// From a code object's bytes to the end of one workgroup, over compiling it from IR.
void loading(benchmark::State& state, const TritonKernel& stored) {
  setenv("WAVEMMA_CACHE", "", 1);
  const GemmData problem = make_problem(find_operation(stored.target, stored.instruction), {64, 64, 64});
  const auto compiled = [&] { return load_kernel_file({file_of(stored)}, {.target = stored.target}).machine_code; };
  std::vector<float> d(std::size_t{64} * 64);
  const Work load = [&, code = compiled()] {
    launch_cleanly(KernelModule(code, stored.name).kernel(),
                   {.block = {stored.block}, .shared_bytes = stored.shared_bytes}, triton_arguments(problem, d));
  };
  const auto seconds = time_in_turn(state, {load, compiled});
  state.counters["over_compiling"] = seconds[0] / seconds[1];
}

void tiled_gemm(benchmark::State& state) {
  const GemmKernel& tiled = find_gemm_kernel("tiled_gemm_f16");
  const Datapath datapath = tiled.operation(find_target("gfx1201"));
  const GemmData problem = make_problem(datapath.operation, {kSide, kSide, kSide});
  const Kernel kernel = hip_kernel(kernel_source(tiled.file), "gfx1201", tiled.name);
  GemmCall call = make_gemm_call(tiled, problem.view());
  const auto seconds =
      time_in_turn(state, {[&] { launch_cleanly(kernel, {.grid = call.grid, .block = call.block}, call.arguments()); },
                           gemm_work(datapath, problem)});
  if (call.d != gemm(datapath, problem.view(), {.schedule = tiled.schedule}).d)
    state.SkipWithError("the result is wrong");
  state.counters["over_gemm"] = seconds[0] / seconds[1];
}

/// Over the two GEMMs that it holds.
void attention(benchmark::State& state) {
  constexpr int kTokens = 2048;
  constexpr int kHead = 64;
  const Datapath datapath = find_operation("gfx1201", "v_wmma_f32_16x16x16_f16");
  const GemmData scores = make_problem(datapath.operation, {kTokens, kTokens, kHead});
  const GemmData values = make_problem(datapath.operation, {kTokens, kHead, kTokens});
  const Kernel kernel = hip_kernel(kernel_source("attention.hip"), "gfx1201");
  std::vector<float> o(std::size_t{kTokens} * kHead);
  const Work launch = [&] {
    launch_cleanly(kernel, {.grid = {kTokens / 64}, .block = {128}},
                   {input_buffer(scores.a.bytes()), input_buffer(scores.b.bytes()), input_buffer(values.b.bytes()),
                    output_buffer(o), i32_argument(kTokens), f32_argument(0.125F)});
  };
  const auto seconds = time_in_turn(state, {launch, gemm_work(datapath, scores), gemm_work(datapath, values)});
  state.counters["over_gemm"] = seconds[0] / (seconds[1] + seconds[2]);
}

/// Over the same loop on the host.
void elementwise(benchmark::State& state, const char* target) {
  constexpr int kCount = 1 << 22;
  const Kernel kernel = hip_kernel({"axpy.hip", std::string(kElementwise)}, target);
  const std::vector<float> x(kCount, 1.5F);
  const std::vector<float> y(kCount, 2.5F);
  std::vector<float> z(kCount);
  const Work launch = [&] {
    launch_cleanly(kernel, {.grid = {kCount / 256}, .block = {256}},
                   {input_buffer(x), input_buffer(y), output_buffer(z), f32_argument(3), i32_argument(kCount)});
  };
  const Work loop = [&] { std::ranges::transform(x, y, z.begin(), [](float u, float v) { return 3 * u + v; }); };
  const auto seconds = time_in_turn(state, {launch, loop});
  state.counters["over_loop"] = seconds[0] / seconds[1];
}

template <class... Arguments>
void add_launch(const std::string& name, void (*body)(benchmark::State&, Arguments...),
                std::type_identity_t<Arguments>... arguments) {
  benchmark::RegisterBenchmark(("launch/" + name).c_str(), body, arguments...)
      ->Iterations(5)
      ->UseManualTime()
      ->Unit(benchmark::kMillisecond);
}

}  // namespace

void add_launches() {
  if (!launch_is_available()) return;
  for (const TritonKernel& kernel : kTritonKernels) {
    if (std::filesystem::exists(file_of(kernel)))
      add_launch(fmt::format("triton-{}/{}", kernel.name, kernel.target), triton_gemm, kernel);
  }
  add_launch("tiled/gfx1201", tiled_gemm);
  add_launch("attention/gfx1201", attention);
  for (const char* const target : {"gfx942", "gfx1201"})
    add_launch(fmt::format("elementwise/{}", target), elementwise, target);
  if (std::filesystem::exists(file_of(kTritonKernels[0]))) add_launch("loading/gfx942", loading, kTritonKernels[0]);
}

}  // namespace wavemma::bench
