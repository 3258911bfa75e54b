#include "wavemma/sim/gemm/schedule.h"

#include <fmt/core.h>

#include <algorithm>

#include "wavemma/isa/error.h"
#include "wavemma/isa/text.h"
#include "wavemma/layouts/k_order.h"
#include "wavemma/sim/gemm/index_list.h"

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

std::vector<Index> unchecked_permutation(const Operation& op, std::string_view k_order) {
  const std::string name = to_lower(trim(k_order));
  if (name.empty() || name == "isa") return indices_below(op.instruction->k);
  if (name == "iree") return k_order_of_runs(op, run_length_of(op, Framework::kIree));
  if (name == "flydsl") return k_order_of_runs(op, run_length_of(op, Framework::kFlyDsl));
  if (const auto run = parse_integer(name)) return k_order_of_runs(op, *run);
  if (name.find_first_of("0123456789") != 0 && !name.starts_with('[')) {
    throw Error(
        fmt::format("unknown k order '{}'; give isa, iree, flydsl, a run length, or a permutation such as "
                    "0-3,8-11,4-7,12-15",
                    k_order));
  }
  return listed_permutation(*op.instruction, name);
}

}  // namespace

std::vector<Index> k_permutation(const Operation& operation, std::string_view k_order) {
  const Instruction& i = *operation.instruction;
  std::vector<Index> order = unchecked_permutation(operation, k_order);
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
  return order;
}

}  // namespace wavemma
