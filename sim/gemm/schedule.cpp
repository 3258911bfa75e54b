#include "wavemma/sim/gemm/schedule.h"

#include <fmt/core.h>

#include <algorithm>

#include "wavemma/layouts/k_order.h"
#include "wavemma/sim/gemm/index_list.h"
#include "wavemma/support/error.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

constexpr Index kLongestPermutation = 1 << 20;

std::vector<Index> listed_permutation(const Instruction& instruction, std::string_view text) {
  std::vector<Index> order = parse_index_list(text, kLongestPermutation, "the k order");
  const Index size = std::ssize(order);
  if (size % instruction.k != 0) {
    throw Error(fmt::format("the k order lists {} values; {} needs a multiple of {}", size, instruction.mnemonic,
                            instruction.k));
  }
  std::vector<bool> listed(kLongestPermutation);
  for (const Index k : order) listed[k] = true;
  const Index missing = std::ranges::find(listed, false) - listed.begin();
  if (missing < size)
    throw Error(fmt::format("the k order lacks {}; it must list each of 0 to {} once", missing, size - 1));
  return order;
}

using Orders = std::vector<std::vector<Index>>;

Orders rocwmma_orders(const Operation& op, HalfWaveMerge merge) {
  if (op.instruction->set().lanes_per_copy == 0) return {k_order_of_runs(op, run_length_of(op, Framework::kRocwmma))};
  return {k_order_of_half_wave(op, merge, 0), k_order_of_half_wave(op, merge, 1)};
}

Orders listed_orders(const Instruction& i, std::string_view text) {
  Orders orders;
  for (const std::string_view list : split(text, '/')) orders.push_back(listed_permutation(i, trim(list)));
  if (orders.size() == 1) return orders;
  if (i.set().lanes_per_copy == 0)
    throw Error(fmt::format("{} on {} takes one k order; only on RDNA3 can each half wave have its own", i.mnemonic,
                            i.target->name));
  if (orders.size() > 2 || orders[0].size() != orders[1].size())
    throw Error("the k orders of the half waves are two lists of one length, as in 0-15/8-15,0-7");
  if (orders[0] == orders[1]) orders.pop_back();
  return orders;
}

Orders unchecked_orders(const Operation& op, std::string_view k_order) {
  const std::string name = trim(k_order).empty() ? default_k_order(op) : to_lower(trim(k_order));
  if (name == "isa") return {indices_below(op.instruction->k)};
  if (name == "iree") return {k_order_of_runs(op, run_length_of(op, Framework::kIree))};
  if (name == "flydsl") return {k_order_of_runs(op, run_length_of(op, Framework::kFlyDsl))};
  if (name == "rocwmma") return rocwmma_orders(op, HalfWaveMerge::kAppend);
  if (name == "rocwmma-2024") return rocwmma_orders(op, HalfWaveMerge::kInterleave);
  if (const auto run = parse_integer(name)) return {k_order_of_runs(op, *run)};
  if (name.find_first_of("0123456789") != 0 && !name.starts_with('[')) {
    throw Error(
        fmt::format("unknown k order '{}'; give isa, iree, flydsl, rocwmma, a run length, or a permutation such as "
                    "0-3,8-11,4-7,12-15",
                    k_order));
  }
  return listed_orders(*op.instruction, name);
}

void check_order(const Instruction& i, const std::vector<Index>& order, std::string_view k_order) {
  for (Index at = 0; at < std::ssize(order); ++at) {
    if (i.sparse && order[at] != order[at - at % 4] / 4 * 4 + at % 4) {
      throw Error(
          fmt::format("k order '{}' splits a group of four k, which {} needs whole and in order", k_order, i.mnemonic));
    }
    const Index first = i.scaled() ? order[at - at % i.scale_block] : order[at];
    if (i.scaled() && order[at] / i.scale_block != first / i.scale_block) {
      throw Error(
          fmt::format("k order '{}' puts k = {} and k = {} under one scale of {}; an order must keep each block of {} "
                      "together, as isa does. Without scales, name the unscaled instruction",
                      k_order, first, order[at], i.mnemonic, i.scale_block));
    }
  }
}

}  // namespace

ScaleBlock parse_scale_block(std::string_view text) {
  const std::string name = to_lower(trim(text));
  if (name == "tensor") return {kWholeSide, kWholeSide, kWholeSide};
  if (name == "rowwise") return {1, 1, kWholeSide};
  std::vector<Index> sides;
  for (const std::string_view side : split(name, 'x'))
    sides.push_back(std::min<Index>(parse_integer(side).value_or(0), kWholeSide));
  if (sides.size() != 3 || std::ranges::min(sides) < 1)
    throw Error(fmt::format("bad scale block '{}'; give tensor, rowwise, or MxNxK as in 1x128x128", text));
  return {sides[0], sides[1], sides[2]};
}

std::string to_string(const ScaleBlock& block) {
  for (const char* name : {"tensor", "rowwise"}) {
    if (block == parse_scale_block(name)) return name;
  }
  return fmt::format("{}x{}x{}", block.m, block.n, block.k);
}

std::string default_k_order(const Operation& operation) {
  if (!operation.instruction->compilers_renumber_k) return "isa";
  const int run = run_length_of(operation, Framework::kIree);
  return std::ranges::is_sorted(k_order_of_runs(operation, run)) ? "isa" : std::to_string(run);
}

std::string k_order_of(const Operation& operation, const Schedule& schedule) {
  return schedule.k_order.empty() ? default_k_order(operation) : schedule.k_order;
}

std::vector<std::vector<Index>> k_permutations(const Operation& operation, std::string_view k_order) {
  Orders orders = unchecked_orders(operation, k_order);
  for (const std::vector<Index>& order : orders) check_order(*operation.instruction, order, k_order);
  return orders;
}

std::vector<Index> k_permutation(const Operation& operation, std::string_view k_order) {
  return std::move(k_permutations(operation, k_order).front());
}

}  // namespace wavemma
