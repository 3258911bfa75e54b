#include "wavemma/layouts/rules.h"

#include <algorithm>

#include "wavemma/isa/catalog/catalog.h"

namespace wavemma::rules {
namespace {

/// How many q the operand has, and the width of the data that they number. An index goes where its value goes.
int depth_of(const Operation& op, Operand operand) {
  return operand == Operand::kB ? op.instruction->k : op.instruction->products();
}
int data_width(const Operation& op, Operand operand) { return (operand == Operand::kB ? op.b : op.a)->width(); }

int scale_select(const Operation& op, Operand operand) {
  return operand == Operand::kScaleA ? op.placement.scale_a_select : op.placement.scale_b_select;
}

/// A register holds 16 indices, as consecutive sets of one index per value in the lane.
int first_index_item(const Operation& op, int values_per_lane) { return op.placement.index_set * values_per_lane % 16; }

/// The lane that `blgp` reads in place of `lane`.
int patterned_lane(int lane, int blgp) {
  if (blgp == 0) return lane;
  if (blgp <= 2) return lane % 32 + 32 * (blgp - 1);
  return blgp == 3 ? (lane + 16) % 64 : lane % 16 + 16 * (blgp - 4);
}

/// The lane that `cbsz` and `abid` read in place of `lane`. They count in groups of M lanes, which are the blocks if
/// there are several.
int broadcast_lane(int lane, int m, const Placement& placement) {
  const int sharing = m << placement.broadcast_size;
  if (sharing > 64) return lane % 16;
  return lane - lane % sharing + m * placement.broadcast_block + lane % m;
}

Position mfma_accumulator(const Instruction& i, int block, int m, int n) {
  if (*i.d == kF64) return i.m == 16 ? Position{n + 16 * (m % 4), m / 4} : Position{n + 4 * block + 16 * m, 0};
  if (i.m == 32) return {n + 32 * (m / 4 % 2), m % 4 + 4 * (m / 8) + 16 * block};
  if (i.m == 16) return {n + 16 * (m / 4), m % 4 + 4 * block};
  return {n + 4 * block, m};
}

}  // namespace

Position mfma(const Operation& op, Operand operand, Place place) {
  const Instruction& i = *op.instruction;
  const auto [block, x, q] = place;
  if (is_accumulator(operand)) return mfma_accumulator(i, block, x, q);
  if (is_scale(operand)) return {x + i.m * q, scale_select(op, operand)};

  const int groups = 64 / (i.m * i.blocks);
  const int per_lane = depth_of(op, operand) / groups;
  // An operand of eight registers has the lower half of K in its first four.
  const int run = per_lane * data_width(op, operand) == 256 ? per_lane / 2 : per_lane;
  const auto [group, item] = deal(q, run, groups);
  const int lane = x + i.m * (block + i.blocks * group);
  if (operand == Operand::kIndex) return {lane, first_index_item(op, per_lane) + item};
  return {operand == Operand::kB ? patterned_lane(lane, op.placement.lane_pattern)
                                 : broadcast_lane(lane, i.m, op.placement),
          item};
}

Position rdna3(const Operation& op, Operand operand, Place place) {
  if (!is_accumulator(operand)) return {place.x, place.q};
  const int groups = op.instruction->wave / 16;
  const int reg = place.x / groups;
  const bool half_word = op.instruction->d->width() == 16;
  return {place.q + 16 * (place.x % groups), half_word ? 2 * reg + op.placement.accumulator_half : reg};
}

Position rdna4(const Operation& op, Operand operand, Place place) {
  const bool accumulator = is_accumulator(operand);
  const int width = accumulator ? op.instruction->d->width() : data_width(op, operand);
  int per_lane = accumulator ? 8 : depth_of(op, operand) / 2;
  const int run = !accumulator && width == 16 ? per_lane / 2 : per_lane;
  const auto [half_wave, item] = deal(accumulator ? place.x : place.q, run, 2);
  Position position{(accumulator ? place.q : place.x) + 16 * half_wave, item};
  // Wave64 moves the upper half of each lane's items to lane + 32, unless they fit one register.
  if (op.instruction->wave == 64 && per_lane * width > 32) {
    per_lane /= 2;
    position = {position.lane + 32 * (item / per_lane), item % per_lane};
  }
  if (operand == Operand::kIndex) position.item += first_index_item(op, per_lane);
  return position;
}

Position cdna5(const Operation& op, Operand operand, Place place) {
  const Instruction& i = *op.instruction;
  const auto [block, x, q] = place;
  if (is_accumulator(operand)) return {q + 16 * (x / 8 % 2), x % 8 + 8 * (x / 16)};
  if (is_scale(operand)) return {x + 16 * scale_select(op, operand), q};

  const int width = data_width(op, operand);
  int run = std::min(8, i.k / 2);
  if (i.sparse && operand == Operand::kB) run = 16;
  if (i.a_type.ends_with("f4")) run = width == 8 ? 16 : 32;
  const auto [half_wave, item] = deal(q, run, 2);
  if (operand != Operand::kIndex) return {x % 16 + 16 * half_wave, item + 64 * (x / 16)};

  // Half h of a lane's values in half wave w is governed by half w of the indices in half wave h.
  const int half = i.products() / 4;
  return {x + 16 * (item / half), (item % half + half * half_wave) ^ (half * op.placement.index_set)};
}

Position iree_virtual(const Operation& op, Operand operand, Place place) {
  const Instruction& i = *op.instruction;
  const auto [block, x, q] = place;
  if (i.recipe->kind == Recipe::Kind::kVmfma) {
    if (is_accumulator(operand)) return mfma_accumulator(real_instruction_of(i), block, x, q);
    const auto [group, item] = deal(q, 4 * i.recipe->count, 64 / i.m);
    return {x + i.m * group, item};
  }
  if (is_accumulator(operand)) return {q + 16 * (x / 2), x % 2};
  const int per_group = i.k / 4;
  const int group = q / per_group;
  if (operand == Operand::kB) return {x + 16 * group, q % per_group};

  // Two neighbouring lanes share a row of A: the even one has the lower half of the group's k.
  const int lane = 2 * x + q % per_group / (per_group / 2);
  const int item = q % (per_group / 2);
  if (i.recipe->kind == Recipe::Kind::kVdmfma) return {lane + 16 * group, item};
  const int quarter = per_group / 4;
  return {lane + 16 * (group / 2 + 2 * (item / quarter)), item % quarter + quarter * (group % 2)};
}

}  // namespace wavemma::rules
