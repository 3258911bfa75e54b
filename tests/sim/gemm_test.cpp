// The GEMM and its schedules, against the same instructions run through packed registers.

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "tests/sim/operations.h"
#include "tests/sim/register_kernel.h"
#include "wavemma/layouts/sparsity.h"
#include "wavemma/sim/convert.h"

namespace wavemma::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

/// The permutation, repeated until it covers k.
std::vector<Index> repeated(const std::vector<Index>& permutation, Index k) {
  std::vector<Index> ks;
  for (Index first = 0; first < k; first += std::ssize(permutation)) {
    for (const Index offset : permutation) ks.push_back(first + offset);
  }
  return ks;
}

std::vector<Index> ascending(Index first, Index end) {
  std::vector<Index> ks(end - first);
  std::iota(ks.begin(), ks.end(), first);
  return ks;
}

/// An instruction of each layout family, kind and step algorithm.
std::vector<Operation> families() {
  return {find_operation("gfx908", "v_mfma_f32_16x16x8bf16"),
          find_operation("gfx90a", "v_mfma_f32_4x4x4f16"),
          find_operation("gfx942", "v_mfma_f32_32x32x8_bf16"),
          find_operation("gfx942", "v_mfma_f32_16x16x32_fp8_bf8"),
          find_operation("gfx942", "v_mfma_f64_16x16x4_f64"),
          find_operation("gfx942", "v_mfma_i32_16x16x32_i8"),
          find_operation("gfx942", "v_smfmac_f32_16x16x32_f16"),
          find_operation("gfx942", "VDMFMA_F32_8x16x64x2_BF16"),
          find_operation("gfx942", "VMFMA_F32_16x16x32_F16"),
          find_operation("gfx950", "v_mfma_scale_f32_16x16x128_f8f6f4", {.modifiers = "cbsz:4 blgp:2"}),
          find_operation("gfx1100", "v_wmma_f32_16x16x16_f16"),
          find_operation("gfx1201", "v_wmma_f16_16x16x16_f16", {.wave = 64}),
          find_operation("gfx1201", "v_wmma_f32_16x16x16_fp8_bf8", {.wave = 64}),
          find_operation("gfx1201", "v_swmmac_f32_16x16x32_bf16"),
          find_operation("gfx1250", "v_wmma_bf16f32_16x16x32_bf16"),
          find_operation("gfx1250", "v_wmma_scale16_f32_32x16x128_f4",
                         {.modifiers = "matrix_a_scale_fmt:1 matrix_b_scale_fmt:1"})};
}

TEST(Gemm, EveryInstructionEqualsItsChainThroughRegisters) {
  for (const Instruction* row : representative_rows()) {
    const Operation op = make_operation(*row);
    const Index k = 2 * row->k + (row->k + 2) / 3;
    for (const Mix mix : {Mix::kOrdinary, Mix::kHard}) {
      const GemmData problem = make_problem(op, row->m + 3, 13, k, mix, 1);
      const Matrix expected = run_register_kernel(op, problem, problem.c, repeated(ascending(0, row->k), k));
      ASSERT_TRUE(same_bits(gemm(op, problem.view(), {.schedule = {.k_order = "isa"}}).d, expected)) << describe(op);
    }
  }
}

TEST(Gemm, ModifiersAndModeActOnEveryInstructionOfTheChain) {
  for (const Operation& op :
       {find_operation("gfx1100", "v_wmma_f16_16x16x16_f16", {.modifiers = "op_sel:[0,0,1] neg_lo:[1,0,1]"}),
        find_operation("gfx1201", "v_swmmac_f16_16x16x32_f16",
                       {.modifiers = "index_key:1 neg_hi:[0,1,0]", .mode = {.fp16_ovfl = true}}),
        find_operation("gfx1201", "v_wmma_i32_16x16x32_iu4", {.modifiers = "neg_lo:[1,0,0] clamp"}),
        find_operation("gfx942", "v_mfma_f64_4x4x4_4b_f64", {.modifiers = "neg:[0,1,1]"}),
        find_operation("gfx1250", "v_wmma_bf16f32_16x16x32_bf16", {.modifiers = "neg_hi:[0,0,1]"})}) {
    const GemmData problem = make_problem(op, 17, 17, 320, Mix::kHard, 2);
    EXPECT_TRUE(same_bits(gemm(op, problem.view()).d, run_register_kernel(op, problem, problem.c, ascending(0, 320))))
        << describe(op);
  }
}

TEST(Gemm, EveryKOrderEqualsItsChainThroughRegisters) {
  std::mt19937 random(1);
  for (const Operation& op : families()) {
    const Instruction& i = *op.instruction;
    const int unit = i.scaled() ? i.scale_block : i.sparse ? 4 : 1;
    std::vector<Index> units = ascending(0, 2 * i.k / unit);
    std::ranges::shuffle(units, random);
    std::string listed;
    for (const Index number : units)
      listed += std::to_string(number * unit) + ":" + std::to_string((number + 1) * unit) + ",";
    const GemmData problem = make_problem(op, 9, 19, 5 * i.k - 3, Mix::kOrdinary, 3);
    for (const std::string& order :
         {listed, std::string("32"), std::string("64"), std::string(i.scaled() ? "isa" : "4"),
          std::string(i.scaled() ? "isa" : "iree"), std::string(i.scaled() ? "isa" : "flydsl")}) {
      const Matrix expected =
          run_register_kernel(op, problem, problem.c, repeated(k_permutation(op, order), 5 * i.k - 3));
      EXPECT_TRUE(same_bits(gemm(op, problem.view(), {.schedule = {.k_order = order}}).d, expected))
          << describe(op) << order;
    }
  }
}

TEST(Gemm, EvenAndOddRowsFollowTheOrderOfTheirHalfWave) {
  const Operation op = find_operation("gfx1100", "v_wmma_f32_16x16x16_f16");
  const GemmData problem = make_problem(op, 70, 19, 48, Mix::kOrdinary, 3);
  const Matrix lower = run_register_kernel(op, problem, problem.c, ascending(0, 48));
  const Matrix upper = run_register_kernel(op, problem, problem.c, repeated(parse_index_list("8-15,0-7", 16, "k"), 48));
  ASSERT_FALSE(same_bits(lower, upper));
  const GemmResult whole = gemm(op, problem.view(), {.schedule = {.k_order = "rocwmma"}, .threads = 2});
  for (Index row = 0; row < 70; ++row)
    EXPECT_TRUE(
        same_bits(whole.d.view().block(row, 0, 1, 19), (row % 2 == 0 ? lower : upper).view().block(row, 0, 1, 19)))
        << row;
  EXPECT_EQ(whole.evidence.arithmetic, Grade::kPublished);
  const Matrix some = gemm(op, problem.view(), {.schedule = {.k_order = "0-15/8-15,0-7"}, .rows = {{5, 2}}}).d;
  EXPECT_TRUE(same_bits(some.view().block(0, 0, 1, 19), upper.view().block(5, 0, 1, 19)));
  EXPECT_TRUE(same_bits(some.view().block(1, 0, 1, 19), lower.view().block(2, 0, 1, 19)));
}

TEST(Gemm, SwappedOperandsGiveTheTransposeOfTheTransposedProduct) {
  for (const Operation& op : families()) {
    const GemmData real = make_problem(op, 21, 10, 2 * op.instruction->k, Mix::kOrdinary, 4);
    const GemmOperands x = real.view();
    const GemmOperands users{x.b.transposed(),     x.a.transposed(),       x.c.transposed(),
                             x.index.transposed(), x.scale_b.transposed(), x.scale_a.transposed()};
    const Matrix expected = run_register_kernel(op, real, real.c, ascending(0, 2 * op.instruction->k));
    EXPECT_TRUE(same_bits(gemm(op, users, {.schedule = {.swap_operands = true}}).d, expected.view().transposed()))
        << describe(op);
  }
}

/// Parts as a kernel adds them with ordinary instructions.
template <class T, class Add>
void expect_split(const Operation& op, const Schedule& schedule, const std::vector<std::vector<Index>>& tiles,
                  const Add& add) {
  const Instruction& i = *op.instruction;
  const GemmData problem = make_problem(op, 7, 18, 7 * i.k, Mix::kOrdinary, 5);
  std::vector<Matrix> parts;
  for (const std::vector<Index>& numbers : tiles) {
    std::vector<Index> ks;
    for (const Index number : numbers)
      std::ranges::copy(ascending(number * i.k, (number + 1) * i.k), std::back_inserter(ks));
    parts.push_back(run_register_kernel(op, problem, parts.empty() ? problem.c.view() : MatrixView{}, ks));
  }
  Matrix expected(*i.d, 7, 18);
  for (Index at = 0; at < 7 * 18; ++at) {
    std::vector<T> values;
    values.reserve(parts.size());
    for (const Matrix& part : parts) values.push_back(static_cast<T>(part.value(at / 18, at % 18)));
    expected.set(at / 18, at % 18, encode(*i.d, static_cast<double>(add(values))));
  }
  EXPECT_TRUE(same_bits(gemm(op, problem.view(), {.schedule = schedule}).d, expected))
      << describe(op) << schedule.reduction;
}

template <class T>
void expect_splits(const Operation& op) {
  const std::vector<std::vector<Index>> runs{{0, 1}, {2, 3}, {4, 5}, {6}};
  expect_split<T>(op, {.split_k = 4}, runs, [](auto& p) { return p[0] + p[1] + p[2] + p[3]; });
  expect_split<T>(op, {.split_k = 4, .reduction = "descending"}, runs,
                  [](auto& p) { return p[3] + p[2] + p[1] + p[0]; });
  expect_split<T>(op, {.split_k = 4, .reduction = "tree"}, runs, [](auto& p) { return (p[0] + p[1]) + (p[2] + p[3]); });
  expect_split<T>(op, {.split_k = 3, .split_tile = 2 * op.instruction->k, .reduction = "2,0,1"},
                  {{0, 1, 6}, {2, 3}, {4, 5}}, [](auto& p) { return p[2] + p[0] + p[1]; });
}

TEST(Gemm, SplitKAddsItsPartsInTheStatedOrder) {
  for (const Operation& op : families())
    (op.instruction->d->is_integer() || *op.a == kF64 ? expect_splits<double> : expect_splits<float>)(op);
}

TEST(Gemm, AHoistedCollapseAddsTheTwoChainsOnce) {
  for (const Instruction* row : representative_rows()) {
    if (!row->mnemonic.starts_with("VDMFMA")) continue;
    const Operation op = make_operation(*row);
    const GemmData problem = make_problem(op, 8, 20, 4 * row->k, Mix::kOrdinary, 6);
    const Matrix expected = run_register_kernel(op, problem, problem.c, ascending(0, 4 * row->k), Collapse::kHoisted);
    EXPECT_TRUE(same_bits(gemm(op, problem.view(), {.schedule = {.collapse = Collapse::kHoisted}}).d, expected))
        << describe(op);
  }
}

TEST(Gemm, TheEpilogueScalesAddsAndNarrowsAsTheHostDoes) {
  for (const Operation& op : families()) {
    if (op.instruction->d->is_integer() || *op.a == kF64) continue;
    const GemmData problem = make_problem(op, 9, 18, 2 * op.instruction->k, Mix::kOrdinary, 7);
    const Matrix sums = run_register_kernel(op, problem, {}, ascending(0, 2 * op.instruction->k));
    const auto with = [&](bool fused, const Format& format, Rounding rounding) {
      return gemm(op, problem.view(), {.epilogue = {CEntry::kAfter, 0.3, -1.7, fused, &format, {rounding}}}).d;
    };
    const Matrix fused = with(true, kF32, Rounding::kNearestEven);
    const Matrix separate = with(false, kF32, Rounding::kNearestEven);
    const Matrix nearest = with(true, kBf16, Rounding::kNearestEven);
    const Matrix chopped = with(true, kBf16, Rounding::kTowardZero);
    for (Index at = 0; at < 9 * 18; ++at) {
      const auto sum = static_cast<float>(sums.value(at / 18, at % 18));
      const float scaled_c = -1.7F * static_cast<float>(problem.c.value(at / 18, at % 18));
      const auto bits = std::bit_cast<std::uint32_t>(std::fma(0.3F, sum, scaled_c));
      ASSERT_EQ(fused.at(at / 18, at % 18), bits) << describe(op);
      ASSERT_EQ(separate.value(at / 18, at % 18), 0.3F * sum + scaled_c) << describe(op);
      ASSERT_EQ(nearest.at(at / 18, at % 18), (bits + 0x7fff + (bits >> 16 & 1)) >> 16) << describe(op);
      ASSERT_EQ(chopped.at(at / 18, at % 18), bits >> 16) << describe(op);
    }
  }
}

TEST(Gemm, TheEpilogueInSimdEqualsItsScalarDefinition) {
  for (const Operation& op : families()) {
    const GemmData problem = make_problem(op, 35, 37, 4, Mix::kHard, 11);
    const Matrix narrow_c = convert(problem.c, kF16).matrix;
    const bool integer = op.instruction->d->is_integer();
    for (const Epilogue& epilogue : {Epilogue{.format = &kBf16},
                                     {.alpha = -3, .format = &kE4m3Fn, .rounding = {.overflow = Overflow::kSaturate}},
                                     {CEntry::kAfter, integer ? 3 : 0.3, -7, false, &kF16, {Rounding::kTowardZero}},
                                     {CEntry::kAfter, integer ? 5 : 1e30, 2}}) {
      GemmOperands operands = problem.view();
      if (epilogue.beta == 2 && !integer) operands.c = narrow_c;
      EXPECT_TRUE(same_bits(gemm(op, operands, {.epilogue = epilogue}).d,
                            gemm(op, operands, {.epilogue = epilogue, .path = Path::kScalar}).d))
          << describe(op) << ", alpha " << epilogue.alpha;
    }
  }
}

TEST(Gemm, AnIntegerEpilogueWrapsAndABetaOfZeroLeavesCUnread) {
  const Matrix hundred = Matrix::from_values(kI8, 1, 1, {{100}});
  const Matrix c = Matrix::from_values(kI32, 1, 1, {{2000000000}});
  const Operation i8 = find_operation("gfx942", "v_mfma_i32_16x16x32_i8");
  EXPECT_EQ(gemm(i8, {hundred, hundred, c}, {.epilogue = {CEntry::kAfter, -3, 2}}).d.at(0, 0), 4000000000U - 30000);

  const Matrix two = Matrix::from_values(kF32, 1, 1, {{2}});
  const Matrix nan = Matrix::from_values(kF32, 1, 1, {{std::nan("")}});
  const Operation f32 = find_operation("gfx942", "v_mfma_f32_16x16x4_f32");
  EXPECT_EQ(gemm(f32, {two, two, nan}, {.epilogue = {CEntry::kAfter, 1, 0}}).d.value(0, 0), 4);
}

TEST(Gemm, BitsDoNotDependOnThreadsOrOnWhichPartIsComputed) {
  const Operation op = find_operation("gfx1201", "v_wmma_f32_16x16x16_bf16");
  const GemmData problem = make_problem(op, 531, 1030, 40, Mix::kOrdinary, 8);
  for (const bool swap : {false, true}) {
    GemmOptions options{.schedule = {.swap_operands = swap}, .threads = 1};
    const Matrix whole = gemm(op, problem.view(), options).d;
    for (const int threads : {2, 3, 16}) {
      options.threads = threads;
      EXPECT_EQ(gemm(op, problem.view(), options).d, whole) << threads << " threads";
    }
    const std::vector<Cell> cells{{530, 1029}, {0, 512}, {513, 7}};
    const Matrix sampled = gemm_cells(op, problem.view(), cells, options).d;
    options.rows = {530, 0, 513};
    options.cols = {1029, 512, 7, 8};
    const Matrix part = gemm(op, problem.view(), options).d;
    const GemmData corner{Matrix(problem.a.view().block(530, 0, 1, 40)),
                          Matrix(problem.b.view().block(0, 1029, 40, 1))};
    EXPECT_EQ(whole.at(530, 1029),
              run_register_kernel(op, corner, problem.c.view().block(530, 1029, 1, 1), ascending(0, 48)).at(0, 0));
    for (Index i = 0; i < 3; ++i) {
      EXPECT_EQ(sampled.at(i, 0), whole.at(cells[i].row, cells[i].col));
      for (Index j = 0; j < 4; ++j) EXPECT_EQ(part.at(i, j), whole.at((*options.rows)[i], (*options.cols)[j]));
    }
  }
}

TEST(Gemm, TakesAnyStrides) {
  const Operation op = find_operation("gfx942", "v_mfma_f32_16x16x16_f16");
  const GemmData problem = make_problem(op, 20, 37, 50, Mix::kOrdinary, 9);
  const Matrix expected = gemm(op, problem.view()).d;
  const Matrix a_by_column(problem.a.view().transposed());
  const Matrix b_by_column(problem.b.view().transposed());
  EXPECT_EQ(gemm(op, {a_by_column.view().transposed(), b_by_column.view().transposed(), problem.c}).d, expected);

  const auto upside_down = [](const MatrixView& x) {
    return MatrixView{x.format, x.block(x.rows - 1, 0, 1, x.cols).data, x.rows, x.cols, -x.row_stride, 1};
  };
  EXPECT_TRUE(
      same_bits(gemm(op, {upside_down(problem.a), problem.b, upside_down(problem.c)}).d, upside_down(expected)));
}

TEST(Gemm, EmptyDimensionsGiveAnEmptyDOrC) {
  const Operation op = find_operation("gfx942", "v_mfma_f32_16x16x16_f16");
  const GemmData no_k = make_problem(op, 3, 2, 0, Mix::kOrdinary, 10);
  EXPECT_EQ(gemm(op, no_k.view()).d, no_k.c);
  EXPECT_EQ(gemm(op, make_problem(op, 0, 2, 5, Mix::kOrdinary, 10).view()).d, Matrix(kF32, 0, 2));
}

TEST(Gemm, ADenseSparseOperandEqualsItsValuesAndIndex) {
  const Operation op = find_operation("gfx1201", "v_swmmac_f32_16x16x32_f16");
  const GemmData problem = make_problem(op, 5, 6, 72, Mix::kOrdinary, 11);
  Matrix dense = expand_2_4(problem.a, problem.index);
  EXPECT_EQ(gemm(op, {dense, problem.b, problem.c}).d, gemm(op, problem.view()).d);
  for (const int k : {8, 9, 10}) dense.set(3, k, 0x3c00);
  EXPECT_THAT([&] { (void)gemm(op, {dense, problem.b}); }, ThrowsMessage<Error>(HasSubstr("row 3, group 2")));
}

TEST(Gemm, MissingScalesAreOne) {
  const GemmData problem =
      make_problem(find_operation("gfx950", "v_mfma_f32_16x16x128_f8f6f4"), 5, 6, 200, Mix::kOrdinary, 12);
  EXPECT_EQ(gemm(find_operation("gfx950", "v_mfma_scale_f32_16x16x128_f8f6f4"), problem.view()).d,
            gemm(find_operation("gfx950", "v_mfma_f32_16x16x128_f8f6f4"), problem.view()).d);
}

TEST(Gemm, ReportsProgressAndStopsWhenAsked) {
  const Operation op = find_operation("gfx942", "v_mfma_f32_16x16x16_f16");
  const GemmData problem = make_problem(op, 200, 200, 300, Mix::kOrdinary, 13);
  std::vector<double> fractions;
  const auto record = [&](double done) {
    fractions.push_back(done);
    return true;
  };
  (void)gemm(op, problem.view(), {.threads = 1, .progress = record});
  EXPECT_GT(fractions.size(), 10);
  EXPECT_TRUE(std::ranges::is_sorted(fractions));
  EXPECT_EQ(fractions.back(), 1);
  EXPECT_THROW((void)gemm(op, problem.view(), {.threads = 2, .progress = [](double) { return false; }}), Cancelled);
}

TEST(Gemm, NotesTheCompilersOrderOnlyWhereItDiffersAndNoneWasGiven) {
  const auto notes = [](const char* target, const char* instruction, const char* order) {
    const Operation op = find_operation(target, instruction);
    return gemm(op, make_problem(op, 1, 1, 1, Mix::kOrdinary, 1).view(), {.schedule = {.k_order = order}})
        .evidence.notes;
  };
  EXPECT_THAT(notes("gfx950", "v_mfma_f32_32x32x64_f8f6f4", ""), testing::ElementsAre(HasSubstr("k_order=32")));
  EXPECT_THAT(notes("gfx950", "v_mfma_f32_32x32x64_f8f6f4", "isa"), testing::IsEmpty());
  EXPECT_THAT(notes("gfx1201", "v_wmma_f32_16x16x16_f16", ""), testing::IsEmpty());
  EXPECT_THAT(notes("gfx1201", "v_wmma_f32_16x16x16_fp8_fp8", ""), testing::IsEmpty());
  EXPECT_THAT(notes("gfx942", "v_mfma_f32_16x16x16_f16", ""), testing::IsEmpty());
}

TEST(Gemm, NotesThatAModifierOfCActsOnEveryInstruction) {
  const Operation op = find_operation("gfx1100", "v_wmma_f32_16x16x16_f16", {.modifiers = "neg_lo:[0,0,1]"});
  const auto notes = [&](Index k) {
    return gemm(op, make_problem(op, 1, 1, k, Mix::kOrdinary, 1).view()).evidence.notes;
  };
  EXPECT_THAT(notes(16), testing::IsEmpty());
  EXPECT_THAT(notes(17), testing::ElementsAre(HasSubstr("running sum")));
}

TEST(Gemm, NotesARoundingOrOverflowRuleThatHasNothingToActOn) {
  const auto notes = [](const char* instruction, const Epilogue& epilogue) {
    const Operation op = find_operation("gfx1100", instruction);
    return gemm(op, make_problem(op, 1, 1, 1, Mix::kOrdinary, 1).view(), {.epilogue = epilogue}).evidence.notes;
  };
  const auto says_so = testing::ElementsAre(HasSubstr("have no effect"));
  const EncodeOptions chop{.rounding = Rounding::kTowardZero};
  EXPECT_THAT(notes("v_wmma_f32_16x16x16_f16", {.alpha = 3, .rounding = chop}), says_so);
  EXPECT_THAT(notes("v_wmma_f32_16x16x16_f16", {.format = &kF64, .rounding = chop}), says_so);
  EXPECT_THAT(notes("v_wmma_f16_16x16x16_f16", {.format = &kF16, .rounding = chop}), says_so);
  EXPECT_THAT(notes("v_wmma_i32_16x16x16_iu8", {.alpha = 3, .rounding = {.overflow = Overflow::kSaturate}}), says_so);
  EXPECT_THAT(notes("v_wmma_f32_16x16x16_f16", {.alpha = 3}), testing::IsEmpty());
  EXPECT_THAT(notes("v_wmma_f32_16x16x16_f16", {.format = &kBf16, .rounding = chop}), testing::IsEmpty());
  EXPECT_THAT(notes("v_wmma_f16_16x16x16_f16", {.alpha = 3, .rounding = chop}), testing::IsEmpty());
}

TEST(Gemm, SaysWhatItRefuses) {
  const Operation op = find_operation("gfx942", "v_mfma_f32_16x16x4_4b_f16");
  const GemmData x = make_problem(op, 3, 4, 5, Mix::kOrdinary, 14);
  const auto refused = [](const Operation& with, const GemmOperands& operands, const GemmOptions& options,
                          const char* message) {
    EXPECT_THAT([&] { (void)gemm(with, operands, options); }, ThrowsMessage<Error>(HasSubstr(message)));
  };
  refused(op, {x.a, x.a}, {}, "B is 3x5; it must be 5x5");
  refused(op, {x.a, x.b, x.a}, {}, "C is 3x5");
  refused(op, {x.a.view().as(kBf16), x.b}, {}, "A is bf16; it must be f16");
  refused(op, {.a = x.a, .b = x.b, .scale_a = x.a}, {}, "sums cannot be scaled");
  refused(op, {.a = x.a, .b = x.b, .index = x.a}, {}, "not a sparse instruction");
  refused(op, x.view(), {.rows = {{3}}}, "no row 3");
  refused(op, x.view(), {.schedule = {.split_k = 2, .split_tile = 6}}, "multiple of 4");
  refused(op, x.view(), {.schedule = {.split_k = 3, .reduction = "0,1,1"}}, "each of the parts");
  refused(op, x.view(), {.schedule = {.collapse = Collapse::kHoisted}}, "only VDMFMA");
  refused(op, x.view(), {.epilogue = {.beta = 2}}, "added afterwards");
  refused(make_operation(*op.instruction, parse_modifiers("cbsz:2")), x.view(), {}, "between lanes");
  Matrix wide(kE2m1, 1, 1);
  wide.set(0, 0, 0x10);
  refused(find_operation("gfx1250", "v_wmma_f32_32x16x128_f4"), {wide, wide}, {}, "too wide for e2m1");
}

}  // namespace
}  // namespace wavemma::test
