#include "tools/cli/output/judgement_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <vector>

#include "tools/cli/output/printing.h"
#include "wavemma/sim/gemm/index_list.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

/// The positions whose count is not zero.
std::vector<Index> occupied(std::span<const Index> counts) {
  std::vector<Index> positions;
  for (Index at = 0; at < std::ssize(counts); ++at) {
    if (counts[at] != 0) positions.push_back(at);
  }
  return positions;
}

/// Adds up counts whose positions are equal modulo `period`.
std::vector<Index> folded(std::span<const Index> counts, Index period) {
  std::vector<Index> sums(period);
  for (Index at = 0; at < std::ssize(counts); ++at) sums[at % period] += counts[at];
  return sums;
}

std::string ranges_text(std::span<const Index> counts) {
  constexpr std::size_t kLongest = 48;
  const std::string text = replace_all(index_list_text(occupied(counts)), ",", ", ");
  return text.size() <= kLongest ? text : text.substr(0, text.rfind(',', kLongest)) + ", ...";
}

std::string lines_text(std::span<const Index> counts) {
  const auto most = std::ranges::max_element(counts);
  const std::size_t lines = occupied(counts).size();
  const bool even = std::ranges::all_of(counts, [top = *most](Index count) { return count == 0 || count == top; });
  if (lines == 1) return ranges_text(counts);
  return fmt::format(
      "{} ({} in all; {})", ranges_text(counts), lines,
      even ? fmt::format("{} in each", *most) : fmt::format("most in {}: {}", most - counts.begin(), *most));
}

/// Whether the positions within a tile form a pattern: one that rows and columns do not tell, and that is no accident.
bool is_worth_a_picture(const Clusters& clusters) {
  constexpr Index kLargestSide = 32;
  const Index taken = std::ssize(occupied(clusters.by_tile_position));
  const Index crossings = std::ssize(occupied(folded(clusters.by_row, clusters.tile_rows))) *
                          std::ssize(occupied(folded(clusters.by_col, clusters.tile_cols)));
  const bool one_tile =
      std::ssize(clusters.by_row) <= clusters.tile_rows && std::ssize(clusters.by_col) <= clusters.tile_cols;
  const bool repeats = clusters.count >= 2 * taken && crossings - taken >= crossings / kLargestSide;
  return std::max(clusters.tile_rows, clusters.tile_cols) <= kLargestSide && taken >= clusters.tile_cols &&
         taken < crossings && (one_tile || repeats);
}

void print_tile_map(const Clusters& clusters) {
  for (Index row = 0; row < clusters.tile_rows; ++row) {
    std::string line = fmt::format("{:2}", row);
    for (Index col = 0; col < clusters.tile_cols; ++col) {
      line += clusters.by_tile_position[row * clusters.tile_cols + col] == 0 ? " ." : " x";
    }
    print_field("", line);
  }
}

void print_clusters(const Clusters& clusters) {
  print_field("rows", lines_text(clusters.by_row));
  print_field("columns", lines_text(clusters.by_col));
  print_field("in a tile", fmt::format("{}x{}: rows {}; columns {}", clusters.tile_rows, clusters.tile_cols,
                                       ranges_text(folded(clusters.by_row, clusters.tile_rows)),
                                       ranges_text(folded(clusters.by_col, clusters.tile_cols))));
  if (is_worth_a_picture(clusters)) print_tile_map(clusters);
}

/// The least and the most ulps in a bucket of Comparison::by_ulps.
std::pair<std::uint64_t, std::uint64_t> bucket_range(std::size_t bucket) {
  if (bucket == 0) return {0, 0};
  const std::uint64_t least = std::uint64_t{1} << (bucket - 1);
  return {least, least + (least - 1)};
}

std::string spread_text(const Comparison& comparison) {
  constexpr std::uint64_t kLargestShown = 63;
  std::vector<std::string> parts;
  Index beyond = 0;
  for (const Index bucket : occupied(comparison.by_ulps)) {
    const Index count = comparison.by_ulps[bucket];
    const auto [least, most] = bucket_range(bucket);
    if (bucket == 0) {
      parts.push_back(fmt::format("{} in the sign of a zero", count));
    } else if (most <= kLargestShown) {
      parts.push_back(fmt::format("{} by {}{} ulp", count, least, most == least ? "" : fmt::format("-{}", most)));
    } else {
      beyond += count;
    }
  }
  if (beyond != 0) parts.push_back(fmt::format("{} by over {} ulp", beyond, kLargestShown));
  if (comparison.not_finite != 0) parts.push_back(fmt::format("{} with an infinity or NaN", comparison.not_finite));
  return fmt::format("{}", fmt::join(parts, ", "));
}

void print_distances(const Comparison& comparison) {
  print_field("different",
              fmt::format("{} of {} {} elements ({:.3g}%)", comparison.differences.count, comparison.elements,
                          comparison.format->name, 100.0 * comparison.differences.count / comparison.elements));
  if (comparison.largest_ulps != 0) {
    print_field("distance", fmt::format("at most {} ulp, on average {:.3g}; largest error {:.3g}",
                                        comparison.largest_ulps, comparison.mean_ulps(), comparison.largest_error));
  }
  print_field("spread", spread_text(comparison));
}

void print_differences(const Comparison& comparison, bool batched) {
  print_clusters(comparison.differences);
  for (const Difference& d : comparison.worst) {
    print_field(&d == &comparison.worst.front() ? "worst" : "",
                fmt::format("{} is {}, not {}{}", place_text(d.place, batched), code_text(*comparison.format, d.got),
                            code_text(*comparison.format, d.expected), d.ulps ? fmt::format(": {} ulp", *d.ulps) : ""));
  }
}

std::string bound_text(const BoundCheck& check) {
  if (check.has_legal_bits) return "right: another schedule of the instruction gives every bit";
  if (check.passes()) return fmt::format("right: all {} elements are within rounding", check.judged);
  if (check.outside.count != 0)
    return fmt::format("wrong: {} of {} elements are further off than rounding can explain", check.outside.count,
                       check.judged);
  if (!check.mistake.empty())
    return fmt::format("wrong: the mistake {} gives every bit; `diagnose` describes it", check.mistake);
  if (check.narrowed_to != nullptr)
    return fmt::format("wrong: the values have only the precision of {}, not of {}", check.narrowed_to->name,
                       check.format->name);
  return fmt::format("cannot tell: in {} of {} elements, rounding could hide products that were lost", check.undecided,
                     check.judged);
}

void print_bound(const BoundCheck& check, bool batched) {
  print_field("bound", bound_text(check));
  if (check.verdict() == BoundVerdict::kCannotTell)
    print_field("", "name the kernel's order, or test with a shorter K, an f32 accumulator or the exact pattern");
  if (check.passes() || check.outside.count == 0) return;
  print_clusters(check.outside);
  for (const Excess& e : check.worst) {
    print_field(&e == &check.worst.front() ? "worst" : "",
                fmt::format("{} is {}, not {:.9g}{}", place_text(e.place, batched), code_text(*check.format, e.got),
                            e.reference, e.bound == 0 ? "" : fmt::format(" +- {:.3g}", e.bound)));
  }
}

/// `[position, count]` for each count that is not zero.
Json counts_json(std::span<const Index> counts) {
  Json pairs = Json::array();
  for (const Index at : occupied(counts)) pairs.push(Json::array({at, counts[at]}));
  return pairs;
}

Json clusters_json(const Clusters& clusters) {
  Json positions = Json::array();
  for (const Index at : occupied(clusters.by_tile_position)) {
    positions.push(Json::array({at / clusters.tile_cols, at % clusters.tile_cols, clusters.by_tile_position[at]}));
  }
  return Json::object({{"rows", counts_json(clusters.by_row)},
                       {"cols", counts_json(clusters.by_col)},
                       {"tile", Json::array({clusters.tile_rows, clusters.tile_cols})},
                       {"in_tile", positions}});
}

Json ulps_json(const Comparison& comparison) {
  Json histogram = Json::array();
  for (const Index bucket : occupied(comparison.by_ulps)) {
    const auto [least, most] = bucket_range(bucket);
    histogram.push(Json::object({{"from", least}, {"to", most}, {"count", comparison.by_ulps[bucket]}}));
  }
  return Json::object({{"max", comparison.largest_ulps}, {"mean", comparison.mean_ulps()}, {"histogram", histogram}});
}

Json bound_json(const BoundCheck& check) {
  Json worst = Json::array();
  for (const Excess& e : check.worst) {
    worst.push(place_json(e.place)
                   .set("got", to_hex(*check.format, e.got))
                   .set("reference", e.reference)
                   .set("bound", e.bound));
  }
  constexpr std::array<std::string_view, 3> kVerdicts{"right", "cannot-tell", "wrong"};
  return Json::object({{"verdict", kVerdicts[static_cast<std::size_t>(check.verdict())]},
                       {"judged", check.judged},
                       {"outside", check.outside.count},
                       {"undecided", check.undecided},
                       {"narrowed_to", check.narrowed_to != nullptr ? Json(check.narrowed_to->name) : Json()},
                       {"mistake", check.mistake.empty() ? Json() : Json(check.mistake)},
                       {"legal_bits", check.has_legal_bits},
                       {"worst", worst},
                       {"clusters", clusters_json(check.outside)}});
}

}  // namespace

void print_judgement(const Judgement& judgement) {
  const Comparison& comparison = judgement.comparison;
  if (comparison.matches()) {
    print_field("identical", fmt::format("all {} {} elements{}", comparison.elements, comparison.format->name,
                                         comparison.other_nans == 0
                                             ? ", bit for bit"
                                             : fmt::format(", but for the bits of {} NaNs", comparison.other_nans)));
  } else {
    print_distances(comparison);
  }
  if (judgement.bound) {
    print_bound(*judgement.bound, judgement.batched);
  } else if (!comparison.matches()) {
    print_differences(comparison, judgement.batched);
  }
}

Json judgement_json(const Judgement& judgement) {
  const Comparison& comparison = judgement.comparison;
  const Format& format = *comparison.format;
  Json worst = Json::array();
  for (const Difference& d : comparison.worst) {
    worst.push(place_json(d.place)
                   .set("got", to_hex(format, d.got))
                   .set("expected", to_hex(format, d.expected))
                   .set("ulps", d.ulps));
  }
  return Json::object({{"match", judgement.status() == Exit::kSuccess},
                       {"identical", comparison.matches()},
                       {"format", format.name},
                       {"elements", comparison.elements},
                       {"differences", comparison.differences.count},
                       {"not_finite", comparison.not_finite},
                       {"nan", comparison.options.nans == NanMatch::kBits ? "bits" : "class"},
                       {"other_nans", comparison.other_nans},
                       {"max_error", comparison.largest_error},
                       {"ulps", ulps_json(comparison)},
                       {"worst", worst},
                       {"clusters", clusters_json(comparison.differences)},
                       {"bound", judgement.bound ? bound_json(*judgement.bound) : Json()}});
}

std::string place_text(const Place& place, bool batched) {
  return fmt::format("{}[{}][{}]", batched ? fmt::format("[{}]", place.batch) : "", place.row, place.col);
}

Json place_json(const Place& place) {
  return Json::object({{"batch", place.batch}, {"row", place.row}, {"col", place.col}});
}

std::string code_text(const Format& format, Code code) {
  return fmt::format("{} ({})", to_hex(format, code), to_decimal(format, code));
}

}  // namespace wavemma
