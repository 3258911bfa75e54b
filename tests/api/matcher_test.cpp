// What the matcher lets pass. tests/python/test_planted_faults.py has the same sweep for the other checks.

#include <algorithm>
#include <cmath>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "wavemma/gtest.h"
#include "wavemma/sim/convert.h"

namespace wavemma {
namespace {

using testing::Not;

constexpr Index kSide = 16;

enum class Data { kNormal, kUniform, kOnes };

Matrix drawn(const Format& format, Index rows, Index cols, Data data, std::mt19937& random) {
  std::normal_distribution normal;
  std::uniform_real_distribution uniform;
  std::vector<double> values(rows * cols, 1);
  if (data != Data::kOnes)
    std::ranges::generate(values, [&] { return data == Data::kNormal ? normal(random) : uniform(random); });
  return Matrix::from_values(format, rows, cols, values);
}

Matrix without_k(Matrix a, Index first, Index count) {
  for (Index at = 0; at < a.rows() * count; ++at) a.set(at / count, first + at % count, 0);
  return a;
}

template <class Value>
double largest_distance(const Matrix& x, const Value& value) {
  double largest = 0;
  for (Index at = 0; at < kSide * kSide; ++at)
    largest = std::max(largest, std::abs(x.value(at / kSide, at % kSide) - value(at / kSide, at % kSide)));
  return largest;
}

struct SweptGemm {
  const char* target;
  const char* instruction;
  const Format* output;
  Index k;
  Data data;
};

void expect_only_right_outputs_to_match(const SweptGemm& swept, std::mt19937& random) {
  constexpr double kBeyondRounding = 4;
  const Operation op = find_operation(swept.target, swept.instruction);
  const Matrix a = drawn(*op.a, kSide, swept.k, swept.data, random);
  const Matrix b = drawn(*op.b, swept.k, kSide, swept.data, random);
  const auto run = [&](const Matrix& x, int parts = 1) {
    return gemm(op, {.a = x, .b = b}, {.schedule = {.split_k = parts}, .epilogue = {.format = swept.output}}).d;
  };
  const GemmMatcher matcher = matches_gemm(op, {.a = a, .b = b});
  const Matrix right = run(a);
  EXPECT_THAT(right, matcher);
  EXPECT_THAT(run(a, 4), matcher);

  const double rounding = largest_distance(right, [&](Index row, Index col) {
    double sum = 0;
    for (Index k = 0; k < swept.k; ++k) sum += a.value(row, k) * b.value(k, col);
    return sum;
  });
  Matrix zeroed = right;
  zeroed.set(3, 5, 0);
  const Matrix narrowed = convert(right, *swept.output == kBf16 ? kE5m2 : kBf16).matrix;
  for (const auto& [name, got] : {std::pair{"a lost k", run(without_k(a, swept.k - 1, 1))},
                                  {"a lost tile", run(without_k(a, swept.k / 2, 16))},
                                  {"a zeroed element", zeroed},
                                  {"all zeros", Matrix(*swept.output, kSide, kSide)},
                                  {"a narrowing", convert(narrowed, *swept.output).matrix}}) {
    const double change = largest_distance(got, [&](Index row, Index col) { return right.value(row, col); });
    if (change <= kBeyondRounding * rounding) continue;
    EXPECT_THAT(got, Not(matcher.within_rounding())) << name;
  }
}

TEST(MatchesGemm, PassesNoPlantedFault) {
  std::mt19937 random(1);
  for (const SweptGemm& swept : {SweptGemm{"gfx942", "v_mfma_f32_16x16x16_f16", &kF32, 256, Data::kOnes},
                                 {"gfx950", "v_mfma_f32_16x16x128_f8f6f4", &kF32, 1024, Data::kNormal},
                                 {"gfx1100", "v_wmma_f32_16x16x16_bf16", &kBf16, 512, Data::kUniform},
                                 {"gfx1201", "v_wmma_bf16_16x16x16_bf16", &kBf16, 2048, Data::kNormal}}) {
    SCOPED_TRACE(std::string(swept.target) + " " + swept.instruction);
    expect_only_right_outputs_to_match(swept, random);
  }
}

TEST(MatchesGemm, InfersWhatIsUnnamedAndHoldsToWhatIsNamed) {
  std::mt19937 random(2);
  const Matrix a = drawn(kF16, kSide, 256, Data::kNormal, random);
  const Matrix b = drawn(kF16, 256, kSide, Data::kNormal, random);
  const GemmOperands x{.a = a, .b = b};
  const Operation op = find_operation("gfx942", "v_mfma_f32_32x32x8_f16");
  const Matrix d = gemm(op, x, {.schedule = {.k_order = "8", .split_k = 2}}).d;
  EXPECT_THAT(d, matches_gemm(op, x));
  EXPECT_THAT(d, matches_gemm("gfx942", x));
  EXPECT_THAT(d, Not(matches_gemm("gfx1100", x)));
  EXPECT_THAT(d, Not(matches_gemm(op, x, {.schedule = {.k_order = "isa"}})));
  EXPECT_THAT(d, Not(matches_gemm(op, x).inferring({.split_k = false})));
  EXPECT_THAT(d, matches_gemm(op, x, {.schedule = {.k_order = "isa"}}).within_rounding());
  EXPECT_THAT(convert(d, kBf16).matrix, matches_gemm(op, x));
  EXPECT_THAT(convert(d, kBf16, {.rounding = {Rounding::kTowardZero}}).matrix, Not(matches_gemm(op, x)));
}

}  // namespace
}  // namespace wavemma
