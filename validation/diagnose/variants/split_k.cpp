// A split K whose parts are rounded to 16 bits, or are added by atomics. part_orders.h checks an output against one.
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <set>

#include "wavemma/validation/diagnose/estimator.h"
#include "wavemma/validation/diagnose/index_maps.h"
#include "wavemma/validation/diagnose/rounding.h"
#include "wavemma/validation/diagnose/summation_tester.h"
#include "wavemma/validation/diagnose/summations/changes.h"
#include "wavemma/validation/diagnose/variants/part_orders.h"
#include "wavemma/validation/diagnose/variants/variants.h"
#include "wavemma/validation/diagnose/verdict.h"
#include "wavemma/validation/patterns/random.h"
#include "wavemma/validation/reference/reference.h"

namespace wavemma::diagnosis {
namespace {

/// Those of parts that are each one run of whole blocks, and then those of a block each. No part is empty.
std::vector<Index> turns_for(const GemmTest& test, int parts) {
  constexpr Index kLongestTurn = 512;
  const Schedule& named = test.options.schedule;
  const Index k = test.intended.k;
  std::set<Index> turns;
  for (Index block = test.instruction().k; block <= kLongestTurn; block *= 2) {
    turns.insert(round_up((k + parts - 1) / parts, block));
    if (parts == named.split_k || parts <= 4 || std::has_single_bit(static_cast<unsigned>(parts))) turns.insert(block);
  }
  if (named.split_tile != 0) turns = {named.split_tile};
  std::erase_if(turns, [&](Index turn) { return turn * (parts - 1) >= k || turn == 0; });
  return {turns.rbegin(), turns.rend()};
}

void add_narrow_splits(const GemmTest& test, int parts, Index turn, std::vector<KSplit>& splits) {
  for (const Format* format : {&kBf16, &kF16}) {
    for (const CPlace place : {CPlace::kInFirstPart, CPlace::kInOutput, CPlace::kAfter}) {
      if (place != CPlace::kInFirstPart && !test.intended.c.present()) continue;
      if (place != CPlace::kInOutput) splits.push_back({parts, turn, format, false, place});
      if (*format == *test.typed_precision()) splits.push_back({parts, turn, format, true, place});
    }
  }
}

std::vector<KSplit> narrow_splits(const GemmTest& test, const OpenChoices& open) {
  constexpr int kMostOddParts = 16;
  std::vector<KSplit> splits;
  for (int parts = 2; parts <= kMostParts; ++parts) {
    const bool is_usual = parts <= kMostOddParts || parts % 4 == 0;
    if (parts != test.options.schedule.split_k && !(open.split_k && is_usual && may_be_split_k(test, parts))) continue;
    for (const Index turn : turns_for(test, parts)) add_narrow_splits(test, parts, turn, splits);
  }
  return splits;
}

/// The split under which these elements are likeliest, going by parts that are summed in f64.
std::optional<KSplit> likeliest_split(const GemmTest& test, const OpenChoices& open, std::span<const Cell> cells) {
  constexpr int kDraws = 32;
  constexpr Index kMissesAtFirst = 4;  // Beyond these, one element in four may be missed.
  const Index tile = test.instruction().k;
  Estimator estimator(test, test.intended);
  std::vector<std::vector<double>> tile_sums;
  for (const Cell cell : cells) {
    const std::vector<double>& a = estimator.line(kSideA, cell.row);
    const std::vector<double>& b = estimator.line(kSideB, cell.col);
    std::vector<double>& sums = tile_sums.emplace_back((std::ssize(a) + tile - 1) / tile);
    for (Index first = 0; first < std::ssize(a); first += tile) {
      sums[first / tile] = estimator.alpha() * std::transform_reduce(a.begin() + first,
                                                                     a.begin() + std::min(first + tile, std::ssize(a)),
                                                                     b.begin() + first, 0.0);
    }
  }
  std::optional<KSplit> best;
  double most = -std::numeric_limits<double>::infinity();
  for (const KSplit& split : narrow_splits(test, open)) {
    std::vector<Index> part_of_tile(tile_sums.front().size());
    for (Index at = 0; at < std::ssize(part_of_tile); ++at) part_of_tile[at] = at * tile / split.turn % split.parts;
    double likelihood = 0;
    Index misses = 0;
    for (Index i = 0; i < std::ssize(cells) && likelihood > most; ++i) {
      std::vector<double> parts(split.parts);
      for (std::size_t at = 0; at < part_of_tile.size(); ++at) parts[part_of_tile[at]] += tile_sums[i][at];
      PartSum sum(split, *test.typed_precision(), parts, estimator.c_term(cells[i]));
      const double got = test.got_at(cells[i]);
      const int draws = split.atomic && std::abs(got - sum.exact()) <= sum.reach() ? kDraws : 1;
      double hits = 0;
      for (int draw = 0; draw < draws; ++draw) hits += sum.is_alike(sum.draw(Random{}[i][draw]), got) ? 1 : 0;
      likelihood += std::log(std::max(hits / draws, 0.25 / kDraws));
      if (hits == 0 && ++misses > kMissesAtFirst + i / 4) likelihood = most;
    }
    if (likelihood <= most) continue;
    most = likelihood;
    best = split;
  }
  return best;
}

/// One order for all elements, which `gemm` can follow.
std::optional<Summation> fixed_order(const GemmTest& test, const KSplit& split, const OpenChoices& open) {
  Summation first = summation_of(test, test.intended);
  first.schedule.split_k = split.parts;
  first.schedule.split_tile =
      split.turn == round_up((test.intended.k + split.parts - 1) / split.parts, test.instruction().k) ? 0 : split.turn;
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

/// Whether a K tile that is lost moves the sample's elements well beyond what the orders do.
bool shows_a_lost_tile(const GemmTest& test) {
  constexpr double kScatters = 3;
  const double share = std::max(test.instruction().k, kShortestTile) / static_cast<double>(test.intended.k);
  const Reference reference = reference_cells(test.datapath, test.operands, test.sample, test.options, Sizes::kCompute);
  double losses = 0;
  double errors = 0;
  for (std::size_t i = 0; i < test.sample.size(); ++i) {
    const SumSizes& sizes = reference.sizes[i];
    const double loss = std::max(sizes.norm * std::sqrt(share), std::abs(reference.values[i] - sizes.c) * share);
    losses = std::hypot(losses, loss * std::sqrt(sizes.quietest));
    errors = std::hypot(errors, test.got_at(test.sample[i]) - reference.values[i]);
  }
  return losses > kScatters * errors;
}

std::string parts_text(const GemmTest& test, const KSplit& split) {
  return fmt::format(
      "K is split into {} parts{}", split.parts,
      split.turn * split.parts < test.intended.k ? fmt::format(", round-robin in chunks of {}", split.turn) : "");
}

PossibleCause narrow_parts_cause(const GemmTest& test, const KSplit& split, bool in_any_order) {
  return {CauseKind::kNarrowParts,
          fmt::format("{}. Each is rounded to {}, and they are added in {}{}.", parts_text(test, split),
                      split.format->name, split.atomic ? split.format->name : kF32.name,
                      split.atomic && in_any_order ? " in any order, as by atomic additions" : ""),
          "Expect that error, or keep the parts in f32 until they are added."};
}

/// A running sum that is rounded on its way can pass for atomic additions.
bool is_short_sum(const GemmTest& test) {
  const std::optional<Hypothesis> found = SummationTester(test, test.intended).find_short_sum(/*seek_bits=*/true);
  return found && found->exact;
}

Diagnosis unordered_parts(const GemmTest& test, const KSplit& split, OrderFit fit) {
  Diagnosis result{
      .verdict = DiagnosisVerdict::kRight,
      .causes = {reported(narrow_parts_cause(test, split, /*in_any_order=*/true), fit == OrderFit::kEveryBit, 0)},
      .evidence = test.evidence};
  if (!shows_a_lost_tile(test)) {
    result.verdict = DiagnosisVerdict::kCannotTell;
    result.observations.emplace_back(
        "That rounding could hide a lost K tile. Test with a shorter K, or with fewer parts.");
  }
  return result;
}

}  // namespace

std::optional<Diagnosis> recognise_wide_atomics(const GemmTest& test, const OpenChoices& open) {
  constexpr Index kFirstLines = 6;
  const Summation given = summation_of(test, test.intended);
  const int parts = given.schedule.split_k;
  if (parts < 3 || parts > kMostParts || !open.reduction || *test.typed_precision() != kF32 ||
      test.scope().size() < 4 * kFewestWitnesses || is_plainly_wrong(test, test.datapath))
    return std::nullopt;
  for (const Change& order :
       or_unchanged(open.k_order ? usual_orders(test.datapath.operation, given.schedule) : Changes())) {
    const Summation summation = applied(given, order);
    for (const Index turn : turns_for(test, parts)) {
      const KSplit split{parts, turn, &kF32, /*atomic=*/true};
      if (fit_orders(test, split, summation, corner_of(test.scope(), kFirstLines, kFirstLines)).fit !=
          OrderFit::kEveryBit)
        continue;
      const OrderFit fit = fit_orders(test, split, summation, test.scope()).fit;
      if (fit < OrderFit::kAllSearched || !check_rounding(test, test.intended, *test.got.format).check.passes())
        continue;
      const PossibleCause cause{CauseKind::kKOrder,
                                fmt::format("{}{}, added in f32 in any order, as by atomic additions.",
                                            order.cause ? order.cause->explanation + " " : "", parts_text(test, split)),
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
    const std::optional<KSplit> split = likeliest_split(test, open, cells);
    if (!split || std::ranges::find(tried, *split) != tried.end()) break;
    // A wrong element would lead to more atomic parts, whose rounding hides it.
    if (split->atomic && !tried.empty()) break;
    tried.push_back(*split);
    if (const std::optional<Summation> summation = fixed_order(test, *split, open)) {
      return Diagnosis{
          .verdict = DiagnosisVerdict::kRight,
          .causes = {reported(narrow_parts_cause(test, *split, /*in_any_order=*/false), /*exact=*/true, 0)},
          .gemm_options = gemm_options_for(test, *summation),
          .evidence = test.evidence};
    }
    if (tried.size() == 1 && is_short_sum(test)) break;
    const auto [fit, refuting] = fit_orders(test, *split, summation_of(test, test.intended), test.scope());
    if (fit != OrderFit::kNone) return unordered_parts(test, *split, fit);
    if (!refuting) break;
    cells.insert(cells.begin(), *refuting);
  }
  return std::nullopt;
}

}  // namespace wavemma::diagnosis
