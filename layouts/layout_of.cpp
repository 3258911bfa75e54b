// Turns a family's formula into a Layout.

#include <array>

#include "wavemma/layouts/layout.h"
#include "wavemma/layouts/rules.h"

namespace wavemma {
namespace {

/// In the order of LayoutFamily.
constexpr std::array<rules::Rule, 5> kRules{rules::mfma, rules::rdna3, rules::rdna4, rules::cdna5, rules::iree_virtual};

int q_count(const Instruction& i, Operand operand) {
  if (is_accumulator(operand)) return i.n;
  if (is_scale(operand)) return i.k / i.scale_block;
  return operand == Operand::kB ? i.k : i.products();
}

}  // namespace

Layout layout_of(const Operation& operation, Operand operand) {
  const Instruction& i = *operation.instruction;
  Layout layout{
      .lanes = i.wave, .registers = operation.register_count(operand), .width = operation.format(operand).width()};
  const rules::Rule rule = kRules[static_cast<std::size_t>(i.layout_family)];
  layout.offset = rule(operation, operand, {});
  const auto bases = [&](int rules::Place::* index, int count) {
    std::vector<Position> images;
    for (rules::Place place{}; (place.*index = 1 << images.size()) < count;) {
      images.push_back(rule(operation, operand, place) ^ layout.offset);
    }
    return images;
  };
  const bool x_is_n = operand == Operand::kB || operand == Operand::kScaleB;
  layout.block_bases = bases(&rules::Place::block, i.blocks);
  (x_is_n ? layout.col_bases : layout.row_bases) = bases(&rules::Place::x, x_is_n ? i.n : i.m);
  (x_is_n ? layout.row_bases : layout.col_bases) = bases(&rules::Place::q, q_count(i, operand));

  if (i.set().lanes_per_copy != 0 && !is_accumulator(operand)) {
    for (int lane = i.set().lanes_per_copy; lane < i.wave; lane *= 2) layout.copy_bases.push_back({.lane = lane});
  }
  // Under index_key:1 gfx1250's indices are read shifted right by half, with zeros entering.
  if (i.layout_family == LayoutFamily::kCdna5 && operand == Operand::kIndex)
    layout.required_item_bits = layout.offset.item;
  return layout;
}

Layout storage_layout_of(const Operation& operation, Operand operand) {
  Operation plain = operation;
  plain.placement.broadcast_size = plain.placement.broadcast_block = plain.placement.lane_pattern = 0;
  return layout_of(plain, operand);
}

}  // namespace wavemma
