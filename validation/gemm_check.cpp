#include "wavemma/validation/gemm_check.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "wavemma/isa/error.h"
#include "wavemma/sim/gemm/checks.h"
#include "wavemma/validation/gemm_parts.h"
#include "wavemma/validation/random.h"
#include "wavemma/validation/reference/reference.h"

namespace wavemma {
namespace {

Reference reference_of(const GemmProblem& problem, std::span<const Place> sample, Bounds bounds) {
  Reference all;
  const auto add = [&](Reference part) {
    append(all.values, std::move(part.values));
    append(all.bounds, std::move(part.bounds));
  };
  for_each_batch(
      problem, sample,
      [&](const GemmOperands& x, const GemmOptions& options) {
        add(reference_product(problem.datapath, x, options, bounds));
      },
      [&](const GemmOperands& x, std::span<const Cell> cells, const GemmOptions& options) {
        add(reference_cells(problem.datapath, x, cells, options, bounds));
      });
  return all;
}

/// Calls visit(entry, place, code) for each entry of the result, with the code that `got` has for it.
template <class Visit>
void for_each_got(const GemmProblem& problem, const Tensor& got, Visit visit) {
  check_result_shape(problem, got);
  const Places places(problem);
  const bool is_whole = got.shape == problem.whole_shape();
  for (Index entry = 0; entry < places.count(); ++entry) {
    const Place place = places[entry];
    visit(entry, place, got.at(is_whole ? places.in_whole(place) : entry));
  }
}

/// Some entries of a result, and their reference values.
struct Probe {
  std::vector<Index> entries;
  std::vector<double> reference;
};

/// Each element of a sample costs a row and a column of decoding, so fewer of them are probed.
Probe probe_sample(const GemmProblem& problem) {
  constexpr Index kElements = 256;
  Probe probe{.entries = random_subset(std::ssize(problem.sample), kElements, {})};
  std::vector<Place> places(probe.entries.size());
  std::ranges::transform(probe.entries, places.begin(), [&](Index entry) { return problem.sample[entry]; });
  probe.reference = reference_of(problem, places, Bounds::kSkip).values;
  return probe;
}

/// Where some rows and columns of the first batch cross.
Probe probe_grid(const GemmProblem& problem) {
  constexpr Index kSide = 64;
  const Places places(problem);
  const std::vector<Index> rows = random_subset(places.rows.count(), kSide, {0});
  const std::vector<Index> cols = random_subset(places.cols.count(), kSide, {1});
  GemmOptions options = problem.options;
  options.rows.emplace();
  options.cols.emplace();
  Probe probe;
  for (const Index col : cols) options.cols->push_back(places.cols[col]);
  for (const Index row : rows) {
    options.rows->push_back(places.rows[row]);
    for (const Index col : cols) probe.entries.push_back(row * places.cols.count() + col);
  }
  probe.reference = reference_product(problem.datapath, problem.operands(0), options).values;
  return probe;
}

}  // namespace

void check_result_shape(const GemmProblem& problem, const Tensor& got) {
  const std::vector<Index> whole = problem.whole_shape();
  const std::vector<Index> part = problem.result_shape();
  if (*got.format == problem.output_format() && (got.shape == whole || got.shape == part)) return;
  throw Error(fmt::format("the result to check is {} in {}, but D is {} in {}{}", shape_text(got.shape),
                          got.format->name, shape_text(whole), problem.output_format().name,
                          part == whole ? "" : fmt::format(", and its computed part {}", shape_text(part))));
}

CompareOptions compare_defaults(const Instruction& instruction, const Evidence& evidence, const GemmOptions& options) {
  const bool swapped = options.schedule.swap_operands;
  return {.nans = nan_match_for(evidence, options),
          .tile_rows = swapped ? instruction.n : instruction.m,
          .tile_cols = swapped ? instruction.m : instruction.n};
}

void adopt_narrower_format(GemmProblem& problem, const Tensor& got) {
  const Format& own = *problem.datapath.d;
  const bool is_narrower = !own.is_integer() && !got.format->is_integer() && got.format->width() < own.width();
  if (is_narrower && problem.options.epilogue.format == nullptr) problem.options.epilogue.format = got.format;
}

Comparison compare_result(const GemmProblem& problem, const Tensor& d, const Tensor& got,
                          const CompareOptions& options) {
  if (problem.sample.empty() && !problem.options.rows && !problem.options.cols) return compare(got, d, options);
  Comparison comparison(*d.format, options);
  for_each_got(problem, got,
               [&](Index entry, const Place& place, Code code) { comparison.add(place, code, d.at(entry)); });
  return comparison;
}

BoundCheck check_bound(const GemmProblem& problem, const Tensor& got, const CompareOptions& options) {
  const auto check_batch = [&](const GemmOperands& x, const GemmOptions& options_of_batch) {
    check_gemm(problem.datapath.operation, x, options_of_batch);
  };
  for_each_batch(problem, {}, check_batch, {});
  check_result_shape(problem, got);
  const Reference reference = reference_of(problem, problem.sample, Bounds::kCompute);
  BoundCheck check(*got.format, options);
  for_each_got(problem, got, [&](Index entry, const Place& place, Code code) {
    check.add(place, code, reference.values[entry], reference.bounds[entry]);
  });
  return check;
}

std::optional<ErrorSummary> measure_error(const GemmProblem& problem, const Tensor& d) {
  if (changes_signs(problem.datapath.operation)) return std::nullopt;
  const Probe probe = problem.sample.empty() ? probe_grid(problem) : probe_sample(problem);
  ErrorSummary summary;
  double error_norm = 0;
  double reference_norm = 0;
  for (std::size_t i = 0; i < probe.entries.size(); ++i) {
    const double error = std::abs(to_double(*d.format, d.at(probe.entries[i])) - probe.reference[i]);
    if (!std::isfinite(error)) continue;
    ++summary.elements;
    summary.largest = std::max(summary.largest, error);
    error_norm = std::hypot(error_norm, error);
    reference_norm = std::hypot(reference_norm, probe.reference[i]);
  }
  summary.relative = error_norm == 0 ? 0 : error_norm / reference_norm;
  return summary;
}

}  // namespace wavemma
