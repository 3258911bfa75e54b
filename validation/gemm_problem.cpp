#include "wavemma/validation/gemm_problem.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "wavemma/isa/error.h"
#include "wavemma/sim/gemm/checks.h"
#include "wavemma/validation/random.h"
#include "wavemma/validation/reference.h"

namespace wavemma {
namespace {

using enum Operand;

/// The rows, or the columns, that are computed.
struct Selected {
  const std::optional<std::vector<Index>>& chosen;
  Index all;

  [[nodiscard]] Index count() const { return chosen ? std::ssize(*chosen) : all; }
  [[nodiscard]] Index operator[](Index number) const { return chosen ? (*chosen)[number] : number; }
};

/// Where each entry of a result lies in D.
class Places {
 public:
  explicit Places(const GemmProblem& problem)
      : rows{problem.options.rows, problem.size().m},
        cols{problem.options.cols, problem.size().n},
        sample_(problem.sample),
        batches_(problem.batches()) {}

  [[nodiscard]] Index count() const {
    return sample_.empty() ? batches_ * rows.count() * cols.count() : std::ssize(sample_);
  }
  [[nodiscard]] Place operator[](Index entry) const {
    if (!sample_.empty()) return sample_[entry];
    const Index line = entry / cols.count();
    return {line / rows.count(), rows[line % rows.count()], cols[entry % cols.count()]};
  }
  /// The place's position in a tensor with all of D.
  [[nodiscard]] Index in_whole(const Place& place) const {
    return (place.batch * rows.all + place.row) * cols.all + place.col;
  }

  Selected rows;
  Selected cols;

 private:
  std::span<const Place> sample_;
  Index batches_;
};

/// Calls whole(operands, options) for each batch; with a sample, some(operands, cells, options) for each that it meets.
void for_each_batch(const GemmProblem& problem, std::span<const Place> sample,
                    const std::function<void(const GemmOperands&, const GemmOptions&)>& whole,
                    const std::function<void(const GemmOperands&, std::span<const Cell>, const GemmOptions&)>& some) {
  GemmOptions options = problem.options;
  if (!sample.empty()) {
    options.rows.reset();
    options.cols.reset();
  }
  const Index batches = problem.batches();
  for (Index batch = 0; batch < batches; ++batch) {
    if (problem.options.progress) {
      options.progress = [&problem, batch, batches](double done) {
        return problem.options.progress((static_cast<double>(batch) + done) / static_cast<double>(batches));
      };
    }
    std::vector<Cell> cells;
    for (const Place& place : std::ranges::equal_range(sample, batch, {}, &Place::batch)) {
      cells.push_back({place.row, place.col});
    }
    if (sample.empty()) whole(problem.operands(batch), options);
    if (!cells.empty()) some(problem.operands(batch), cells, options);
  }
}

template <class T>
void append(std::vector<T>& all, std::vector<T> more) {
  if (all.empty()) {
    all = std::move(more);
  } else {
    all.insert(all.end(), more.begin(), more.end());
  }
}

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

GemmOperands GemmProblem::operands(Index batch) const {
  const auto matrix = [&](Operand operand, bool transpose) {
    if (!inputs.has(operand)) return MatrixView();
    const MatrixView stored = inputs[operand].matrix(inputs[operand].batches() == 1 ? 0 : batch);
    return transpose ? stored.transposed() : stored;
  };
  return {.a = matrix(kA, transpose_a),
          .b = matrix(kB, transpose_b),
          .c = matrix(kC, false),
          .index = matrix(kIndex, options.schedule.swap_operands ? transpose_b : transpose_a),
          .scale_a = matrix(kScaleA, transpose_a),
          .scale_b = matrix(kScaleB, transpose_b)};
}

GemmSize GemmProblem::size() const {
  const GemmOperands first = operands(0);
  return {first.a.rows, first.b.cols, options.schedule.swap_operands ? first.a.cols : first.b.rows};
}

std::vector<Index> GemmProblem::batch_shape() const {
  std::vector<Index> shape;
  std::optional<Operand> batched;
  for (const Operand operand : kAllOperands) {
    const Tensor& tensor = inputs[operand];
    if (tensor.shape.size() <= 2) continue;
    const std::vector<Index> own(tensor.shape.begin(), tensor.shape.end() - 2);
    if (tensor.batches() == 1) {
      if (!batched && own.size() > shape.size()) shape = own;
    } else if (batched && own != shape) {
      throw Error(fmt::format("{} has {} batches, but {} has {}; give each operand the same batches, or one matrix",
                              name_of(*batched), shape_text(shape), name_of(operand), shape_text(own)));
    } else {
      shape = own;
      batched = operand;
    }
  }
  return shape;
}

Index GemmProblem::batches() const { return Tensor{.shape = whole_shape()}.batches(); }

const Format& GemmProblem::output_format() const {
  return options.epilogue.format != nullptr ? *options.epilogue.format : *datapath.d;
}

std::vector<Index> GemmProblem::whole_shape() const {
  std::vector<Index> shape = batch_shape();
  append(shape, {size().m, size().n});
  return shape;
}

std::vector<Index> GemmProblem::result_shape() const {
  if (!sample.empty()) return {std::ssize(sample)};
  const Places places(*this);
  std::vector<Index> shape = batch_shape();
  append(shape, {places.rows.count(), places.cols.count()});
  return shape;
}

OperandTensors to_tensors(GemmData data) {
  OperandTensors tensors;
  for (const Operand operand : kAllOperands) {
    if (operand != kD && data[operand].present()) tensors[operand] = to_tensor(std::move(data[operand]));
  }
  return tensors;
}

std::vector<Place> choose_sample(const GemmProblem& problem, Index count, std::uint64_t seed) {
  constexpr Index kSampleStream = 9;
  const Places places(problem);
  std::vector<Place> sample;
  for (const Index entry : random_subset(places.count(), count, Random{seed}[kSampleStream])) {
    sample.push_back(places[entry]);
  }
  return sample;
}

TensorResult compute(const GemmProblem& problem) {
  TensorResult result{.d = {.format = &problem.output_format(), .shape = problem.result_shape()}};
  result.evidence = problem.datapath.operation.evidence;
  const Index bytes = tensor_bytes(*result.d.format, result.d.shape, "D");
  const auto add = [&](GemmResult part) {
    append(result.d.bytes, std::move(part.d).release());
    result.d.bytes.reserve(bytes);
    result.evidence.layout = std::min(result.evidence.layout, part.evidence.layout);
    result.evidence.arithmetic = std::min(result.evidence.arithmetic, part.evidence.arithmetic);
    for (const std::string& note : part.evidence.notes) result.evidence.add_note(note);
  };
  for_each_batch(
      problem, problem.sample,
      [&](const GemmOperands& x, const GemmOptions& options) { add(gemm(problem.datapath, x, options)); },
      [&](const GemmOperands& x, std::span<const Cell> cells, const GemmOptions& options) {
        add(gemm_cells(problem.datapath, x, cells, options));
      });
  return result;
}

void check_result_shape(const GemmProblem& problem, const Tensor& got) {
  const std::vector<Index> whole = problem.whole_shape();
  const std::vector<Index> part = problem.result_shape();
  if (*got.format == problem.output_format() && (got.shape == whole || got.shape == part)) return;
  throw Error(fmt::format("the result to check is {} in {}, but D is {} in {}{}", shape_text(got.shape),
                          got.format->name, shape_text(whole), problem.output_format().name,
                          part == whole ? "" : fmt::format(", and its computed part {}", shape_text(part))));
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
  for (Index batch = 0; batch < problem.batches(); ++batch) {
    check_gemm(problem.datapath.operation, problem.operands(batch), problem.options);
  }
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
