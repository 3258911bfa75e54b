#include "wavemma/layouts/k_order.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <set>

#include "wavemma/layouts/layout.h"
#include "wavemma/support/error.h"

namespace wavemma {
namespace {

constexpr int kLongestRun = 1024;

/// For each k of row 0 of A or column 0 of B, the number of its lane group (as `lane`) and its item.
std::vector<Position> positions_by_k(const Operation& op, Operand operand) {
  const Layout layout = storage_layout_of(op, operand);
  std::vector<Position> positions(op.instruction->k);
  std::set<int> lanes;
  for (int k = 0; k < op.instruction->k; ++k) {
    positions[k] = layout.position_of(operand == Operand::kA ? Element{.col = k} : Element{.row = k});
    lanes.insert(positions[k].lane);
  }
  for (Position& position : positions)
    position.lane = static_cast<int>(std::distance(lanes.begin(), lanes.find(position.lane)));
  return positions;
}

int items_per_lane(const std::vector<Position>& positions) {
  return std::ranges::max(positions, {}, &Position::item).item + 1;
}

std::vector<Index> order_in(const Operation& op, Operand operand, int run) {
  const std::vector<Position> positions = positions_by_k(op, operand);
  const int items = items_per_lane(positions);
  const int groups = op.instruction->k / items;
  std::vector<Index> order;
  for (int first_item = 0; first_item < run; first_item += items) {
    for (const auto [group, item] : positions) {
      const int t = first_item + item;
      order.push_back(run * group + t % run + run * groups * (t / run));
    }
  }
  return order;
}

}  // namespace

int run_length_of(const Operation& operation, Framework framework) {
  const Instruction& i = *operation.instruction;
  if (i.is_virtual() && i.recipe->kind == Recipe::Kind::kVmfma) return 4 * i.recipe->count;
  const int items = items_per_lane(positions_by_k(operation, Operand::kB));
  constexpr int kWidestLoad = 128;  // In bits.
  if (framework == Framework::kRocwmma)
    return std::min<int>(items, std::bit_floor<unsigned>(kWidestLoad / operation.b->width()));
  return framework == Framework::kFlyDsl && i.layout_family == LayoutFamily::kCdna5 ? std::min(items, 8) : items;
}

std::vector<Index> k_order_of_runs(const Operation& operation, Index run) {
  if (run < 1 || run > kLongestRun || !std::has_single_bit(static_cast<unsigned>(run))) {
    throw Error(fmt::format("a run length must be a power of two from 1 to {}, not {}", kLongestRun, run));
  }
  const auto run_length = static_cast<int>(run);
  const Instruction& i = *operation.instruction;
  std::vector<Index> order = order_in(operation, Operand::kB, run_length);
  if (!i.sparse && !i.is_virtual() && order != order_in(operation, Operand::kA, run_length)) {
    throw Error(
        fmt::format("with runs of {} in both operands, {} data in A would be multiplied by the wrong k of {} data in "
                    "B, since {} lays "
                    "them out differently; use isa or a permutation",
                    run_length, operation.a->name, operation.b->name, i.mnemonic));
  }
  return order;
}

std::vector<Index> k_order_of_half_wave(const Operation& operation, HalfWaveMerge merge, int half) {
  const int own = operation.instruction->k / 2;
  const int run = merge == HalfWaveMerge::kAppend ? own : 32 / operation.a->width();
  std::vector<Index> order;
  for (int first = 0; first < own; first += run) {
    for (const int source : {half, 1 - half}) {
      for (int k = first; k < first + run; ++k) order.push_back(source * own + k);
    }
  }
  return order;
}

}  // namespace wavemma
