// The summations of right kernels that keep to what the user named.

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

#include "wavemma/validation/diagnose/summations/changes.h"

namespace wavemma::diagnosis {
namespace {

/// An instruction with an order of k.
struct KLoop {
  Summation summation;
  Index period = 0;  ///< The k of whole instructions in this order.
  /// Loops of one family give the same bits, as long as K is cut at the same places.
  std::size_t family = 0;
};

bool keeps_what_is_named(const GemmTest& test, const OpenChoices& open, const Summation& summation) {
  const Schedule& named = test.options.schedule;
  const Schedule& tried = summation.schedule;
  return (open.split_k || tried.split_k == named.split_k) &&
         (open.split_tile || tried.split_tile == named.split_tile) &&
         (open.reduction || tried.reduction == named.reduction) &&
         (open.collapse || tried.collapse == named.collapse) &&
         (open.promote_k || tried.scaling.promote_k == named.scaling.promote_k) &&
         (open.scale_order || tried.scaling.rule.order == named.scaling.rule.order) &&
         (open.scale_fusion || tried.scaling.rule.fused == named.scaling.rule.fused) &&
         (open.c_entry || summation.epilogue.c_entry == test.options.epilogue.c_entry) &&
         (open.fusion || summation.epilogue.fused == test.options.epilogue.fused);
}

std::vector<KLoop> k_loops(const GemmTest& test, const OpenChoices& open) {
  using Family = std::tuple<std::string, int, std::string_view, std::string_view, bool, OrderKey>;
  std::vector<Family> families;
  std::vector<KLoop> loops;
  const Index named = test.options.schedule.scaling.promote_k;
  const Index promotion = !test.intended.float_scales ? 0 : named != 0 ? named : test.intended.scale_block;
  const auto add = [&](const Summation& summation) {
    const Datapath& datapath = summation.datapath;
    const std::optional<OrderKey> key = order_key(datapath.operation, summation.schedule.k_order);
    if (!key) return;
    const Family family{datapath.arithmetic.name, datapath.step_length(),           datapath.operation.a->name,
                        datapath.d->name,         summation.schedule.swap_operands, *key};
    const auto number = static_cast<std::size_t>(std::ranges::find(families, family) - families.begin());
    if (number == families.size()) families.push_back(family);
    const Index period = std::ssize(k_permutation(datapath.operation, summation.schedule.k_order));
    if (promotion % period == 0 || promotion >= test.intended.k) loops.push_back({summation, period, number});
  };
  for (const Change& instruction : or_unchanged(open.instruction ? own_target_instructions(test) : Changes())) {
    const Summation first = applied(summation_of(test, test.intended), instruction);
    const Changes orders = open.k_order ? usual_orders(first.datapath.operation, first.schedule) : Changes();
    for (const Change& order : or_unchanged(orders)) {
      const Summation ordered = applied(first, order);
      for (const Change& swap : or_unchanged(open.swap_operands ? swaps(ordered) : Changes()))
        add(applied(ordered, swap));
    }
  }
  return loops;
}

/// Skips the splits that an earlier loop of the same family has made.
class SplitFilter {
 public:
  explicit SplitFilter(Index k) : k_(k) {}

  [[nodiscard]] bool is_new(const KLoop& loop, const Schedule& schedule) {
    if (schedule.split_tile % loop.period != 0) return false;
    const Index periods = (k_ + loop.period - 1) / loop.period;
    const Index whole_part = (periods + schedule.split_k - 1) / schedule.split_k * loop.period;
    const Index turn = schedule.split_tile != 0 ? schedule.split_tile : whole_part;
    return seen_.emplace(loop.family, schedule.split_k, turn, schedule.reduction).second;
  }

 private:
  Index k_;
  std::set<std::tuple<std::size_t, int, Index, std::string>> seen_;
};

}  // namespace

void for_each_open_summation(const GemmTest& test, const OpenChoices& open, const Nearness& is_near,
                             const SummationVisitor& visit) {
  // Most kernels are as named, and need none of the lists.
  if (!visit(summation_of(test, test.intended))) return;
  std::vector<KLoop> loops = k_loops(test, open);
  const Changes c_entries = addition_points(test);
  SplitFilter filter(test.intended.k);
  Changes scale_rules = scalings(test, /*promotions=*/true);
  const auto visit_loops = [&](const Change& split) {
    const Instruction* last = nullptr;
    bool near = false;
    return std::ranges::all_of(loops, [&](const KLoop& loop) {
      const Summation parts = applied(loop.summation, split);
      if (!keeps_what_is_named(test, open, parts) || !filter.is_new(loop, parts.schedule)) return true;
      const Instruction* const instruction = parts.datapath.operation.instruction;
      if (std::exchange(last, instruction) != instruction) near = !split.apply || is_near.split(parts);
      return !near || combine(parts, std::vector{scale_rules, c_entries}, [&](const Summation& summation) {
        return !keeps_what_is_named(test, open, summation) || visit(summation);
      });
    });
  };
  if (!visit_loops({})) return;
  scale_rules = scalings(test, /*promotions=*/false);

  // Splits are many, so they are tried only with the instructions whose sums lie near the output.
  const Instruction* last = nullptr;
  bool near = false;
  std::erase_if(loops, [&](const KLoop& loop) {
    const Instruction* const instruction = loop.summation.datapath.operation.instruction;
    if (std::exchange(last, instruction) != instruction) near = is_near.instruction(loop.summation);
    return !near;
  });
  if (loops.empty()) return;
  const Index shortest = std::ranges::min(loops, {}, &KLoop::period).period;
  (void)std::ranges::all_of(splits(test, Scope::kAll, shortest), visit_loops);
}

}  // namespace wavemma::diagnosis
