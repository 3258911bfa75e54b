// A split K whose parts are rounded to 16 bits, or are added by atomics. part_orders.h checks an output against one.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "wavemma/support/option.h"
#include "wavemma/validation/diagnose/index_maps.h"
#include "wavemma/validation/diagnose/parts/region.h"
#include "wavemma/validation/diagnose/rounding.h"
#include "wavemma/validation/diagnose/summation_tester.h"
#include "wavemma/validation/diagnose/variants/part_orders.h"
#include "wavemma/validation/diagnose/variants/split_choice.h"
#include "wavemma/validation/diagnose/variants/variants.h"
#include "wavemma/validation/diagnose/verdict.h"
#include "wavemma/validation/reference/reference.h"

namespace wavemma::diagnosis {
namespace {

/// One order for all elements, which `gemm` can follow.
std::optional<Summation> fixed_order(const GemmTest& test, const KSplit& split, const OpenChoices& open) {
  if (split.parts == 1 || split.truncates || !are_even(split.ends) || !may_be_split_k(test, split.parts))
    return std::nullopt;
  Summation first = summation_of(test, test.intended);
  const Index turn = split.ends.front();
  first.schedule.split_k = split.parts;
  first.schedule.split_tile =
      turn == round_up((test.intended.k + split.parts - 1) / split.parts, test.instruction().k) ? 0 : turn;
  (split.atomic ? first.schedule.reduction_format : first.schedule.part_format) = split.format;
  const Changes orders = or_unchanged(open.k_order ? usual_orders(test.datapath.operation, first.schedule) : Changes());
  SummationTester tester(test, test.intended);
  std::optional<Summation> found;
  for (const std::string& reduction : {first.schedule.reduction, std::string("tree"), std::string("descending")}) {
    first.schedule.reduction = reduction;
    combine(first, std::vector{addition_points(test), orders}, [&](const Summation& summation) {
      if (tester.reproduces_all(summation)) found = summation;
      return !found;
    });
    if (found || !open.reduction) break;
  }
  return found;
}

std::string parts_text(const KSplit& split) {
  if (!are_even(split.ends))
    return fmt::format("K is split at k = {}", list_text(std::span(split.ends).first(split.parts - 1)));
  return fmt::format(
      "K is split into {} parts{}", split.parts,
      std::ssize(split.ends) > split.parts ? fmt::format(", round-robin in chunks of {}", split.ends.front()) : "");
}

PossibleCause narrow_parts_cause(const GemmTest& test, const KSplit& split, bool in_any_order) {
  if (split.parts == 1) {
    return {CauseKind::kRoundedBeforeC,
            fmt::format("The product is rounded to {} before C is added, as by two operations.", split.format->name),
            "Expect that error, or add C before the conversion."};
  }
  const std::string text = fmt::format("{}. Each is {} to {}, and they are added in {}{}.", parts_text(split),
                                       split.truncates ? "truncated, not rounded to nearest," : "rounded",
                                       split.format->name, split.atomic ? split.format->name : kF32.name,
                                       split.atomic && in_any_order ? " in any order, as by atomic additions" : "");
  if (split.truncates) return {CauseKind::kOutputRounding, text, kRoundingFix};
  if (may_be_split_k(test, split.parts)) return {CauseKind::kNarrowParts, text, kNarrowPartsFix};
  return {CauseKind::kNarrowAccumulator, text,
          fmt::format("Keep the sum in f32 until K is done, or if such short parts are meant, use {}.",
                      mention("split_k", split.parts))};
}

/// The output without the rows and columns that repeat others, as for a repeated token. Their errors would count as
/// evidence several times over.
Grid distinct_lines(const GemmTest& test) {
  Estimator estimator(test, test.intended);
  Grid grid;
  for (const int side : kSides) {
    const std::vector<Index>& others = test.scope().lines(1 - side);
    const auto is_repeat = [&](Index line, Index earlier) {
      return std::ranges::all_of(others,
                                 [&](Index other) {
                                   const Cell cell = crossing(side, line, other);
                                   const Cell before = crossing(side, earlier, other);
                                   return test.got_at(cell) == test.got_at(before) &&
                                          estimator.c_term(cell) == estimator.c_term(before);
                                 }) &&
             estimator.line(side, line) == estimator.line(side, earlier);
    };
    const std::vector<Index> some = spread_lines(test.scope(), kRegionTile, 1 - side);
    std::map<std::vector<Code>, Index> firsts;
    for (const Index line : test.scope().lines(side)) {
      std::vector<Code> key;
      for (const Index other : some) {
        const Cell cell = crossing(side, line, other);
        key.push_back(test.got.at(cell.row, cell.col));
      }
      const auto [first, is_new] = firsts.emplace(std::move(key), line);
      if (is_new || !is_repeat(line, first->second)) grid.lines(side).push_back(line);
    }
  }
  return grid;
}

/// A running sum that is rounded on its way can pass for atomic additions.
bool is_short_sum(const GemmTest& test) {
  const std::optional<Hypothesis> found = SummationTester(test, test.intended).find_short_sum(/*seek_bits=*/true);
  return found && found->exact;
}

/// Whether a K tile that is lost moves the sample's elements well beyond what the orders do.
bool shows_a_lost_tile(const GemmTest& test) {
  constexpr double kScatters = 3;
  const double share = std::max(test.instruction().k, kShortestTile) / static_cast<double>(test.intended.k);
  const Reference reference = reference_cells(test.datapath, test.operands, test.sample, test.options, Sizes::kCompute);
  double losses = 0;
  double errors = 0;
  for (std::size_t i = 0; i < test.sample.size(); ++i) {
    if (!std::isfinite(reference.values[i])) continue;
    const SumSizes& sizes = reference.sizes[i];
    const double loss = std::max(sizes.norm * std::sqrt(share), std::abs(reference.values[i] - sizes.c) * share);
    losses = std::hypot(losses, loss * std::sqrt(sizes.quietest));
    errors = std::hypot(errors, test.got_at(test.sample[i]) - reference.values[i]);
  }
  return losses > kScatters * errors;
}

}  // namespace

Diagnosis unordered_parts(const GemmTest& test, const PossibleCause& cause, const OrderResult& orders) {
  Diagnosis result{.verdict = DiagnosisVerdict::kCannotTell,
                   .causes = {reported(cause, orders.fit == OrderFit::kEveryBit && orders.shows_the_split, 0)},
                   .evidence = test.evidence};
  if (!orders.shows_the_split) {
    result.observations.push_back(fmt::format(
        "The errors have the size of that split's, but too few elements tell it from a small fault. Specify {} if "
        "the kernel has one split, or test with a larger output.",
        mention("split_k")));
  } else if (cause.kind != CauseKind::kNarrowParts && cause.kind != CauseKind::kRoundedBeforeC) {
    result.verdict = DiagnosisVerdict::kMistake;
  } else if (shows_a_lost_tile(test)) {
    result.verdict = DiagnosisVerdict::kRight;
  } else {
    result.observations.emplace_back(
        "That rounding could hide a lost K tile. Test with a shorter K, or with fewer parts.");
  }
  return result;
}

std::optional<Diagnosis> recognise_wide_atomics(const GemmTest& test, const OpenChoices& open) {
  constexpr Index kFirstLines = 6;
  const Summation given = summation_of(test, test.intended);
  const int parts = given.schedule.split_k;
  if (parts < 3 || parts > kMostParts || !open.reduction || *test.typed_precision() != kF32 ||
      test.scope().size() < 4 * kFewestWitnesses || is_plainly_wrong(test, test.datapath))
    return std::nullopt;
  const Grid corner = corner_of(test.scope(), kFirstLines, kFirstLines);
  for (const Change& order :
       or_unchanged(open.k_order ? usual_orders(test.datapath.operation, given.schedule) : Changes())) {
    const Summation summation = applied(given, order);
    for (const Index turn : turns_for(test, parts)) {
      const KSplit split{parts, chunks_of(test.intended.k, turn), &kF32, /*atomic=*/true};
      if (fit_orders(test, split, summation, {&corner, 1}).fit != OrderFit::kEveryBit) continue;
      const OrderFit fit = fit_orders(test, split, summation, {&test.scope(), 1}).fit;
      if (fit < OrderFit::kAllSearched || !check_rounding(test, test.intended, *test.got.format).check.passes())
        continue;
      const PossibleCause cause{CauseKind::kKOrder,
                                fmt::format("{}{}, added in f32 in any order, as by atomic additions.",
                                            order.cause ? order.cause->explanation + " " : "", parts_text(split)),
                                "Expect other bits in each run, and use " + mention("bound") + "."};
      return Diagnosis{.verdict = DiagnosisVerdict::kRight,
                       .causes = {reported(cause, fit == OrderFit::kEveryBit, 0)},
                       .evidence = test.evidence};
    }
  }
  return std::nullopt;
}

std::optional<Diagnosis> recognise_narrow_parts(const GemmTest& test, const OpenChoices& open) {
  constexpr Index kFewestElements = 32;  // Some split gives fewer by chance.
  constexpr std::size_t kMostSplits = 4;
  if (test.scope().size() < kFewestElements || test.is_flat || test.typed_precision()->is_integer() ||
      *test.datapath.d == kF64)
    return std::nullopt;
  const Schedule& named = test.options.schedule;
  if (named.part_format == nullptr && named.reduction_format == nullptr && !is_plainly_wrong(test, test.datapath))
    return std::nullopt;
  // Through a narrow store, few elements tell one split from another. One that refutes a split helps to choose the
  // next.
  std::vector<Cell> cells = test.sample;
  std::vector<KSplit> tried;
  while (tried.size() < kMostSplits) {
    const std::vector<KSplit> splits = likeliest_splits(test, open, cells);
    if (splits.empty() || std::ranges::find(tried, splits.front()) != tried.end()) break;
    const KSplit& first = splits.front();
    // A wrong element would lead to more atomic parts, whose rounding hides it.
    if (first.atomic && !tried.empty()) break;
    tried.push_back(first);
    if (const std::optional<Summation> summation = fixed_order(test, first, open)) {
      return Diagnosis{.verdict = DiagnosisVerdict::kRight,
                       .causes = {reported(narrow_parts_cause(test, first, /*in_any_order=*/false), /*exact=*/true, 0)},
                       .gemm_options = gemm_options_for(test, *summation),
                       .evidence = test.evidence};
    }
    if (tried.size() == 1 && is_short_sum(test)) break;
    const Grid distinct = distinct_lines(test);
    OrderResult orders;
    for (const KSplit& split : splits) {
      orders = fit_orders(test, split, summation_of(test, test.intended), {&distinct, 1});
      orders.shows_the_split = orders.shows_the_split || split.parts == named.split_k;
      const PossibleCause cause = narrow_parts_cause(test, split, /*in_any_order=*/true);
      // Only a right kernel gets the benefit of the doubt.
      if (orders.fit != OrderFit::kNone && (orders.shows_the_split || cause.kind == CauseKind::kNarrowParts))
        return unordered_parts(test, cause, orders);
    }
    if (!orders.refuting) break;
    cells.insert(cells.begin(), *orders.refuting);
  }
  return std::nullopt;
}

}  // namespace wavemma::diagnosis
