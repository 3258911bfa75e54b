// One instruction on a wave, against a plain product of doubles.

#include "wavemma/sim/wave.h"

#include <gmock/gmock.h>

#include <array>
#include <cmath>
#include <random>

#include "tests/sim/operations.h"
#include "tests/support/sample.h"
#include "wavemma/isa/formats/number.h"

namespace wavemma::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

/// An operand's values, and registers that hold them among random bits.
struct Packed {
  Matrix matrix;
  Registers registers;
};

template <class Draw>
Packed draw_operand(const Operation& op, Operand operand, std::mt19937& random, const Draw& draw) {
  if (!op.instruction->has(operand)) return {};
  const Layout layout = storage_layout_of(op, operand);
  Packed packed{Matrix(op.format(operand), layout.blocks() * layout.rows(), layout.cols()),
                Registers::zeros(layout.registers, layout.lanes)};
  for (std::uint32_t& word : packed.registers.words) word = random();
  for (const Element& element : layout.elements()) {
    const Code code = encode(op.format(operand), draw(op.format(operand), element));
    for (const Slot& slot : layout.slots_of(element)) {
      packed.matrix.set(element.block * layout.rows() + element.row, element.col, code);
      packed.registers.write(slot, layout.width, code);
    }
  }
  return packed;
}

/// B as the instruction sees it under `blgp`, by the table in the CDNA guides.
Matrix patterned_b(const Operation& op, const Packed& b) {
  if (op.instruction->rule_for(Role::kLanePattern) == nullptr) return b.matrix;
  Registers moved = b.registers;
  for (int lane = 0; lane < 64; ++lane) {
    const std::array from{lane,      lane % 32,      lane % 32 + 32, (lane + 16) % 64,
                          lane % 16, lane % 16 + 16, lane % 16 + 32, lane % 16 + 48};
    for (int reg = 0; reg < moved.count(); ++reg)
      moved.at(reg, lane) = b.registers.at(reg, from[op.modifiers[Modifier::kBlgp]]);
  }
  return unpack(op, Operand::kB, moved);
}

/// How many outputs differ from the plain product, on operands so small that no model rounds.
int wrong_outputs(const Operation& op, std::mt19937& random) {
  const Instruction& i = *op.instruction;
  // RDNA3 is exact only while all signs agree, and a 16-bit D only for small sums.
  const auto factor = [&](const Format& format, Element) -> double {
    if (format.is_integer()) return to_double(format, random() & format.code_mask());
    const std::array<double, 6> values{0, 1, 2, 3, 4, 6};
    return values[random() % (*i.d == kBf16  ? 3
                              : *i.d == kF16 ? 4
                                             : 6)] *
           (i.arithmetic != "rdna3" && random() % 2 == 0 ? -1 : 1);
  };
  const auto scale = [&](const Format& format, Element) {
    return std::ldexp(format.fraction_bits != 0 && random() % 2 == 0 ? 1.5 : 1, static_cast<int>(random() % 4) - 2);
  };
  const auto position = [&](const Format&, Element e) -> double {
    return e.col % 2 == 0 ? random() % 2 : 2 + random() % 2;
  };
  const Packed a = draw_operand(op, Operand::kA, random, factor);
  const Packed b = draw_operand(op, Operand::kB, random, factor);
  const Packed c =
      draw_operand(op, Operand::kC, random, [&](const Format&, Element) -> double { return 1 + random() % 100; });
  const Packed index = draw_operand(op, Operand::kIndex, random, position);
  const Packed scale_a = draw_operand(op, Operand::kScaleA, random, scale);
  const Packed scale_b = draw_operand(op, Operand::kScaleB, random, scale);
  const WaveOperands operands{a.registers,     b.registers,       c.registers,
                              index.registers, scale_a.registers, scale_b.registers};
  const Matrix d = unpack(op, Operand::kD, WaveExecutor(op).run(operands).d);

  const Matrix b_seen = patterned_b(op, b);
  const bool broadcasts = i.rule_for(Role::kBroadcastSize) != nullptr;
  const int group = broadcasts ? 1 << op.modifiers[Modifier::kCbsz] : 1;
  int wrong = 0;
  for (int row = 0; row < i.blocks * i.m; ++row) {
    const int block = row / i.m;
    const int a_row = (block - block % group + op.modifiers[Modifier::kAbid] % group) * i.m + row % i.m;
    for (int col = 0; col < i.n; ++col) {
      double sum = c.matrix.value(row, col);
      for (int p = 0; p < a.matrix.cols(); ++p) {
        const int k = i.sparse ? p / 2 * 4 + static_cast<int>(index.matrix.at(row, p)) : p;
        const double scales =
            i.scaled() ? scale_a.matrix.value(row, k / i.scale_block) * scale_b.matrix.value(k / i.scale_block, col)
                       : 1;
        sum += a.matrix.value(a_row, p) * b_seen.value(block * i.k + k, col) * scales;
      }
      wrong += d.value(row, col) == sum ? 0 : 1;
    }
  }
  return wrong;
}

bool pairs_the_wrong_k(const Instruction& i) {
  return i.is_virtual() && i.recipe->kind == Recipe::Kind::kVdmfma && i.recipe->count == 1;
}

TEST(Wave, EveryRowUnderEveryLayoutModifierGivesThePlainProduct) {
  using enum Role;
  std::mt19937 random(1);
  int tried = 0;
  for (const Instruction* row : sample_of(representative_rows())) {
    if (pairs_the_wrong_k(*row)) continue;
    // Modifiers that concern each other are combined in every way.
    for (const std::set<Role>& roles : std::vector<std::set<Role>>{{kBroadcastSize, kBroadcastBlock},
                                                                   {kLanePattern},
                                                                   {kIndexSet, kIndexSetOff},
                                                                   {kAccumulatorHalf},
                                                                   {kSigned},
                                                                   {kFormatA, kFormatB, kScaleFormatA, kScaleFormatB},
                                                                   {kScaleByteLow, kScaleByteHigh},
                                                                   {kScaleLanesA, kScaleLanesB}}) {
      for (const Operation& op : with_every_value_of(*row, roles)) {
        if (to_string(op.modifiers).empty() && !roles.contains(kBroadcastSize)) continue;
        ASSERT_EQ(wrong_outputs(op, random), 0) << describe(op);
        ++tried;
      }
    }
  }
  EXPECT_GT(tried, 4000 / kSampleStride);
}

TEST(Wave, SiblingChipsGiveThePlainProductToo) {
  std::mt19937 random(2);
  for (const Target& target : all_targets()) {
    if (target.representative) continue;
    for (const Instruction& row : instructions_of(target))
      EXPECT_EQ(wrong_outputs(make_operation(row), random), 0) << target.name << " " << row.mnemonic;
  }
}

TEST(Vdmfma, TheCdna4FormsAsIreeLowersThemPairPiecesOfKWronglyAndWarn) {
  constexpr std::array kPartner{0, 4, 2, 6, 8, 12, 10, 14, 1, 5, 3, 7, 9, 13, 11, 15};
  int forms = 0;
  for (const Instruction* row : representative_rows()) {
    if (!pairs_the_wrong_k(*row)) continue;
    ++forms;
    const Operation op = make_operation(*row);
    const int piece = row->k / 16;
    for (int number = 0; number < 16; ++number) {
      // A has a single 1, and column n of B marks piece n.
      Matrix a(*op.a, 8, row->k);
      Matrix b(*op.b, row->k, 16);
      a.set(5, number * piece, encode(*op.a, 1.0));
      for (int k = 0; k < row->k; ++k) b.set(k, k / piece, encode(*op.b, 1.0));
      const WaveResult result = execute(op, {.a = pack(op, Operand::kA, a), .b = pack(op, Operand::kB, b)});
      EXPECT_EQ(unpack(op, Operand::kD, result.d).value(5, kPartner[number]), 1)
          << row->mnemonic << ", piece " << number;
      EXPECT_THAT(result.evidence.notes, testing::Contains(HasSubstr("not a dense product")));
    }
  }
  EXPECT_EQ(forms, 7);
}

Registers filled(int count, int lanes, std::uint32_t word) {
  return {lanes, std::vector<std::uint32_t>(count * lanes, word)};
}

TEST(Wave, AHalfWordResultKeepsTheDestinationsOtherHalf) {
  const Operation op = find_operation("gfx1100", "v_wmma_f16_16x16x16_f16", {.modifiers = "op_sel:[0,0,1]"});
  const Registers ones = filled(8, 32, 0x3c003c00);
  const WaveOperands operands{
      .a = ones, .b = ones, .c = filled(8, 32, 0x4000aaaa), .d_before = filled(8, 32, 0xbbbbcccc)};
  EXPECT_EQ(execute(op, operands).d, filled(8, 32, 0x4c80cccc));  // 16 + 2
}

TEST(Wave, UnequalCopiesGiveEachOutputItsOwnGroupsAndLowerTheGrade) {
  const Operation op = find_operation("gfx1100", "v_wmma_f32_16x16x16_f16");
  WaveOperands operands{.a = filled(8, 32, 0x3c003c00), .b = filled(8, 32, 0x3c003c00)};
  EXPECT_EQ(execute(op, operands).evidence.arithmetic, Grade::kMeasured);
  for (int reg = 0; reg < 8; ++reg) std::fill_n(&operands.a.at(reg, 16), 16, 0x40004000);
  const WaveResult result = execute(op, operands);
  const Matrix d = unpack(op, Operand::kD, result.d);
  EXPECT_EQ(d.value(4, 3), 16);
  EXPECT_EQ(d.value(5, 3), 32);
  EXPECT_EQ(result.evidence.arithmetic, Grade::kAssumed);
}

TEST(Wave, HalfWavesMayOrderKInTheirOwnWayIfAAndBAgree) {
  std::mt19937 random(3);
  for (const char* name : {"v_wmma_f32_16x16x16_f16", "v_wmma_i32_16x16x16_iu8", "v_wmma_i32_16x16x16_iu4"}) {
    for (const int wave : {32, 64}) {
      const Operation op = find_operation("gfx1100", name, {.wave = wave});
      SCOPED_TRACE(describe(op));
      const auto small = [&](const Format&, Element) -> double { return random() % 8; };
      WaveOperands operands{.a = draw_operand(op, Operand::kA, random, small).registers,
                            .b = draw_operand(op, Operand::kB, random, small).registers};
      const Registers plain = execute(op, operands).d;
      const auto rotate_last_group = [&](Registers& registers) {
        for (int lane = wave - 16; lane < wave; ++lane) std::swap(registers.at(0, lane), registers.at(1, lane));
      };
      rotate_last_group(operands.a);
      EXPECT_EQ(execute(op, operands).copies, Copies::kDifferent);
      rotate_last_group(operands.b);
      const WaveResult result = execute(op, operands);
      EXPECT_EQ(result.copies, Copies::kReordered);
      EXPECT_EQ(result.d, plain);
      EXPECT_EQ(result.evidence.arithmetic, Grade::kPublished);
      EXPECT_THAT(result.evidence.notes, testing::IsEmpty());
      operands.a.at(0, wave - 1) ^= 1;
      EXPECT_EQ(execute(op, operands).copies, Copies::kDifferent);
    }
  }
}

/// The lane whose A an MFMA reads in place of lane `lane`'s.
int lane_read(const char* target, const char* name, const char* modifiers, int lane) {
  const Operation op = find_operation(target, name, {.modifiers = modifiers});
  const Element element = storage_layout_of(op, Operand::kA).elements_at({.lane = lane}).at(0);
  return layout_of(op, Operand::kA).position_of(element).lane;
}

TEST(Wave, ControlsThatTheGuideLeavesUndefinedDoWhatCapturesShow) {
  for (int lane = 0; lane < 64; ++lane) {
    SCOPED_TRACE(lane);
    EXPECT_EQ(lane_read("gfx942", "v_mfma_f32_16x16x16_f16", "cbsz:4 abid:15 blgp:7", lane), lane);
    EXPECT_EQ(lane_read("gfx942", "v_mfma_f32_32x32x4_2b_f16", "cbsz:2 abid:3", lane), lane % 16);
    EXPECT_EQ(lane_read("gfx942", "v_mfma_f32_16x16x4_4b_bf16", "cbsz:1 abid:3", lane), lane | 16);
    EXPECT_EQ(lane_read("gfx950", "v_mfma_i32_16x16x64_i8", "cbsz:7 abid:1 blgp:2", lane), lane);
    EXPECT_EQ(lane_read("gfx950", "v_mfma_f32_16x16x4_f32", "cbsz:2 abid:2", lane), 32 + lane % 16);
    EXPECT_EQ(lane_read("gfx950", "v_mfma_f32_32x32x2_f32", "cbsz:1 abid:1", lane), lane | 32);
  }
}

TEST(Wave, UnorderedIndicesKeepTheGradeWhereTheyWereCaptured) {
  const WaveOperands operands{.a = filled(2, 64, 0), .b = filled(4, 64, 0), .index = filled(1, 64, 0xff)};
  EXPECT_EQ(execute(find_operation("gfx942", "v_smfmac_f32_16x16x32_f16"), operands).evidence.arithmetic,
            Grade::kMeasured);
  EXPECT_EQ(execute(find_operation("gfx950", "v_smfmac_f32_16x16x32_f16"), operands).evidence.arithmetic,
            Grade::kAssumed);
}

TEST(Wave, UnorderedIndicesAreAppliedAsTheyAreAndLowerTheGrade) {
  const Operation op = find_operation("gfx1201", "v_swmmac_f32_16x16x32_f16");
  // B is 1, 2, 3, 4 in each group. Set 1 is unordered too, but is not read.
  WaveOperands operands{
      .a = filled(4, 32, 0x3c003c00), .b = filled(8, 32, 0x40003c00), .index = filled(1, 32, 0x00004444)};
  for (int reg = 1; reg < 8; reg += 2) std::fill_n(&operands.b.at(reg, 0), 32, 0x44004200);
  EXPECT_EQ(execute(op, operands).evidence.arithmetic, Grade::kMeasured);
  operands.index = filled(1, 32, 0xffff);
  const WaveResult result = execute(op, operands);
  EXPECT_EQ(result.d, filled(8, 32, 0x42800000));  // 16 * 4
  EXPECT_EQ(result.evidence.arithmetic, Grade::kAssumed);
}

TEST(Wave, RefusesMissingShortAndForeignOperands) {
  const Operation op = find_operation("gfx942", "v_mfma_f32_16x16x16_f16");
  const Registers right = filled(2, 64, 0);
  const auto refused = [&](const WaveOperands& operands, const char* message) {
    EXPECT_THAT([&] { (void)execute(op, operands); }, ThrowsMessage<Error>(HasSubstr(message)));
  };
  refused({.a = right}, "it is missing");
  refused({.a = filled(1, 64, 0), .b = right}, "takes 2 register(s) of 64 lanes");
  refused({.a = filled(4, 32, 0), .b = right}, "got 4 of 32");
  refused({.a = right, .b = right, .index = filled(1, 64, 0)}, "no operand index");
}

}  // namespace
}  // namespace wavemma::test
