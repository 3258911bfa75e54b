// The vector kernels against the scalar definition, on every Highway target that this machine runs.

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <cfenv>
#include <functional>
#include <numeric>
#include <random>
#include <set>
#include <tuple>

#include "tests/sim/hard_data.h"
#include "tests/sim/operations.h"
#include "tests/support/random_model.h"
#include "tests/support/sample.h"

#include "wavemma/sim/vector/engine.h"
#include "wavemma/sim/wave.h"

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace wavemma::test {
namespace {

void on_every_highway_target(const std::function<void()>& body) {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    if (select_decoder().run != nullptr) body();
  }
  hwy::SetSupportedTargetsForTest(0);
}

/// One operation for each way in which the kernels can be asked to compute.
std::vector<Operation> distinct_operations() {
  std::set<std::tuple<std::string_view, std::string, int, int, bool, bool, bool>> seen;
  std::vector<Operation> operations;
  const auto add = [&](const Operation& op) {
    const Instruction& i = *op.instruction;
    std::string formats;
    for (const Format* format : {op.a, op.b, i.c, i.d, op.scale_a, op.scale_b})
      formats += format == nullptr ? "" : format->name;
    if (seen.emplace(op.arithmetic, formats, i.products(), i.scale_block, i.sparse, op.saturate, op.flush_denormals)
            .second)
      operations.push_back(op);
  };
  for (const Instruction* row : representative_rows()) {
    for (const Operation& op : with_every_value_of(*row, {Role::kFormatA, Role::kFormatB, Role::kScaleFormatA,
                                                          Role::kScaleFormatB, Role::kSigned, Role::kSaturate})) {
      const bool mixed_narrow = op.a->width() != op.b->width() && op.a->width() + op.b->width() != 12;
      if (!mixed_narrow) add(op);
    }
    if (saturates(row->mode_rules.fp16_ovfl)) add(make_operation(*row, {}, {.fp16_ovfl = true}));
    if (row->mode_rules.fp_denorm == ModeEffect::kFlushes) add(make_operation(*row, {}, {.fp_denorm = 0}));
  }
  add(find_operation("gfx1251", "v_wmma_f64_16x16x4_f64"));
  add(find_operation("gfx950", "v_mfma_f32_32x32x64_f8f6f4", {.modifiers = "cbsz:3 blgp:4"}));
  add(find_operation("gfx950", "v_mfma_scale_f32_32x32x64_f8f6f4", {.modifiers = "cbsz:2 blgp:0"}));
  add(find_operation("gfx950", "v_mfma_scale_f32_32x32x64_f8f6f4",
                     {.modifiers = "cbsz:4 blgp:4", .mode = {.fp16_ovfl = true}}));
  return operations;
}

void expect_paths_agree(const Datapath& datapath, Index size, Index k, std::uint64_t seed) {
  SCOPED_TRACE(describe(datapath.operation) + " as " + datapath.arithmetic.name + ", k " + std::to_string(k) +
               ", seed " + std::to_string(seed));
  const GemmData problem = make_problem(datapath.operation, size, size, k, Mix::kHard, seed);
  const Matrix expected = gemm(datapath, problem.view(), {.threads = 1, .path = Path::kScalar}).d;
  on_every_highway_target([&] { EXPECT_TRUE(same_bits(gemm(datapath, problem.view(), {.threads = 1}).d, expected)); });
}

/// --gtest_shuffle --gtest_repeat=N tries new seeds.
std::uint64_t first_seed() {
  return GTEST_FLAG_GET(shuffle) ? std::uint64_t{100000} * testing::UnitTest::GetInstance()->random_seed() : 0;
}

TEST(VectorPath, EqualsTheScalarPathOnHardData) {
  std::uint64_t seed = first_seed();
  for (const Operation& op : sample_of(distinct_operations())) {
    // Later steps hide a wrong last bit of an earlier one, so most of the outputs are short chains.
    const Index step = std::max(Datapath(op).step_length(), 2) * (op.instruction->sparse ? 2 : 1);
    expect_paths_agree(op, step <= 16 ? 150 : 50, step, ++seed);
    expect_paths_agree(op, step <= 16 ? 70 : 30, 3 * step, ++seed);
    expect_paths_agree(op, 18, 400, ++seed);
    if (HasFailure()) return;
  }
}

TEST(VectorPath, EqualsTheScalarPathUnderEverySwappedModel) {
  std::uint64_t seed = first_seed();
  for (const Operation& op : sample_of(distinct_operations())) {
    if (op.instruction->d->is_integer() || *op.a == kF64 || *op.a != *op.b) continue;
    for (const Arithmetic& model : arithmetic_models()) {
      if (std::holds_alternative<IntegerStep>(model.algorithm)) continue;
      expect_paths_agree({op, model}, 12, 2 * op.instruction->k, ++seed);
      if (HasFailure()) return;
    }
  }
}

TEST(VectorPath, EqualsTheScalarPathUnderModelsFromFiles) {
  std::uint64_t seed = first_seed();
  std::mt19937 random(seed);
  int vectorised = 0;
  for (const Operation& op : distinct_operations()) {
    if (op.instruction->d->is_integer() || *op.a == kF64) continue;
    for (int trial = 0; trial < 6; ++trial) {
      const Datapath datapath(op, random_model(random, 0.3));
      if (select_kernels(datapath).empty()) continue;
      ++vectorised;
      expect_paths_agree(datapath, 10, 2 * op.instruction->k, ++seed);
      if (HasFailure()) return;
    }
  }
  EXPECT_TRUE(vectorised > 50 || select_decoder().run == nullptr);
}

TEST(VectorPath, EqualsTheScalarPathUnderEverySignModifier) {
  std::uint64_t seed = first_seed();
  for (const Instruction* row : representative_rows()) {
    if (row->wave != row->target->default_wave || row->a_type != row->b_type) continue;
    for (const Operation& op :
         with_every_value_of(*row, {Role::kNegate, Role::kAbsolute, Role::kNegateEven, Role::kNegateOdd})) {
      if (!to_string(op.modifiers).empty()) expect_paths_agree(op, 8, 2 * row->k, ++seed);
    }
  }
}

TEST(VectorPath, EqualsTheScalarPathOnAWave) {
  std::mt19937 random(1);
  for (const Instruction* row : representative_rows()) {
    const Operation op = make_operation(*row);
    SCOPED_TRACE(describe(op));
    WaveOperands operands;
    for (const Operand operand : kAllOperands) {
      operands[operand] = Registers::zeros(op.register_count(operand), row->wave);
      // Clearing the top of each byte's exponent keeps most values finite and moderate.
      for (std::uint32_t& word : operands[operand].words)
        word = random() % 64 == 0 ? random() : (random() & 0xbfbfbfbf) | 0x38003800;
    }
    const Registers expected = execute(op, operands, Path::kScalar).d;
    on_every_highway_target([&] { EXPECT_EQ(WaveExecutor(op).run(operands).d, expected); });
  }
}

/// Without this, the tests above could pass by the scalar steps alone.
TEST(VectorPath, EveryInstructionHasAKernelThatTakesAnyData) {
  for (const Operation& op : distinct_operations()) {
    SCOPED_TRACE(describe(op));
    on_every_highway_target([&] {
      const TileKernels kernels = select_kernels(op);
      ASSERT_FALSE(kernels.empty());
      EXPECT_FALSE(kernels.list.back().window.has_value());
    });
  }
}

/// Sets the host's rounding mode, and flushes subnormals where the host can.
class UnusualFloatModes {
 public:
  explicit UnusualFloatModes(int rounding) {
    std::fegetenv(&saved_);
    std::fesetround(rounding);
#ifdef __x86_64__
    _mm_setcsr(_mm_getcsr() | 0x8040);
#endif
  }
  UnusualFloatModes(const UnusualFloatModes&) = delete;
  UnusualFloatModes& operator=(const UnusualFloatModes&) = delete;
  ~UnusualFloatModes() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
};

TEST(VectorPath, IgnoresAndKeepsTheCallersFloatModes) {
  for (const Operation& op : distinct_operations()) {
    if (*op.a != *op.b) continue;
    SCOPED_TRACE(describe(op));
    const GemmData problem = make_problem(op, 20, 20, 2 * op.instruction->k, Mix::kHard, 7);
    const GemmOptions options{.schedule = {.split_k = 2}, .epilogue = {.alpha = 3}, .threads = 2};
    const Matrix expected = gemm(op, problem.view(), options).d;
    for (const int rounding : {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO}) {
      const UnusualFloatModes modes(rounding);
      EXPECT_TRUE(same_bits(gemm(op, problem.view(), options).d, expected));
      EXPECT_EQ(std::fegetround(), rounding);
    }
  }
}

}  // namespace
}  // namespace wavemma::test
