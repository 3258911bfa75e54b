// Passes over a 4096x4096 matrix on one thread, each over the time of a copy of its input.
#include "conversions.h"

#include <random>
#include <string>

#include "timing.h"
#include "wavemma/sim/conversion/float_scaled.h"
#include "wavemma/sim/mx.h"
#include "wavemma/validation/compare/comparison.h"

namespace wavemma::bench {
namespace {

using MatrixPass = std::function<void(const Matrix&)>;

Matrix normal_matrix(const Format& format) {
  constexpr Index kSide = 4096;
  std::mt19937 engine(1);
  std::normal_distribution<float> normal;
  std::vector<float> values(kSide * kSide);
  std::ranges::generate(values, [&] { return normal(engine); });
  return convert({&kF32, reinterpret_cast<const std::byte*>(values.data()), kSide, kSide, kSide}, format).matrix;
}

void add_timed(const std::string& name, const std::function<void(benchmark::State&)>& body) {
  benchmark::RegisterBenchmark(name.c_str(), body)->Iterations(7)->UseManualTime()->Unit(benchmark::kMillisecond);
}

void add_pass(const std::string& name, const Format& from, const MatrixPass& pass) {
  add_timed("convert/" + std::string(from.name) + "/" + name, [pass, &from](benchmark::State& state) {
    const Matrix source = normal_matrix(from);
    const auto seconds =
        time_in_turn(state, {[&] { pass(source); }, [&] { benchmark::DoNotOptimize(Matrix(source.view())); }});
    state.counters["over_copy"] = seconds[0] / seconds[1];
  });
}

void compare_tensors(benchmark::State& state) {
  const Tensor expected = to_tensor(normal_matrix(kF32));
  const Tensor equal = to_tensor(Matrix(expected.matrix()));
  const Tensor rounded = to_tensor(convert(convert(expected.matrix(), kBf16).matrix, kF32).matrix);
  Tensor sparsely = equal;
  for (Index entry = 0; entry < sparsely.entries(); entry += 1001) sparsely.set(entry, rounded.at(entry));
  const auto against = [&](const Tensor& got) { return [&] { benchmark::DoNotOptimize(compare(got, expected)); }; };
  const auto seconds = time_in_turn(state, {against(rounded), against(sparsely), against(equal)});
  state.counters["all_differ"] = seconds[0] / seconds[2];
  state.counters["few_differ"] = seconds[1] / seconds[2];
}

}  // namespace

void add_conversions() {
  for (const auto& [from, to] : {std::pair{&kF32, &kBf16},
                                 {&kF32, &kF16},
                                 {&kF32, &kE4m3Fn},
                                 {&kF32, &kI8},
                                 {&kF64, &kBf16},
                                 {&kBf16, &kE4m3Fnuz},
                                 {&kBf16, &kF32}}) {
    add_pass(std::string(to->name), *from,
             [to = to](const Matrix& x) { benchmark::DoNotOptimize(convert(x, *to, {.threads = 1})); });
  }
  for (const BlockAxis axis : {BlockAxis::kAlongRows, BlockAxis::kAlongColumns}) {
    add_pass(axis == BlockAxis::kAlongRows ? "mxfp4-a" : "mxfp4-b", kF32, [axis](const Matrix& x) {
      benchmark::DoNotOptimize(quantize_mx(x, kE2m1, {.axis = axis, .threads = 1}));
    });
  }
  for (const std::string per : {"row", "128x128"}) {
    add_pass("fp8-per-" + per, kF32, [per](const Matrix& x) {
      benchmark::DoNotOptimize(quantize_scaled(x, kE4m3Fn, {.per = parse_quantizer_block(per), .threads = 1}));
    });
  }
  add_timed("compare/f32", compare_tensors);
}

}  // namespace wavemma::bench
