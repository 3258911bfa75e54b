// The same additions in another order.

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>
#include <variant>

#include "wavemma/sim/gemm/index_list.h"
#include "wavemma/support/bits.h"
#include "wavemma/support/error.h"
#include "wavemma/validation/diagnose/index_maps.h"
#include "wavemma/validation/diagnose/summations/changes.h"

namespace wavemma::diagnosis {
namespace {

constexpr const char* kUseOptions = "Make the reference with the same options, and compare with ==.";

// The usual range of BLOCK_K.
constexpr Index kShortestBlock = 16;
constexpr Index kLongestBlock = 512;

Change schedule_change(const std::string& text, std::function<void(Schedule&)> apply) {
  return {PossibleCause{CauseKind::kKOrder, text, kUseOptions},
          [apply = std::move(apply)](Summation& s) { apply(s.schedule); }};
}

Change order_change(const std::string& text, const std::string& k_order) {
  return schedule_change(text, [k_order](Schedule& schedule) { schedule.k_order = k_order; });
}

Change listed_order(const std::function<Index(Index)>& source, Index period) {
  std::vector<Index> order(period);
  for (Index at = 0; at < period; ++at) order[at] = source(at);
  return order_change(fmt::format("The kernel feeds k in the order {}.", map_text(source, period)),
                      index_list_text(order));
}

// How many of a step's lowest places an algorithm treats alike, so that their order cannot matter. There is one
// overload for each, so that a new algorithm does not compile until it is described here.

int symmetric_products(const ExactStep& /*step*/, int length) { return length; }
int symmetric_products(const IntegerStep& /*step*/, int length) { return length; }
int symmetric_products(const FlushedTreeStep& /*step*/, int /*length*/) { return 2; }
int symmetric_products(const OnesComplementStep& /*step*/, int length) { return length; }
int symmetric_products(const AlignedStep& step, int length) { return step.interleaved ? 1 : length / step.groups; }
int symmetric_products(const FlooredStep& step, int length) { return length / step.groups; }

std::string split_text(int parts, Index turn, const std::string& reduction) {
  if (parts == 1) return "K is not split.";
  const bool is_list = reduction.find(',') != std::string::npos;
  return fmt::format("K is split into {} parts{}, added in {}.", parts,
                     turn == 0 ? "" : fmt::format(", round-robin in chunks of {}", turn),
                     is_list ? "the order " + reduction : reduction + " order");
}

std::string scaling_text(const Scaling& scaling) {
  constexpr std::array kProducts{"(sum * scale_a) * scale_b", "(sum * scale_b) * scale_a", "sum * (scale_a * scale_b)"};
  return fmt::format("The sums are scaled{} as {}{}.",
                     scaling.promote_k == 0 ? "" : fmt::format(" every {} k", scaling.promote_k),
                     kProducts[static_cast<std::size_t>(scaling.rule.order)],
                     scaling.rule.fused ? "" : ", and rounded before they are added");
}

/// For each usual BLOCK_K: parts that get one block each in turn, and parts that are each one run of whole blocks.
std::set<Index> turns_of(Index k, Index tile, int parts) {
  constexpr int kMostOddParts = 8;  // Autotuners try more parts only in powers of two.
  std::set<Index> turns;
  if (parts > kMostOddParts && (parts & (parts - 1)) != 0) return turns;
  const auto run_of = [&](Index block) { return (k + block * parts - 1) / (block * parts) * block; };
  for (Index block = std::min(tile, kShortestBlock); block <= kLongestBlock; block *= 2) {
    if (block * parts < k) turns.insert(block);
    if (run_of(block) < k && run_of(block) != run_of(tile)) turns.insert(run_of(block));
  }
  return turns;
}

}  // namespace

std::optional<OrderKey> order_key(const Operation& operation, std::string_view k_order) try {
  constexpr Index kLongestUsualPeriod = 1024;
  OrderKey key = k_permutations(operation, k_order);
  for (std::vector<Index>& order : key) {
    const Index period = std::ssize(order);
    for (Index at = period; at < kLongestUsualPeriod; ++at) order.push_back(order[at - period] + period);
  }
  return key;
} catch (const Error&) {
  return std::nullopt;
}

Changes usual_orders(const Operation& operation, const Schedule& given) {
  std::set<std::optional<OrderKey>> seen{std::nullopt, order_key(operation, given.k_order)};
  Changes changes;
  const auto add = [&](const std::string& order, const std::string& text) {
    if (seen.insert(order_key(operation, order)).second) changes.push_back(order_change(text, order));
  };
  add("isa", "The kernel feeds k in the ISA's order.");
  for (const int run : {8, 16, 4, 32, 2, 64, 1, 128})
    add(std::to_string(run), fmt::format("The kernel gives each lane runs of {} consecutive k.", run));
  add("rocwmma", "The kernel feeds k as rocWMMA does.");
  add("rocwmma-2024", "The kernel feeds k as rocWMMA did in 2024.");
  return changes;
}

Changes swaps(const Summation& summation) {
  const Operation& operation = summation.datapath.operation;
  const std::optional<OrderKey> key = order_key(operation, summation.schedule.k_order);
  if (summation.schedule.swap_operands || !key || key->size() == 1 || *operation.a != *operation.b) return {};
  return {schedule_change("It passes B as the instruction's A.", [](Schedule& s) { s.swap_operands = true; })};
}

Changes addition_points(const GemmTest& test) {
  Changes changes;
  const Epilogue& given = test.options.epilogue;
  if (test.intended.c.present() && given.alpha == 1 && given.beta == 1) {
    const bool first = given.c_entry == CEntry::kAfter;
    changes.push_back(
        {PossibleCause{CauseKind::kKOrder, first ? "C is the first accumulator." : "C is added after the products.",
                       kUseOptions},
         [first](Summation& s) { s.epilogue.c_entry = first ? CEntry::kFirst : CEntry::kAfter; }});
  } else if (test.intended.c.present() && given.c_entry == CEntry::kAfter) {
    changes.push_back(
        {PossibleCause{CauseKind::kKOrder,
                       given.fused ? "The epilogue rounds before it adds." : "The epilogue is fused.", kUseOptions},
         [](Summation& s) { s.epilogue.fused = !s.epilogue.fused; }});
  }
  if (test.instruction().is_virtual() && test.instruction().recipe->kind != Recipe::Kind::kVmfma) {
    const bool hoisted = test.options.schedule.collapse == Collapse::kPerTile;
    for (Change change : or_unchanged(changes)) {
      changes.push_back({PossibleCause{CauseKind::kKOrder,
                                       (change.cause ? change.cause->explanation + " " : "") +
                                           (hoisted ? "The two chains are added once, after the K loop."
                                                    : "The two chains are added in every tile."),
                                       kUseOptions},
                         [=](Summation& s) {
                           if (change.apply) change.apply(s);
                           s.schedule.collapse = hoisted ? Collapse::kHoisted : Collapse::kPerTile;
                         }});
    }
  }
  return or_unchanged(changes);
}

Changes scalings(const GemmTest& test, bool promotions) {
  const Dataflow& flow = test.intended;
  if (!flow.float_scales) return Changes(1);
  const Scaling& given = test.options.schedule.scaling;
  std::vector<Index> steps{given.promote_k};
  for (Index step = kLongestBlock; promotions && step >= test.instruction().k; step /= 2) {
    if (flow.scale_block % step == 0 && step < std::min(flow.scale_block, flow.k)) steps.push_back(step);
  }
  std::vector orders{given.rule.order};
  for (const ScaleOrder order : {ScaleOrder::kAFirst, ScaleOrder::kProduct, ScaleOrder::kBFirst}) {
    if (order != orders.front() && flow.sides[kSideA].scales.present() && flow.sides[kSideB].scales.present())
      orders.push_back(order);
  }
  Changes changes;
  for (const Index step : steps) {
    // Without an addition there is nothing to fuse.
    const bool adds = step != 0 || flow.scale_block != kWholeSide || flow.c.present();
    for (const bool fused : {given.rule.fused, !given.rule.fused}) {
      for (const ScaleOrder order : adds || fused == given.rule.fused ? orders : std::vector<ScaleOrder>()) {
        const Scaling scaling{given.block, step, {order, fused}};
        changes.push_back(schedule_change(scaling_text(scaling), [scaling](Schedule& s) { s.scaling = scaling; }));
      }
    }
  }
  changes.front() = {};
  return changes;
}

Changes splits(const GemmTest& test, Scope scope, Index shortest) {
  constexpr int kMostUsualParts = 4;   // Beside a mistake, where every dataflow pays for them.
  constexpr int kMostAtomicParts = 5;  // Every order of the parts is tried.
  const Index tile = test.instruction().k;
  const Index k = test.intended.k;
  Changes changes;
  const auto add = [&](int parts, Index turn, const std::string& reduction) {
    changes.push_back(schedule_change(split_text(parts, turn, reduction), [=](Schedule& s) {
      s.split_k = parts;
      s.split_tile = turn;
      s.reduction = reduction;
    }));
  };
  if (test.options.schedule.split_k != 1) add(1, 0, "ascending");
  std::vector<int> counts(
      std::clamp<Index>((k + shortest - 1) / shortest, 1, scope == Scope::kAll ? kMostParts : kMostUsualParts) - 1);
  std::iota(counts.begin(), counts.end(), 2);
  std::ranges::stable_partition(counts, [](int parts) { return (parts & (parts - 1)) == 0; });
  if (const int given = test.options.schedule.split_k; given != 1) {
    std::erase(counts, given);
    counts.insert(counts.begin(), given);
  }
  for (const char* reduction : {"ascending", "tree", "descending"}) {
    for (const int parts : counts) {
      if (reduction != std::string_view("ascending") && (parts == 2 || scope != Scope::kAll)) continue;
      add(parts, 0, reduction);
      for (const Index turn : turns_of(k, tile, parts)) add(parts, turn, reduction);
    }
  }
  // Atomic additions come in any order. The first two commute.
  for (int parts = 3; parts <= kMostAtomicParts && parts <= std::ssize(counts) + 1 && scope == Scope::kAll; ++parts) {
    std::vector<Index> order(parts);
    std::iota(order.begin(), order.end(), 0);
    while (std::ranges::next_permutation(order).found) {
      if (order[0] < order[1]) add(parts, 0, fmt::format("{}", fmt::join(order, ",")));
    }
  }
  return changes;
}

Changes loop_orders(const GemmTest& test) {
  constexpr Index kMostStarts = 16;  // Kernels stagger the loop by workgroup, in few steps.
  const Index k = test.intended.k;
  Changes changes;
  for (Index tile = test.instruction().k; tile < k && k % tile == 0 && tile <= kLongestBlock; tile *= 2)
    changes.push_back(listed_order([=](Index at) { return k - tile - (at - at % tile) + at % tile; }, k));
  if (k % test.instruction().k != 0) return changes;
  changes.push_back(listed_order([=](Index at) { return k - 1 - at; }, k));
  Index step = test.instruction().k;
  while (step * kMostStarts < k) step *= 2;
  for (Index start = step; start < k; start += step)
    changes.push_back(listed_order([=](Index at) { return (at + start) % k; }, k));
  return changes;
}

bool for_each_bit_order(const GemmTest& test, const std::function<bool(const Change&)>& visit) {
  const int symmetric =
      bits_for(std::visit([&](const auto& step) { return symmetric_products(step, test.datapath.step_length()); },
                          test.datapath.arithmetic.algorithm));
  constexpr int kMostExtraBits = 3;  // Orders that span up to eight instructions.
  const int own_bits = bits_for(test.instruction().k);
  for (int bits = own_bits; bits <= std::min(own_bits + kMostExtraBits, std::max(own_bits, bits_for(test.intended.k)));
       ++bits) {
    const Index period = Index{1} << bits;
    BitMap map{bits, std::vector<int>(bits)};
    std::iota(map.targets.begin(), map.targets.end(), 0);
    for (Index flip = Index{1} << symmetric; flip < period; flip += Index{1} << symmetric) {
      if (!visit(listed_order([flip](Index at) { return at ^ flip; }, period))) return false;
    }
    while (std::ranges::next_permutation(map.targets).found) {
      const bool is_new = bits == own_bits || map.targets.back() != bits - 1;
      if (!is_new || !std::is_sorted(map.targets.begin(), map.targets.begin() + std::min(symmetric, bits))) continue;
      if (!visit(listed_order([&](Index at) { return map({0, at}).q; }, period))) return false;
    }
  }
  return true;
}

}  // namespace wavemma::diagnosis
