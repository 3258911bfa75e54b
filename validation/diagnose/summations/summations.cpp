#include "wavemma/validation/diagnose/summations/summations.h"

#include <fmt/core.h>

#include <algorithm>

#include "wavemma/support/option.h"
#include "wavemma/validation/diagnose/summations/changes.h"

namespace wavemma::diagnosis {

Summation applied(Summation summation, const Change& change) {
  if (change.apply) change.apply(summation);
  if (!change.cause) return summation;
  const auto same = std::ranges::find(summation.causes, change.cause->kind, &PossibleCause::kind);
  if (same == summation.causes.end()) {
    summation.causes.push_back(*change.cause);
  } else {
    same->explanation += " " + change.cause->explanation;
  }
  return summation;
}

bool combine(const Summation& summation, std::span<const Changes> lists, const SummationVisitor& visit) {
  if (lists.empty()) return visit(summation);
  return std::ranges::all_of(lists.front(), [&](const Change& change) {
    return combine(applied(summation, change), lists.subspan(1), visit);
  });
}

PossibleCause narrowed_output_cause(const GemmTest& test, const Format& format) {
  return {CauseKind::kNarrowedOutput,
          fmt::format("D is {}, but the output has only the precision of {}: it was rounded once more.",
                      test.typed_precision()->name, format.name),
          fmt::format("Remove that conversion, or if it is meant, use {}.",
                      mention("out_format", std::string(format.name)))};
}

bool may_be_split_k(const GemmTest& test, Index parts) {
  constexpr Index kShortestPart = 128;
  return parts == test.options.schedule.split_k || (parts <= kMostParts && parts * kShortestPart <= test.intended.k);
}

PossibleCause wide_sum_cause(const GemmTest& test) {
  return {
      CauseKind::kNarrowAccumulator,
      fmt::format("The output is a wide sum, rounded once; a chain of {} keeps its running sum in {} and loses more.",
                  test.instruction().mnemonic, test.instruction().c->name),
      "Accumulate with the f32 instruction and convert at the end, or expect the chain's result."};
}

void for_each_summation(const GemmTest& test, const Summation& first, Scope scope, const SummationVisitor& visit) {
  const Changes ends = roundings(test, scope);
  const auto sweep = [&](const Summation& from, std::vector<Changes> lists) {
    lists.push_back(ends);
    return combine(from, lists, visit);
  };
  if (first.in_f64 || test.instruction().d->is_integer()) {
    sweep(first, {or_unchanged(saturations(test)), first.in_f64 ? Changes(1) : scalings(test, /*promotions=*/true)});
    return;
  }
  const Changes orders = or_unchanged(usual_orders(test.datapath.operation, test.options.schedule));
  const Changes c_entries = addition_points(test);
  // Whole numbers look narrowed, and a CPU's sum of them is the simpler hypothesis.
  if (scope == Scope::kAll && ends.size() > 1 && !has_short_accumulator(test) &&
      !(combine(first, std::vector{c_entries, orders}, visit) &&
        combine(first, std::vector{hosts(test), c_entries}, visit)))
    return;
  if (!sweep(first, {c_entries, orders})) return;
  if (test.intended.float_scales && !sweep(first, {c_entries, orders, scalings(test, /*promotions=*/true)})) return;
  if (scope == Scope::kAll || has_short_accumulator(test)) {
    const Changes wide{widened(test, wide_sum_cause(test))};
    if (has_short_accumulator(test) && !sweep(first, {wide, c_entries, orders})) return;
    if (!sweep(first, {wide, hosts(test), c_entries})) return;
  }
  if (!sweep(first, {c_entries, other_arithmetic(test), orders})) return;
  const Changes parts = splits(test, scope, test.instruction().k);
  const Changes likeliest(orders.begin(), orders.begin() + std::min<Index>(std::ssize(orders), 3));
  if (!sweep(first, {parts, c_entries, likeliest}) || scope != Scope::kAll) return;
  if (!sweep(first, {loop_orders(test), c_entries})) return;
  if (!for_each_bit_order(test, [&](const Change& order) { return sweep(first, {{order}, c_entries}); })) return;
  sweep(first, {Changes(orders.begin() + std::ssize(likeliest), orders.end()), parts, c_entries});
}

void for_each_host_summation(const GemmTest& test, const Summation& first, const SummationVisitor& visit) {
  combine(first, std::vector<Changes>{{widened(test, std::nullopt)}, hosts(test), addition_points(test)}, visit);
}

void for_each_short_summation(const GemmTest& test, const Dataflow& flow, const Format& format,
                              const SummationVisitor& visit) {
  const Epilogue& epilogue = test.options.epilogue;
  if (test.sums_integers()) return;
  Summation first = summation_of(test, flow);
  const Changes orders = or_unchanged(usual_orders(test.datapath.operation, test.options.schedule));
  if (first.scales_sums()) {
    combine(first, std::vector{narrowed_before_scales(flow, format), orders}, visit);
    return;
  }
  if (epilogue.beta != 1) return;
  if (format != *test.got_precision) first.epilogue.format = test.got_precision;
  if (!combine(first, std::vector{short_twin(test, format), orders}, visit)) return;
  combine(first, std::vector<Changes>{{widened(test, std::nullopt)}, short_sums(test, format)}, visit);
}

}  // namespace wavemma::diagnosis
