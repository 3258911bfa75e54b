#include "wavemma/validation/compare/gemm_check.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "wavemma/support/error.h"
#include "wavemma/validation/diagnose/diagnose.h"
#include "wavemma/validation/patterns/random.h"
#include "wavemma/validation/problem/gemm_parts.h"
#include "wavemma/validation/reference/rounding_check.h"

namespace wavemma {
namespace {

void check_shape_and_format(const GemmProblem& problem, const Tensor& got, const Format& format) {
  const std::vector<Index> whole = problem.whole_shape();
  const std::vector<Index> part = problem.result_shape();
  if (*got.format == format && (got.shape == whole || got.shape == part)) return;
  throw Error(fmt::format("the result to check is {} in {}, but D is {} in {}{}", shape_text(got.shape),
                          got.format->name, shape_text(whole), problem.output_format().name,
                          part == whole ? "" : fmt::format(", and its computed part {}", shape_text(part))));
}

bool computes_all(const GemmProblem& problem) {
  return problem.sample.empty() && !problem.options.rows && !problem.options.cols;
}

/// A function that gives the code in a kernel's output, all of D or the computed part, for an entry of the result.
auto code_reader(const GemmProblem& problem, const Tensor& got) {
  const bool is_whole = got.shape == problem.whole_shape();
  const Places places(problem);
  return [=, &got](Index entry) { return got.at(is_whole ? places.in_whole(places[entry]) : entry); };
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
  for_each_batch(problem, places, [&](const GemmOperands& x, std::span<const Cell> cells, const GemmOptions& options) {
    append(probe.reference, reference_cells(problem.datapath, x, cells, options).values);
  });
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
  check_shape_and_format(problem, got, problem.output_format());
}

CompareOptions compare_defaults(const Instruction& instruction, const Evidence& evidence, const GemmOptions& options) {
  const bool swapped = options.schedule.swap_operands;
  return {.nans = nan_match_for(evidence, options),
          .tile_rows = swapped ? instruction.n : instruction.m,
          .tile_cols = swapped ? instruction.m : instruction.n};
}

CompareOptions compare_defaults(const GemmProblem& problem, const Evidence& evidence) {
  const Instruction& instruction = *problem.datapath.operation.instruction;
  CompareOptions options = compare_defaults(instruction, evidence, problem.options);
  if (!instruction.scaled() && (problem.inputs.has(Operand::kScaleA) || problem.inputs.has(Operand::kScaleB)))
    options.nans = NanMatch::kClass;
  return options;
}

Comparison compare_result(const GemmProblem& problem, const Tensor& d, const Tensor& got,
                          const CompareOptions& options) {
  if (computes_all(problem)) return compare(got, d, options);
  check_result_shape(problem, got);
  const Places places(problem);
  const auto got_at = code_reader(problem, got);
  Comparison comparison(*d.format, options);
  for (Index entry = 0; entry < places.count(); ++entry) comparison.add(places[entry], got_at(entry), d.at(entry));
  return comparison;
}

BoundCheck check_bound(const GemmProblem& problem, const Tensor& got, const CompareOptions& options) {
  check_shape_and_format(problem, got, *got.format);
  const Places places(problem);
  const auto got_at = code_reader(problem, got);
  GemmOptions declared = problem.options;
  declared.epilogue.format = &problem.output_format();
  RoundingCheck rounding(problem.datapath, problem.size().k, declared, *got.format, options);
  Index entry = 0;
  const auto add = [&](const ElementSums& sums) {
    rounding.add(places[entry], got_at(entry), sums);
    ++entry;
  };
  for_each_batch(problem, problem.sample,
                 [&](const GemmOperands& x, std::span<const Cell> cells, const GemmOptions& of_batch) {
                   cells.empty() ? for_each_sum(problem.datapath, x, of_batch, add)
                                 : for_each_sum(problem.datapath, x, cells, of_batch, add);
                 });
  BoundCheck check = rounding.result();
  if (check.passes() && computes_all(problem)) check.mistake = exact_mistake_in(problem, got, check.differing);
  check.has_legal_bits = !check.passes() && computes_all(problem) && has_legal_bits(problem, got, kAnySchedule);
  return check;
}

std::optional<ErrorSummary> measure_error(const GemmProblem& problem, const Tensor& d) {
  if (problem.datapath.operation.signs.changes_values()) return std::nullopt;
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
