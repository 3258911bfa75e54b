// Facts that can be checked against AMD's ISA guides by hand, and laws that hold for every row.
#include "wavemma/layouts/layout.h"

#include <array>
#include <random>

#include "tests/support/refusal.h"
#include "tests/support/rows.h"
#include "wavemma/layouts/registers.h"
#include "wavemma/layouts/virtual.h"

namespace wavemma {

// NOLINTNEXTLINE(readability-identifier-naming): GoogleTest's name.
void PrintTo(const Slot& slot, std::ostream* out) {
  *out << "lane " << slot.lane << ", v" << slot.reg << ", bit " << slot.bit;
}

namespace {

using enum Operand;
using testing::ElementsAre;
using testing::IsEmpty;

Layout layout(std::string_view target, std::string_view name, Operand operand, const OperationOptions& options = {}) {
  return layout_of(find_operation(target, name, options), operand);
}

Slot slot(const Layout& of, int row, int col, int block = 0) { return of.slot_of({block, row, col}).value(); }

TEST(Mfma, EachQuarterWaveHoldsFourAdjacentK) {
  const Layout a = layout("gfx942", "v_mfma_f32_16x16x16_f16", kA);
  const Layout b = layout("gfx942", "v_mfma_f32_16x16x16_f16", kB);
  for (const auto& [block, m, k] : a.elements()) {
    const Slot expected{.lane = m + 16 * (k / 4), .reg = k / 2 % 2, .bit = 16 * (k % 2)};
    EXPECT_EQ(slot(a, m, k), expected);
    EXPECT_EQ(slot(b, k, m), expected);
  }
}

TEST(Mfma, RowsOfDAlternateBetweenHalfWavesInFours) {
  const Layout d = layout("gfx908", "v_mfma_f32_32x32x1f32", kD);
  EXPECT_EQ(slot(d, 3, 5), (Slot{5, 3, 0}));
  EXPECT_EQ(slot(d, 4, 5), (Slot{37, 0, 0}));
  EXPECT_EQ(slot(d, 8, 5), (Slot{5, 4, 0}));
  EXPECT_EQ(slot(d, 31, 31, 1), (Slot{63, 31, 0}));
}

TEST(Mfma, F64RowsGoToLanesFirst) {
  const Layout d = layout("gfx90a", "v_mfma_f64_16x16x4f64", kD);
  EXPECT_EQ(slot(d, 1, 2), (Slot{18, 0, 0}));
  EXPECT_EQ(slot(d, 4, 2), (Slot{2, 2, 0}));
}

TEST(Mfma, ABroadcastFeedsOneBlocksAToAll) {
  const Layout a = layout("gfx942", "v_mfma_f32_16x16x1_4b_f32", kA, {.modifiers = "cbsz:2 abid:3"});
  for (int block = 0; block < 4; ++block) EXPECT_EQ(slot(a, 5, 0, block).lane, 53);
  EXPECT_EQ(a.elements_at({.lane = 53}).size(), 4);
  EXPECT_THAT(a.elements_at({.lane = 5}), IsEmpty());
}

TEST(Mfma, BlgpChoosesTheLanesOfB) {
  // Where the data of lanes 0, 16, 32 and 48 comes from.
  constexpr std::array<std::array<int, 4>, 8> kSources{{{0, 16, 32, 48},
                                                        {0, 16, 0, 16},
                                                        {32, 48, 32, 48},
                                                        {16, 32, 48, 0},
                                                        {0, 0, 0, 0},
                                                        {16, 16, 16, 16},
                                                        {32, 32, 32, 32},
                                                        {48, 48, 48, 48}}};
  for (int blgp = 0; blgp < 8; ++blgp) {
    const Layout b = layout("gfx90a", "v_mfma_f32_16x16x4f32", kB, {.modifiers = "blgp:" + std::to_string(blgp)});
    for (int k = 0; k < 4; ++k) EXPECT_EQ(slot(b, k, 7).lane, kSources[blgp][k] + 7) << "blgp:" << blgp;
  }
}

TEST(Smfmac, AbidSelectsAByteOfIndices) {
  const Layout index = layout("gfx942", "v_smfmac_f32_16x16x32_f16", kIndex, {.modifiers = "abid:2"});
  EXPECT_EQ(slot(index, 1, 5), (Slot{17, 0, 18}));
}

TEST(Cdna4, EightBitOperandsHoldKInTwoRunsAndNarrowerOnesInOne) {
  constexpr std::string_view kName = "v_mfma_scale_f32_16x16x128_f8f6f4";
  EXPECT_EQ(slot(layout("gfx950", kName, kA), 0, 16), (Slot{16, 0, 0}));
  EXPECT_EQ(slot(layout("gfx950", kName, kA), 0, 64), (Slot{0, 4, 0}));
  EXPECT_EQ(slot(layout("gfx950", kName, kA, {.modifiers = "cbsz:4"}), 0, 16), (Slot{0, 2, 0}));
  EXPECT_EQ(slot(layout("gfx950", kName, kA, {.modifiers = "cbsz:2"}), 0, 37), (Slot{16, 0, 30}));
}

TEST(Cdna4, OpSelPicksTheScalesByte) {
  const OperationOptions options{.modifiers = "op_sel:[1,0,0] op_sel_hi:[1,1,0]"};
  EXPECT_EQ(slot(layout("gfx950", "v_mfma_scale_f32_32x32x64_f8f6f4", kScaleA, options), 3, 1), (Slot{35, 0, 24}));
  EXPECT_EQ(slot(layout("gfx950", "v_mfma_scale_f32_32x32x64_f8f6f4", kScaleB, options), 1, 3), (Slot{35, 0, 16}));
}

TEST(Rdna3, InputsAreRepeatedEverySixteenLanes) {
  const Layout a = layout("gfx1100", "v_wmma_f32_16x16x16_f16", kA, {.wave = 64});
  EXPECT_THAT(a.slots_of({.row = 2, .col = 7}),
              ElementsAre(Slot{2, 3, 16}, Slot{18, 3, 16}, Slot{34, 3, 16}, Slot{50, 3, 16}));
}

TEST(Rdna3, SixteenBitResultsFillHalfOfEachRegister) {
  EXPECT_EQ(slot(layout("gfx1100", "v_wmma_f16_16x16x16_f16", kD), 5, 1), (Slot{17, 2, 0}));
  EXPECT_EQ(slot(layout("gfx1100", "v_wmma_f16_16x16x16_f16", kD, {.modifiers = "op_sel:[0,0,1]"}), 5, 1),
            (Slot{17, 2, 16}));
}

TEST(Rdna4, EachHalfWaveOwnsEightAdjacentRows) {
  const Layout d = layout("gfx1201", "v_wmma_f32_16x16x16_f16", kD);
  for (const auto& [block, m, n] : d.elements()) EXPECT_EQ(slot(d, m, n), (Slot{n + 16 * (m / 8), m % 8, 0}));
  EXPECT_EQ(slot(layout("gfx1201", "v_wmma_f32_16x16x16_f16", kD, {.wave = 64}), 5, 1), (Slot{33, 1, 0}));
}

TEST(Rdna4, SixteenBitKAlternatesBetweenHalfWavesInFours) {
  const Layout a = layout("gfx1201", "v_wmma_f32_16x16x16_f16", kA);
  EXPECT_EQ(slot(a, 0, 4), (Slot{16, 0, 0}));
  EXPECT_EQ(slot(a, 0, 9), (Slot{0, 2, 16}));
}

TEST(Cdna5, ScalesComeFromEitherHalfWave) {
  constexpr std::string_view kName = "v_wmma_scale16_f32_16x16x128_f8f6f4";
  EXPECT_EQ(slot(layout("gfx1250", kName, kScaleA), 3, 5), (Slot{3, 1, 8}));
  EXPECT_EQ(slot(layout("gfx1250", kName, kScaleA, {.modifiers = "matrix_a_scale:1"}), 3, 5), (Slot{19, 1, 8}));
  EXPECT_EQ(slot(layout("gfx1250", "v_wmma_scale_f32_32x16x128_f4", kScaleA), 19, 2), (Slot{19, 0, 16}));
}

TEST(Vdmfma, TwoNeighbouringLanesShareARowOfA) {
  const Layout a = layout("gfx942", "VDMFMA_F32_8x16x64x2_F16", kA);
  EXPECT_EQ(slot(a, 3, 16), (Slot{22, 0, 0}));
  EXPECT_EQ(slot(a, 3, 24), (Slot{23, 0, 0}));
}

TEST(Vdmfma, OnlyTheCdna4FormsAsIreeLowersThemPairTheWrongK) {
  for (const Instruction* row : every_row()) {
    if (!row->is_virtual()) continue;
    int right = 0;
    for (const Chain& chain : chains_of(make_operation(*row))) {
      for (std::size_t p = 0; p < chain.a_k.size(); ++p) right += chain.a_k[p] == chain.b_k[p] ? 1 : 0;
    }
    const bool as_lowered = row->mnemonic.find("x1_") != std::string::npos && !row->mnemonic.ends_with("CORRECTED");
    EXPECT_EQ(right, as_lowered ? row->k / 4 : row->k) << label_of(*row);
    EXPECT_EQ(row->evidence.notes.empty(), !as_lowered) << label_of(*row);
  }
}

/// The row without modifiers, and with each other format of A and B.
std::vector<Operation> variants_of(const Instruction& row) {
  std::vector<Operation> variants{make_operation(row)};
  for (const Format* format : formats_of(row, kA)) {
    if (format != row.a) variants.push_back(with_formats(variants.front(), {.a = format, .b = format}));
  }
  return variants;
}

void for_every_layout(void (*check)(const Operation&, Operand)) {
  for (const Instruction* row : representative_rows()) {
    for (const Operation& op : variants_of(*row)) {
      for (const Operand operand : kAllOperands) {
        SCOPED_TRACE(label_of(*row) + " " + to_string(op.modifiers) + ", operand " + std::string(name_of(operand)));
        if (row->has(operand)) check(op, operand);
      }
    }
  }
}

TEST(EveryLayout, GivesEachElementAPlaceOfItsOwn) {
  for_every_layout([](const Operation& op, Operand operand) {
    const Layout of = layout_of(op, operand);
    const int items = 32 * of.registers / of.width;
    std::vector<bool> taken(of.lanes * items);
    for (const Element& element : of.elements()) {
      for (int copy = 0; copy < of.copies(); ++copy) {
        const auto [lane, item] = of.position_of(element, copy);
        ASSERT_TRUE(lane >= 0 && lane < of.lanes && item >= 0 && item < items) << lane << ", " << item;
        ASSERT_FALSE(taken[lane * items + item]) << lane << ", " << item;
        taken[lane * items + item] = true;
      }
    }
  });
}

TEST(EveryLayout, UnpacksWhatItPacked) {
  for_every_layout([](const Operation& op, Operand operand) {
    const Layout of = layout_of(op, operand);
    std::mt19937_64 random(1);
    Matrix matrix(op.format(operand), of.blocks() * of.rows(), of.cols());
    for (Index row = 0; row < matrix.rows(); ++row) {
      for (Index col = 0; col < matrix.cols(); ++col) matrix.set(row, col, random() & matrix.format().code_mask());
    }
    EXPECT_TRUE(unpack(op, operand, pack(op, operand, matrix)) == matrix);
  });
}

TEST(Pack, ASixBitCodeMayStraddleTwoRegisters) {
  const Operation op = find_operation("gfx950", "v_mfma_f32_16x16x128_f8f6f4", {.modifiers = "cbsz:2"});
  Matrix a(kE2m3, 16, 128);
  a.set(1, 5, 0b101101);
  Registers expected = Registers::zeros(6, 64);
  expected.at(0, 1) = 0b01U << 30;
  expected.at(1, 1) = 0b1011;
  EXPECT_EQ(pack(op, kA, a).words, expected.words);
}

TEST(Pack, FillsEveryCopy) {
  Matrix b(kF16, 16, 16);
  b.set(3, 2, 0x3c00);
  const Registers registers = pack(find_operation("gfx1100", "v_wmma_f32_16x16x16_f16"), kB, b);
  EXPECT_EQ(registers.at(1, 2), 0x3c000000);
  EXPECT_EQ(registers.at(1, 18), 0x3c000000);
}

TEST(Pack, RefusesWhatDoesNotFit) {
  const Operation op = find_operation("gfx1201", "v_wmma_i32_16x16x16_iu4");
  Matrix wide(kU4, 16, 16);
  wide.set(2, 3, 16);
  EXPECT_REFUSED(pack(op, kA, wide), "[2][3] has more than 4 bits");
  EXPECT_REFUSED(pack(op, kA, Matrix(kU4, 16, 8)), "it must be 16x16");
  EXPECT_REFUSED(pack(op, kA, Matrix(kF16, 16, 16)), "it must be u4");
  EXPECT_REFUSED(pack(op, kIndex, wide), "not a sparse instruction");
  EXPECT_REFUSED(unpack(op, kD, Registers::zeros(4, 64)), "8 register(s) of 32 lanes");
  EXPECT_REFUSED(layout_of(op, kA).slot_of({.row = 16}), "outside");
}

}  // namespace
}  // namespace wavemma
