#include "wavemma/sim/gemm/plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "wavemma/isa/formats/number.h"
#include "wavemma/layouts/k_order.h"
#include "wavemma/layouts/virtual.h"
#include "wavemma/sim/gemm/checks.h"
#include "wavemma/sim/gemm/epilogue.h"
#include "wavemma/sim/gemm/index_list.h"
#include "wavemma/support/error.h"
#include "wavemma/support/option.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

GemmOperands transposed_product(const GemmOperands& x) {
  return {.a = x.b.transposed(),
          .b = x.a.transposed(),
          .c = x.c.transposed(),
          .index = x.index.transposed(),
          .scale_a = x.scale_b.transposed(),
          .scale_b = x.scale_a.transposed()};
}

/// For each part, the matrices' k in the order in which its instructions take them.
std::vector<std::vector<Index>> split_k(const std::vector<Index>& permutation, Index k, const Schedule& schedule) {
  const Index period = std::ssize(permutation);
  if (schedule.split_tile < 0 || schedule.split_tile % period != 0) {
    throw Error(
        fmt::format("the split tile must be a multiple of {}, the k of whole instructions in this order, not {}",
                    period, schedule.split_tile));
  }
  const Index periods = (k + period - 1) / period;
  const Index turn =
      schedule.split_tile != 0 ? schedule.split_tile / period : (periods + schedule.split_k - 1) / schedule.split_k;
  std::vector<std::vector<Index>> parts(schedule.split_k);
  for (Index number = 0; number < periods; ++number) {
    for (const Index offset : permutation) parts[number / turn % schedule.split_k].push_back(number * period + offset);
  }
  return parts;
}

Pass real_pass(const Instruction& i, const std::vector<Index>& order) {
  Pass pass{.b_k = order};
  for (Index at = 0; at < std::ssize(order); ++at) {
    if (!i.sparse) pass.a_k.push_back(order[at]);
    if (i.sparse && at % 2 == 0) pass.a_k.push_back(order[at] / 2);
    if (i.scaled() && at % i.scale_block == 0) pass.scale_blocks.push_back(order[at] / i.scale_block);
  }
  return pass;
}

/// A sparse instruction with fixed indices is a dense chain over the k that they select.
Pass virtual_pass(const Instruction& i, const Chain& chain, const std::vector<Index>& order) {
  Pass pass;
  for (Index tile = 0; tile < std::ssize(order); tile += i.k) {
    for (const Index k : chain.a_k) pass.a_k.push_back(order[tile + k]);
    for (const Index k : chain.b_k) pass.b_k.push_back(order[tile + k]);
  }
  return pass;
}

std::vector<Index> reduction_order(const Schedule& schedule) {
  const std::string name = to_lower(trim(schedule.reduction));
  if (name == "tree") return {};
  std::vector<Index> ascending = indices_below(schedule.split_k);
  if (name == "ascending") return ascending;
  if (name == "descending") return {ascending.rbegin(), ascending.rend()};
  if (name.find_first_of("0123456789") != std::string::npos) {
    std::vector<Index> order = parse_index_list(name, schedule.split_k, "the reduction order");
    if (std::ranges::is_permutation(order, ascending)) return order;
  }
  throw Error(
      fmt::format("bad reduction order '{}'; give ascending, descending, tree, or each of the parts 0 to {} once",
                  schedule.reduction, schedule.split_k - 1));
}

/// Where kernels differ among themselves, so that no order is the right default for all.
void note_other_k_order(const Datapath& datapath, Evidence& evidence) {
  const Operation& op = datapath.operation;
  const Instruction& i = *op.instruction;
  if (i.compilers_renumber_k || i.d->is_integer() || i.sparse || i.scaled() || op.a->width() != op.b->width() ||
      datapath.step_length() == datapath.products())
    return;
  const int run = run_length_of(op, Framework::kIree);
  if (std::ranges::is_sorted(k_order_of_runs(op, run))) return;
  evidence.add_note(
      fmt::format("k is in the ISA's order; some compilers give each lane {} consecutive k here, which changes low "
                  "bits: use {} to match them, or {} to keep this order",
                  run, mention("k_order", run), mention("k_order", "isa")));
}

void note_empty_parts(const std::vector<std::vector<Index>>& parts, Index k, Evidence& evidence) {
  const auto filled = std::ranges::count_if(parts, [](const std::vector<Index>& part) { return !part.empty(); });
  if (filled == std::ssize(parts)) return;
  evidence.add_note(
      fmt::format("K = {} has tiles for only {} of the {} split-K parts; the rest are empty", k, filled, parts.size()));
}

void refuse_lost_factors(const Datapath& datapath, const Epilogue& epilogue) {
  if (*datapath.d == kF64) return;
  for (const double factor : {epilogue.alpha, epilogue.beta}) {
    const double used = to_double(kF32, encode(kF32, factor));
    if (used != factor && (used == 0 || std::isinf(used)))
      throw Error(fmt::format("alpha and beta are f32 numbers, so {} would become {}", factor, used));
  }
}

/// The rounding and the overflow rule act only where the sums are converted to a format that may not hold them.
void note_idle_rounding(const Datapath& datapath, const GemmOptions& options, Evidence& evidence) {
  const Epilogue& epilogue = options.epilogue;
  if (epilogue.rounding.rounding == Rounding::kNearestEven && epilogue.rounding.overflow == Overflow::kInfinity) return;
  const Format& format = result_format(datapath, epilogue);
  const bool widened = epilogue.alpha != 1 || epilogue.c_entry == CEntry::kAfter || options.schedule.split_k > 1;
  if (format != working_format(*datapath.d) && format != kF64 && (widened || format != *datapath.d)) return;
  evidence.add_note(
      fmt::format("the rounding and the overflow rule have no effect: they act on the conversion to D's format, and {} "
                  "needs no rounding of the sums",
                  format.name));
}

}  // namespace

Plan::Plan(const Datapath& datapath, const GemmOperands& given, const GemmOptions& options)
    : evidence(datapath.operation.evidence),
      collapse_(options.schedule.collapse),
      part_format_(options.schedule.part_format),
      reduction_format_(options.schedule.reduction_format),
      first_(given) {
  const Operation& op = datapath.operation;
  const Instruction& i = *op.instruction;
  const Schedule& schedule = options.schedule;
  check_gemm(op, given, options);
  reduction_ = reduction_order(schedule);
  if (schedule.k_order.empty()) note_other_k_order(datapath, evidence);

  const std::vector<Chain> chains = i.is_virtual() ? chains_of(op) : std::vector<Chain>();
  tile_products = chains.empty() ? i.products() : std::ssize(chains.front().a_k);
  // Operands of an empty D take no memory, however long their K is.
  const Index k = given.a.rows == 0 || given.b.cols == 0 ? 0 : schedule.swap_operands ? given.a.cols : given.b.rows;
  for (const std::vector<Index>& permutation : k_permutations(op, schedule.k_order)) {
    period_ = std::ssize(permutation);
    const std::vector<std::vector<Index>> orders = split_k(permutation, k, schedule);
    if (k > 0) note_empty_parts(orders, k, evidence);
    std::vector<Part>& parts = parts_by_row_class.emplace_back();
    for (const std::vector<Index>& order : orders) {
      Part& part = parts.emplace_back();
      if (!i.is_virtual()) part.push_back(real_pass(i, order));
      for (const Chain& chain : chains) part.push_back(virtual_pass(i, chain, order));
    }
  }
  take(i, given, schedule);
  if (row_classes() > 1) evidence.limit_to_published();
  refuse_lost_factors(datapath, options.epilogue);
  if (!float_scales) note_idle_rounding(datapath, options, evidence);

  const std::vector<Part>& parts = parts_by_row_class.front();
  if (op.signs.changes_c() && (parts.size() > 1 || std::ssize(parts.front().front().b_k) > i.k)) {
    evidence.add_note(
        "the modifiers of C act on the running sum in every instruction of the chain; for A x B - C, use " +
        mention("beta", -1));
  }
}

void Plan::use(const Datapath& datapath, const GemmOperands& given, const GemmOptions& options) {
  bool has_spare_bits = false;
  for (const auto operand : {&GemmOperands::a, &GemmOperands::b, &GemmOperands::c, &GemmOperands::index,
                             &GemmOperands::scale_a, &GemmOperands::scale_b}) {
    const MatrixView& x = given.*operand;
    const MatrixView& first = first_.*operand;
    if (x.format != first.format || x.rows != first.rows || x.cols != first.cols || x.pairs != first.pairs)
      throw Error("the products of a batch must have operands of the same shapes and formats");
    has_spare_bits = has_spare_bits || (x.present() && x.format->width() < 8);
  }
  if (has_spare_bits) check_gemm_operands(datapath.operation, given, options);
  take(*datapath.operation.instruction, given, options.schedule);
}

void Plan::take(const Instruction& i, const GemmOperands& given, const Schedule& schedule) {
  operands = schedule.swap_operands ? transposed_product(given) : given;
  if (has_float_scales(i, given)) {
    float_scales = plan_float_scales(i, given, schedule, period_, evidence);
    operands.scale_a = operands.scale_b = {};
  }
  if (operands.index.present()) {
    if (!positions_ascend(operands.index)) {
      has_ascending_positions = false;
      grade_unordered_index(i, evidence);
    }
  } else if (i.sparse) {
    try {
      compressed_ = compress_2_4(operands.a);
    } catch (const Error& error) {
      throw Error(fmt::format("{} is not sparse: {}", schedule.swap_operands ? "B, transposed," : "A", error.what()));
    }
    operands.a = compressed_.values;
    operands.index = compressed_.index;
  }
}

Index Plan::promotion_start(const Pass& pass, Index tile) const {
  const Index k_per_product = std::ssize(pass.b_k) / std::ssize(pass.a_k);
  const Index k = pass.b_k[tile * tile_products * k_per_product];
  // Padding is promoted with the last k.
  return std::min(k, operands.b.rows - 1) / float_scales->promote_k * float_scales->promote_k;
}

}  // namespace wavemma
