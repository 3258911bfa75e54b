#include "wavemma/validation/diagnose/variants/split_choice.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "wavemma/validation/diagnose/index_maps.h"
#include "wavemma/validation/diagnose/variants/variants.h"

namespace wavemma::diagnosis {
namespace {

/// Some order of more parts gives nearly any value close to the sum.
constexpr int kMostTellingParts = 4;

/// If the user has named the formats of the parts, only those count.
bool may_be_the_kernels(const GemmTest& test, const KSplit& split) {
  const Schedule& named = test.options.schedule;
  if (named.reduction_format != nullptr && named.reduction_format->width() == 16)
    return split.atomic && *split.format == *named.reduction_format;
  if (named.part_format != nullptr && *split.format != *named.part_format) return false;
  return split.atomic ? *split.format == *test.typed_precision() : split.c_place != CPlace::kInOutput;
}

void add_narrow_splits(const GemmTest& test, int parts, const std::vector<Index>& ends, std::vector<KSplit>& splits) {
  for (const Format* format : {&kBf16, &kF16}) {
    for (const CPlace place : places_of_c(test)) {
      for (const bool truncates : {false, true}) {
        if (truncates && parts > kMostTellingParts && parts != test.options.schedule.split_k) continue;
        for (const bool atomic : {false, true}) {
          const KSplit split{parts, ends, format, atomic, place, truncates};
          if (may_be_the_kernels(test, split)) splits.push_back(split);
        }
      }
    }
  }
}

/// Whole blocks of K that do not share out evenly: the last part takes all that are left, or the first ones one each.
std::set<std::vector<Index>> uneven_cuts(const GemmTest& test, int parts) {
  constexpr Index kLongestBlock = 256;
  constexpr int kMostUnevenParts = 8;
  const Index k = test.intended.k;
  std::set<std::vector<Index>> all;
  for (Index block = test.instruction().k; block <= kLongestBlock && parts <= kMostUnevenParts; block *= 2) {
    const auto [each, left] = std::div(k / block, Index{parts});
    if (each == 0 || k == each * parts * block || test.options.schedule.split_tile != 0) continue;
    for (const Index longer : {Index{0}, left}) {
      std::vector<Index> ends(parts, k);
      for (Index part = 1; part < parts; ++part) ends[part - 1] = block * (part * each + std::min(part, longer));
      if (!are_even(ends)) all.insert(ends);
    }
  }
  return all;
}

std::vector<KSplit> narrow_splits(const GemmTest& test, const OpenChoices& open) {
  constexpr int kMostOddParts = 16;
  constexpr Index kShortestChunk = 32;
  std::vector<KSplit> splits;
  if (const Format* type = test.typed_precision(); test.intended.c.present() && type->width() == 16)
    splits.push_back({1, {test.intended.k}, type, false, CPlace::kAfter});
  for (int parts = 2; parts <= kMostParts; ++parts) {
    const bool is_usual = parts <= kMostOddParts || parts % 4 == 0;
    const bool is_long = parts * kShortestChunk <= test.intended.k;
    if (parts != test.options.schedule.split_k && !(open.split_k && is_usual && is_long)) continue;
    for (const Index turn : turns_for(test, parts))
      add_narrow_splits(test, parts, chunks_of(test.intended.k, turn), splits);
    for (const std::vector<Index>& ends : uneven_cuts(test, parts)) add_narrow_splits(test, parts, ends, splits);
  }
  return splits;
}

/// The splits whose parts' errors the output has, the clearest first. That takes thousands of elements for many parts.
/// Those that have only some of the kernel's cuts show too.
std::vector<KSplit> shown_splits(Estimator& estimator, std::vector<KSplit> splits) {
  constexpr Index kCells = 2048;
  constexpr Index kRows = 32;
  const GemmTest& test = estimator.test();
  std::erase_if(splits, [](const KSplit& split) { return !split.atomic || split.truncates; });
  const Index rows = std::min(std::ssize(test.scope().rows), std::max(kRows, kCells / std::ssize(test.scope().cols)));
  const Grid grid = spread_over(test.scope(), rows, kCells / rows);
  std::vector<Moments> signs(splits.size());
  for (const Index row : grid.rows) {
    test.report_progress(0);
    for (const Index col : grid.cols) {
      RunningSums sums(estimator, {row, col});
      if (!sums.is_finite() || !std::isfinite(sums.got)) continue;
      for (std::size_t i = 0; i < splits.size(); ++i)
        signs[i].add(
            PartSum(splits[i], *test.typed_precision(), sums.parts(splits[i]), sums.c).sign_of_split(sums.got));
    }
  }
  std::multimap<double, KSplit, std::greater<>> ranked;
  for (std::size_t i = 0; i < splits.size(); ++i) {
    if (signs[i].deviations() >= kShownSplit) ranked.emplace(signs[i].deviations(), std::move(splits[i]));
  }
  splits.clear();
  for (auto& [deviations, split] : ranked) splits.push_back(std::move(split));
  return splits;
}

std::optional<KSplit> likeliest_of(Estimator& estimator, std::span<const KSplit> splits, std::span<const Cell> cells) {
  constexpr int kDraws = 32;
  constexpr Index kMissesAtFirst = 4;  // Beyond these, one element in four may be missed.
  std::vector<RunningSums> elements;
  for (const Cell cell : cells) {
    if (RunningSums sums(estimator, cell); sums.is_finite()) elements.push_back(std::move(sums));
  }
  std::optional<KSplit> best;
  double most = -std::numeric_limits<double>::infinity();
  for (const KSplit& split : splits) {
    double likelihood = 0;
    Index misses = 0;
    for (Index i = 0; i < std::ssize(elements) && likelihood > most; ++i) {
      PartSum sum(split, *estimator.test().typed_precision(), elements[i].parts(split), elements[i].c);
      const double got = elements[i].got;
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

}  // namespace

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

std::vector<CPlace> places_of_c(const GemmTest& test) {
  if (!test.intended.c.present()) return {CPlace::kInFirstPart};
  return {CPlace::kInFirstPart, CPlace::kInOutput, CPlace::kAfter};
}

std::vector<KSplit> likeliest_splits(const GemmTest& test, const OpenChoices& open, std::span<const Cell> cells) {
  constexpr int kMostCuts = 3;  // Each may cost a GEMM.
  Estimator estimator(test, test.intended);
  const std::vector<KSplit> all = narrow_splits(test, open);
  const std::optional<KSplit> best = likeliest_of(estimator, all, cells);
  if (best && !best->has_open_order()) return {*best};
  // The size of the errors tells the number of parts only roughly.
  std::vector<KSplit> leads = may_have_atomics(test) ? shown_splits(estimator, all) : std::vector<KSplit>();
  if (leads.empty() && best) leads = {*best};
  std::vector<KSplit> splits;
  for (int cuts = 0; const KSplit& lead : leads) {
    const auto is_cut_alike = [&](const KSplit& split) {
      return split.atomic && split.parts == lead.parts && split.ends == lead.ends;
    };
    if (std::ranges::any_of(splits, is_cut_alike)) continue;
    const Index first = std::ssize(splits);
    std::ranges::copy_if(all, std::back_inserter(splits), is_cut_alike);
    std::ranges::stable_sort(std::span(splits).subspan(first), {}, [&](const KSplit& split) {
      return std::pair(split.truncates, split.c_place != lead.c_place);
    });
    if (++cuts == (test.is_large() ? 1 : kMostCuts)) break;
  }
  return splits;
}

}  // namespace wavemma::diagnosis
