// The vector kernels against the scalar definition, on every Highway target that this machine runs.

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <cfenv>
#include <functional>
#include <map>
#include <numeric>
#include <random>

#include "tests/sim/hard_data.h"
#include "tests/sim/operations.h"
#include "tests/support/random_model.h"
#include "tests/support/sample.h"

#include "wavemma/sim/vector/engine.h"
#include "wavemma/sim/vector/float_environment.h"
#include "wavemma/sim/vector/gather.h"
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
    expect_paths_agree(op, step <= 16 ? 80 : 34, step, ++seed);
    expect_paths_agree(op, step <= 16 ? 40 : 20, 3 * step, ++seed);
    expect_paths_agree(op, 9, 300, ++seed);
    if (HasFailure()) return;
  }
}

/// Which kernel takes the problem's first tile.
int first_kernel(const Datapath& datapath, const GemmData& problem) {
  const DefaultFloatEnvironment environment;
  const TileEngine engine(datapath, Path::kVector);
  std::vector<Index> count(2 * kMaxProducts);
  std::iota(count.begin(), count.end(), 0);
  const auto load = [&](Operand operand, const MatrixView& codes, const MatrixView& scales, const MatrixView& index) {
    Panel panel = engine.make_panel(operand, operand == Operand::kA, datapath.products());
    const auto read = [&](const MatrixView& from, CodeArray Panel::* array) {
      const PanelKs ks({count.data(), (panel.*array).size() / panel.lines}, from.cols);
      gather({from, std::span(count).first(from.rows), ks, {}, {&panel, 1}, array});
    };
    read(codes, &Panel::codes);
    read(scales, &Panel::scales);
    read(index, &Panel::index);
    return panel;
  };
  Panel a = load(Operand::kA, problem.a, problem.scale_a, problem.index);
  Panel b = load(Operand::kB, problem.b.view().transposed(), problem.scale_b.view().transposed(), {});
  const int rows = static_cast<int>(problem.c.rows());
  const int cols = std::min(static_cast<int>(problem.c.cols()), b.lines);
  CodeArray c(problem.c.format(), engine.tile_size());
  for (int at = 0; at < rows * cols; ++at) c.set(at / cols * b.lines + at % cols, problem.c.at(at / cols, at % cols));
  return engine.accumulate(a, b, rows, cols, c, 0);
}

TEST(VectorPath, EveryKernelEqualsTheScalarPathOnBothSidesOfItsBorders) {
  std::uint64_t seed = first_seed();
  // How often each kernel ran, by model and SIMD target. Its address tells it from the others.
  std::map<std::tuple<std::string_view, std::uintptr_t, int>, int> runs;
  for (const Operation& op : sample_of(distinct_operations())) {
    const Datapath datapath(op);
    const Index step = std::max(datapath.step_length(), 2) * (op.instruction->sparse ? 2 : 1);
    const Index trials = op.a->width() >= 16 ? 100 : step <= 16 ? 24 : 8;
    for (Index trial = 0; trial < trials && !HasFailure(); ++trial) {
      SCOPED_TRACE(describe(op) + ", seed " + std::to_string(++seed));
      // One row, a folded tile and a whole one. Later steps hide a wrong last bit, so chains are short.
      const auto [m, n] = std::array<std::pair<Index, Index>, 3>{{{1, 32}, {11, 16}, {5, 32}}}[trial % 3];
      const GemmData problem = make_problem(
          op, m, n, trial % 4 == 3 ? std::max<Index>(2 * step, op.instruction->k) : step, Mix::kAlike, seed);
      const Matrix expected = gemm(datapath, problem.view(), {.threads = 1, .path = Path::kScalar}).d;
      on_every_highway_target([&] {
        EXPECT_TRUE(same_bits(gemm(datapath, problem.view(), {.threads = 1}).d, expected));
        const TileKernels kernels = select_kernels(datapath);
        const int taken = first_kernel(datapath, problem);
        for (int place = 0; place < std::ssize(kernels.list); ++place) {
          const auto run = kernels.list[place].run;
          if (run != nullptr)
            runs[{op.arithmetic, reinterpret_cast<std::uintptr_t>(run), place}] += place == taken ? 1 : 0;
        }
      });
    }
  }
  if (kSampleStride > 1 || first_seed() != 0) return;
  for (const auto& [kernel, count] : runs)
    EXPECT_GT(count, 0) << "kernel " << std::get<2>(kernel) << " of " << std::get<0>(kernel);
}

/// 32 - 2^-48 has 53 bits, and rounds up into the next binade.
TEST(VectorPath, RoundsASumThatFillsAllOfAnF64) {
  const Operation op = find_operation("gfx908", "v_mfma_f32_16x16x16f16");
  const Matrix a = Matrix::from_values(kF16, 1, 2, std::array{32.0, 0x1p-24});
  const Matrix b = Matrix::from_values(kF16, 2, 1, std::array{1.0, -0x1p-24});
  on_every_highway_target([&] { EXPECT_EQ(gemm(op, {a, b}).d.value(0, 0), 32); });
}

TEST(VectorPath, CountsFlushedSubnormalsAsZeros) {
  std::vector<double> row(16, -0x1p-130);
  row[14] = 2;
  row[15] = -1;
  const Matrix a = Matrix::from_values(kBf16, 1, 16, row);
  const Matrix b = Matrix::from_values(kBf16, 16, 1, std::vector<double>(16, 0x1p50));
  const Operation op = find_operation("gfx1100", "v_wmma_f32_16x16x16_bf16");
  // From a C of +0, (2, -1) . (1, 1) is 1 - 2^-23.
  on_every_highway_target([&] { EXPECT_EQ(gemm(op, {a, b}).d.value(0, 0), 0x1p50 - 0x1p27); });
}

/// The first instruction's sum is -2^140, which adding upward in f64 takes for 0.
TEST(VectorPath, FindsAnOverflowBetweenProductsThatCancel) {
  std::vector<double> row(64);
  std::vector<double> column(64);
  row[0] = column[0] = column[2] = 0x1p125;
  row[2] = -0x1p125;
  row[1] = -0x1p70;
  row[32] = column[1] = column[32] = 0x1p70;
  const Matrix a = Matrix::from_values(kBf16, 1, 64, row);
  const Matrix b = Matrix::from_values(kBf16, 64, 1, column);
  const Operation op = find_operation("gfx1250", "v_wmma_f32_16x16x32_bf16");
  on_every_highway_target([&] { EXPECT_EQ(gemm(op, {a, b}).d.at(0, 0), 0xff800000); });
}

/// Such tiles skip work. One finite sum in the last place must keep them from it.
TEST(VectorPath, EqualsTheScalarPathWhereNearlyAllSumsAreSpecial) {
  std::uint64_t seed = first_seed();
  for (const Operation& op : sample_of(distinct_operations())) {
    const Format& c = *op.instruction->c;
    if (c.is_integer()) continue;
    GemmData problem = make_problem(op, 6, 32, 2 * op.instruction->k, Mix::kHard, ++seed);
    const std::array specials{c.nan(), c.nan() | 1, c.infinity(), c.infinity() | c.sign_bit()};
    for (int at = 0; at < 6 * 32; ++at) problem.c.set(at / 32, at % 32, specials[at % (at < 64 ? 2 : 4)]);
    for (const Code last : {c.nan(), Code{0}}) {
      problem.c.set(5, 31, last);
      const Matrix expected = gemm(op, problem.view(), {.threads = 1, .path = Path::kScalar}).d;
      on_every_highway_target([&] { EXPECT_TRUE(same_bits(gemm(op, problem.view()).d, expected)) << describe(op); });
    }
  }
}

/// Shapes that are transposed, folded or padded, from matrices in each storage order.
TEST(VectorPath, EqualsTheScalarPathInEveryShapeAndStorageOrder) {
  std::uint64_t seed = first_seed();
  const std::vector operations{
      find_operation("gfx942", "v_mfma_f32_16x16x32_fp8_bf8"),
      find_operation("gfx1201", "v_wmma_f32_16x16x16_f16", {.modifiers = "neg_lo:[1,0,0]"}),
      find_operation("gfx950", "v_mfma_f32_16x16x4_f32"),
      find_operation("gfx950", "v_mfma_scale_f32_16x16x128_f8f6f4", {.modifiers = "cbsz:4 blgp:2"}),
      find_operation("gfx942", "v_smfmac_f32_16x16x32_bf16"),
      find_operation("gfx1100", "v_wmma_i32_16x16x16_iu8", {.modifiers = "neg_lo:[1,0,0]"}),
      find_operation("gfx942", "v_mfma_f64_16x16x4_f64")};
  for (const Operation& op : operations) {
    for (const auto& [m, n, k] : std::to_array<std::array<Index, 3>>(
             {{1, 70, 139}, {70, 1, 139}, {45, 3, 7}, {40, 12, 20}, {12, 16, 33}, {19, 37, 3}})) {
      SCOPED_TRACE(describe(op) + ", " + std::to_string(m) + "x" + std::to_string(n));
      const GemmData problem = make_problem(op, m, n, k, m % 2 == 0 ? Mix::kHard : Mix::kOrdinary, ++seed);
      const Matrix expected = gemm(op, problem.view(), {.path = Path::kScalar}).d;
      const Matrix a_by_k(problem.a.view().transposed());
      const Matrix b_by_column(problem.b.view().transposed());
      GemmOperands turned = problem.view();
      turned.a = a_by_k.view().transposed();
      turned.b = b_by_column.view().transposed();
      on_every_highway_target([&] {
        EXPECT_TRUE(same_bits(gemm(op, problem.view()).d, expected));
        EXPECT_TRUE(same_bits(gemm(op, turned).d, expected));
      });
      for (const Cell cell : {Cell{0, 0}, Cell{m - 1, n - 1}})
        EXPECT_EQ(gemm_cells(op, turned, {&cell, 1}).d.at(0, 0), expected.at(cell.row, cell.col));
    }
  }
}

/// The scalar path gathers its codes the same way, so this is held to the matrix itself.
TEST(VectorPath, GathersAnyLinesAndKsAtAnyStrides) {
  std::mt19937 random(1);
  for (const Format* format : {&kE2m1, &kU8, &kU16, &kU32}) {
    Matrix source(*format, 90, 90);
    for (std::byte& byte : source.bytes()) byte = static_cast<std::byte>(random());
    MatrixView spaced = source.view().block(0, 0, 45, 45);
    spaced.col_stride = 2;
    for (MatrixView matrix : {source.view(), source.view().transposed(), spaced}) {
      if (format->width() == 4) matrix.pairs = Pairs::kInRows;
      for (int trial = 0; trial < 12; ++trial) {
        std::vector<Index> lines(1 + random() % 32);
        std::vector<Index> ks(trial == 10 ? 40 : 1 + random() % 40);
        std::iota(lines.begin(), lines.end(), 5);
        std::iota(ks.begin(), ks.end(), trial % 3 == 0 ? matrix.cols - 20 : 2);
        if (trial % 2 == 0) std::ranges::shuffle(ks, random);
        if (trial % 4 == 1) std::ranges::shuffle(lines, random);
        on_every_highway_target([&] {
          const int width = select_decoder().tile_cols;
          Panel panel{.lines = width, .codes = CodeArray(*format, ks.size() * width)};
          gather({matrix, lines, PanelKs(ks, matrix.cols), {7, 9}, {&panel, 1}, &Panel::codes});
          for (std::size_t at = 0; at < panel.codes.size(); ++at) {
            const Index k = ks[at / width];
            const Code padding = at / width % 2 == 0 ? 7 : 9;
            ASSERT_EQ(panel.codes.get(at),
                      k < matrix.cols ? matrix.at(lines[std::min(at % width, lines.size() - 1)], k) : padding);
          }
        });
      }
    }
  }
}

TEST(VectorPath, EqualsTheScalarPathUnderEverySwappedModel) {
  std::uint64_t seed = first_seed();
  for (const Operation& op : sample_of(distinct_operations())) {
    if (op.instruction->d->is_integer() || *op.a == kF64 || *op.a != *op.b) continue;
    for (const Arithmetic& model : arithmetic_models()) {
      if (std::holds_alternative<IntegerStep>(model.algorithm)) continue;
      expect_paths_agree({op, model}, 8, 2 * op.instruction->k, ++seed);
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
