// The figures of docs/performance.md. Each is a ratio of times that were taken in turn, in one run: the least of a few
// rounds, so that a busy machine shows as little as it can.

#include <benchmark/benchmark.h>
#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <random>
#include <vector>

#include "baseline.h"
#include "conversions.h"
#include "launches.h"
#include "problem.h"
#include "timing.h"
#include "wavemma/layouts/registers.h"
#include "wavemma/sim/vector/float_environment.h"
#include "wavemma/sim/wave.h"
#include "wavemma/support/error.h"
#include "wavemma/support/parallel.h"

namespace wavemma::bench {
namespace {

constexpr int kSize = 1024;
constexpr int kLargeSize = 8192;

struct Case {
  const char* target;
  const char* instruction;
  const char* modifiers = "";
  bool also_threads_and_wave = false;
  const char* arithmetic = nullptr;

  [[nodiscard]] Datapath datapath() const {
    const Operation op = find_operation(target, instruction, {.modifiers = modifiers});
    return arithmetic == nullptr ? Datapath(op) : Datapath(op, find_arithmetic(arithmetic));
  }
};

/// Every model, and every kernel of each.
constexpr auto kCases = std::to_array<Case>({
    {"gfx942", "v_mfma_f32_16x16x16_f16", "", true},
    {"gfx942", "v_mfma_f32_16x16x16_bf16"},
    {"gfx942", "v_mfma_f32_16x16x32_fp8_fp8"},
    {"gfx942", "v_mfma_f32_16x16x8_xf32"},
    {"gfx942", "v_mfma_f32_16x16x4_f32"},
    {"gfx942", "v_mfma_f64_16x16x4_f64"},
    {"gfx942", "v_mfma_i32_16x16x32_i8"},
    {"gfx942", "v_smfmac_f32_16x16x32_f16"},
    {"gfx942", "v_smfmac_f32_16x16x64_fp8_fp8"},
    {"gfx942", "v_smfmac_i32_16x16x64_i8"},
    {"gfx942", "VDMFMA_F32_8x16x64x2_F16"},
    {"gfx1201", "v_wmma_f32_16x16x16_f16", "", true},
    {"gfx1201", "v_wmma_f32_16x16x16_bf16"},
    {"gfx1201", "v_wmma_f16_16x16x16_f16"},
    {"gfx1201", "v_wmma_bf16_16x16x16_bf16"},
    {"gfx1201", "v_wmma_f32_16x16x16_fp8_fp8"},
    {"gfx1201", "v_wmma_i32_16x16x16_iu8", "neg_lo:[1,1,0] clamp"},
    {"gfx1201", "v_wmma_i32_16x16x32_iu4", "neg_lo:[1,1,0] clamp"},
    {"gfx1201", "v_swmmac_f32_16x16x32_bf16"},
    {"gfx1201", "v_swmmac_f16_16x16x32_f16"},
    {"gfx1100", "v_wmma_f32_16x16x16_f16", "", true},
    {"gfx1100", "v_wmma_f32_16x16x16_bf16"},
    {"gfx1100", "v_wmma_f16_16x16x16_f16"},
    {"gfx1100", "v_wmma_bf16_16x16x16_bf16"},
    {"gfx1100", "v_wmma_i32_16x16x16_iu8", "neg_lo:[1,1,0] clamp"},
    {"gfx1100", "v_wmma_i32_16x16x16_iu4", "neg_lo:[1,1,0] clamp"},
    {"gfx908", "v_mfma_f32_16x16x16f16", "", true},
    {"gfx908", "v_mfma_f32_16x16x8bf16"},
    {"gfx90a", "v_mfma_f32_16x16x16f16", "", true},
    {"gfx90a", "v_mfma_f32_16x16x8bf16"},
    {"gfx950", "v_mfma_f32_16x16x32_f16", "", true},
    {"gfx950", "v_mfma_scale_f32_16x16x128_f8f6f4"},
    {"gfx950", "v_mfma_scale_f32_16x16x128_f8f6f4", "cbsz:4 blgp:4"},
    {"gfx950", "v_smfmac_f32_16x16x128_fp8_fp8"},
    {"gfx1250", "v_wmma_f32_16x16x4_f32"},
    {"gfx1250", "v_wmma_f32_16x16x32_f16", "", true},
    {"gfx1250", "v_wmma_f32_16x16x32_bf16"},
    {"gfx1250", "v_wmma_f16_16x16x32_f16"},
    {"gfx1250", "v_wmma_scale_f32_16x16x128_f8f6f4"},
    {"gfx1250", "v_wmma_scale16_f32_32x16x128_f4", "matrix_a_scale_fmt:2 matrix_b_scale_fmt:2"},
    {"gfx1250", "v_swmmac_f32_16x16x64_bf16"},
    {"gfx942", "v_mfma_f32_32x32x8_bf16", "", false, "exact"},
});

template <class T>
Work eigen_work() {
  std::mt19937_64 random(1);
  std::normal_distribution<T> normal;
  std::vector<T> input(kSize * kSize);
  std::ranges::generate(input, [&] { return normal(random); });
  return [a = input, b = input, d = input]() mutable { eigen_gemm(kSize, a.data(), b.data(), d.data()); };
}

/// Time per product, over Eigen's.
double over_eigen(double seconds, const GemmData& problem, double eigen_seconds) {
  return seconds / products_in(problem) / (eigen_seconds / kSize / kSize / kSize);
}

void against_eigen(benchmark::State& state, const Datapath& datapath) {
  const Operation& op = datapath.operation;
  const GemmData problem = make_problem(op, {kSize, kSize, kSize});
  const auto seconds =
      time_in_turn(state, {gemm_work(datapath, problem), *op.a == kF64 ? eigen_work<double>() : eigen_work<float>()});
  state.counters["over_eigen"] = over_eigen(seconds[0], problem, seconds[1]);
  state.SetLabel(datapath.arithmetic.name);
}

void other_data(benchmark::State& state, const Datapath& datapath) {
  constexpr auto kKinds = std::to_array<std::pair<const char*, Data>>({{"normal", Data::kNormal},
                                                                       {"half_zeros", Data::kHalfZeros},
                                                                       {"spread", Data::kSpread},
                                                                       {"one_nan", Data::kOneNan},
                                                                       {"softmax", Data::kSoftmax},
                                                                       {"tiny", Data::kTiny},
                                                                       {"any_bits", Data::kAnyBits}});
  std::array<GemmData, kKinds.size()> problems;
  std::vector<Work> pieces;
  for (std::size_t i = 0; i < kKinds.size(); ++i) {
    problems[i] = make_problem(datapath.operation, {kSize / 4, kSize / 4, kSize}, kKinds[i].second);
    pieces.push_back(gemm_work(datapath, problems[i]));
  }
  const auto seconds = time_in_turn(state, pieces);
  for (std::size_t i = 1; i < kKinds.size(); ++i) state.counters[kKinds[i].first] = seconds[i] / seconds[0];
}

void two_threads(benchmark::State& state, const Datapath& datapath) {
  const Operation& op = datapath.operation;
  const GemmData problem = make_problem(op, {kSize, kSize, kSize});
  const Work alone = gemm_work(datapath, problem, 1);
  const Work side_by_side = [&] { parallel_for(2, 2, [&](Index, int) { alone(); }); };
  const auto seconds = time_in_turn(state, {gemm_work(datapath, problem, 2), alone, side_by_side});
  state.counters["speed_up"] = seconds[1] / seconds[0];
  // What the machine gives two products that share nothing.
  state.counters["ceiling"] = 2 * seconds[1] / seconds[2];
}

void one_wave(benchmark::State& state, const Datapath& datapath) {
  constexpr int kRepeats = 20000;
  const Operation& op = datapath.operation;
  const Instruction& i = *op.instruction;
  const GemmData tile = make_problem(op, {i.m, i.n, i.k});
  const GemmData problem = make_problem(op, {kSize, kSize, kSize});
  WaveExecutor executor(datapath);
  // An executor does not decode the same registers twice, so the operands change.
  const GemmData other = make_problem(op, {i.m, i.n, i.k}, Data::kHalfZeros);
  const std::array a{pack(op, Operand::kA, tile.a), pack(op, Operand::kA, other.a)};
  const std::array b{pack(op, Operand::kB, tile.b), pack(op, Operand::kB, other.b)};
  const Registers c = executor.run({.a = a[0], .b = b[0]}).d;
  Registers d = c;
  Evidence evidence;
  const Work repeat = [&] {
    const DefaultFloatEnvironment environment;
    for (int run = 0; run < kRepeats; ++run)
      executor.run_in_place(
          {.a = a[run % 2].words.data(), .b = b[run % 2].words.data(), .c = c.words.data(), .d = d.words.data()},
          evidence);
  };
  const auto seconds = time_in_turn(state, {repeat, gemm_work(datapath, problem)});
  state.counters["over_share"] = seconds[0] / kRepeats / (seconds[1] * products_in(tile) / products_in(problem));
  state.counters["microseconds"] = 1e6 * seconds[0] / kRepeats;
}

void diagnosis(benchmark::State& state, const Datapath& datapath) {
  constexpr int kDiagnosedSize = 2048;
  const GemmData problem = make_problem(datapath.operation, {kDiagnosedSize, kDiagnosedSize, kDiagnosedSize});
  const std::vector<Output> outputs = outputs_to_diagnose(datapath, problem);
  std::vector<Work> pieces{gemm_work(datapath, problem, 0)};
  for (const Output& output : outputs) {
    pieces.emplace_back([&] {
      if (diagnose(datapath, problem.view(), output.d).verdict != output.verdict) state.SkipWithError(output.name);
    });
  }
  const auto seconds = time_in_turn(state, pieces);
  for (std::size_t i = 0; i < outputs.size(); ++i) state.counters[outputs[i].name] = seconds[i + 1] / seconds[0];
}

/// The process's peak memory counts, so this runs before anything else that needs much.
void large(benchmark::State& state, const Datapath& datapath) {
  const Operation& op = datapath.operation;
  const GemmData problem = make_problem(op, {kLargeSize, kLargeSize, kLargeSize});
  const GemmData small = make_problem(op, {kSize, kSize, kSize});
  const Work usual = gemm_work(datapath, small);
  const auto seconds = time_in_turn(state, {gemm_work(datapath, problem), usual, usual, usual});
  const double usual_rate = products_in(small) / *std::min_element(seconds.begin() + 1, seconds.end());
  state.counters["rate"] = products_in(problem) / seconds[0] / usual_rate;
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  const std::size_t output_bytes = problem.a.rows() * problem.b.cols() * op.instruction->d->storage_bytes();
  state.counters["memory"] = 1024.0 * static_cast<double>(usage.ru_maxrss) /
                             static_cast<double>(problem.a.bytes().size() + problem.b.bytes().size() + output_bytes);
}

void add(std::string_view group, void (*body)(benchmark::State&, const Datapath&), const Case& which, int rounds) {
  const std::string name = fmt::format("{}/{}/{}{}{}", group, which.target, which.instruction,
                                       *which.modifiers == 0 ? "" : " ", which.modifiers);
  benchmark::RegisterBenchmark(name.c_str(), [=](benchmark::State& state) { body(state, which.datapath()); })
      ->Iterations(rounds)
      ->UseManualTime()
      ->Unit(benchmark::kMillisecond);
}

void add_all() {
  for (const Case& which : kCases) add("gemm", against_eigen, which, 7);
  for (const Case& which : kCases) add("data", other_data, which, 5);
  for (const Case& which : kCases) {
    if (which.also_threads_and_wave) add("threads", two_threads, which, 15);
  }
  for (const Case& which : kCases) {
    if (which.also_threads_and_wave) add("wave", one_wave, which, 5);
  }
  add("large", large, {"gfx1201", "v_wmma_f32_16x16x16_bf16"}, 1);
  add("diagnose", diagnosis, {"gfx942", "v_mfma_f32_16x16x16_f16"}, 3);
  add("diagnose", diagnosis, {"gfx1201", "v_wmma_f32_16x16x16_f16"}, 3);
  add("diagnose", diagnosis, {"gfx950", "v_mfma_scale_f32_16x16x128_f8f6f4"}, 3);
  add("diagnose", diagnosis, {"gfx1250", "v_wmma_f32_16x16x32_bf16"}, 3);
  // After `large`, whose figure LLVM's memory would spoil.
  add_launches();
  add_conversions();
}

}  // namespace
}  // namespace wavemma::bench

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  wavemma::bench::add_all();
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
}
