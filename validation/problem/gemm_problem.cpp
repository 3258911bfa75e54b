#include "wavemma/validation/problem/gemm_problem.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "wavemma/io/tensors/broadcast.h"
#include "wavemma/io/tensors/on_host.h"
#include "wavemma/sim/gemm/batch.h"
#include "wavemma/support/error.h"
#include "wavemma/validation/patterns/random.h"
#include "wavemma/validation/problem/gemm_parts.h"

namespace wavemma {
namespace {

using enum Operand;

/// A single row stands for every row, and a single column for every column.
MatrixView repeated(MatrixView view, Index rows, Index cols) {
  if ((view.rows != rows && view.rows != 1) || (view.cols != cols && view.cols != 1)) return view;
  return {view.format,
          view.data,
          rows,
          cols,
          view.rows == rows ? view.row_stride : 0,
          view.cols == cols ? view.col_stride : 0};
}

/// One number stands for a whole matrix.
MatrixView filled(const MatrixView& view, Index rows, Index cols) {
  return view.rows == 1 && view.cols == 1 ? repeated(view, rows, cols) : view;
}

/// One of the batches that the operands have together.
struct CommonBatch {
  std::span<const Index> shape;
  Index number;
};

MatrixView matrix_of(const Tensor& tensor, const CommonBatch& batch, bool transpose) {
  if (tensor.format == nullptr) return {};
  const MatrixView stored = tensor.matrix(own_batch(batch_dimensions(tensor), batch.shape, batch.number));
  return transpose ? stored.transposed() : stored;
}

/// Numbers for blocks of an operand, by line and k. A vector has one for each line, unless there is only one line.
MatrixView by_line(const Tensor& tensor, const CommonBatch& batch, bool k_is_last, Index lines) {
  return matrix_of(tensor, batch, tensor.shape.size() == 1 ? lines != 1 : !k_is_last);
}

}  // namespace

void for_each_batch(const GemmProblem& problem, std::span<const Place> sample,
                    const std::function<void(const GemmOperands&, std::span<const Cell>, const GemmOptions&)>& visit) {
  GemmOptions options = problem.options;
  if (!sample.empty()) {
    options.rows.reset();
    options.cols.reset();
  }
  const Index batches = problem.batches();
  // An empty D may claim billions of batches. One is enough to have the operands checked.
  const bool is_empty = problem.size().m == 0 || problem.size().n == 0;
  for (Index batch = 0; batch < (is_empty ? std::min<Index>(batches, 1) : batches); ++batch) {
    if (!sample.empty()) {
      const auto next = std::ranges::lower_bound(sample, batch, {}, &Place::batch);
      if (next == sample.end()) return;
      batch = next->batch;
    }
    if (problem.options.progress) {
      options.progress = [&problem, batch, batches](double done) {
        return problem.options.progress((static_cast<double>(batch) + done) / static_cast<double>(batches));
      };
    }
    std::vector<Cell> cells;
    for (const Place& place : std::ranges::equal_range(sample, batch, {}, &Place::batch)) {
      cells.push_back({place.row, place.col});
    }
    visit(problem.operands(batch), cells, options);
  }
}

GemmOperands GemmProblem::operands(Index batch) const { return operands(batch, batch_shape()); }

GemmOperands GemmProblem::operands(Index batch, std::span<const Index> shape) const {
  const CommonBatch common{shape, batch};
  const auto matrix = [&](Operand operand, bool transpose) { return matrix_of(inputs[operand], common, transpose); };
  const MatrixView a = matrix(kA, transpose_a);
  const MatrixView b = matrix(kB, transpose_b || inputs[kB].shape.size() == 1);
  const Instruction& instruction = *datapath.operation.instruction;
  GemmOperands x{.a = a,
                 .b = b,
                 .c = repeated(matrix(kC, false), a.rows, b.cols),
                 .index = matrix(kIndex, options.schedule.swap_operands ? transpose_b : transpose_a),
                 .scale_a = by_line(inputs[kScaleA], common, !transpose_a, a.rows),
                 .scale_b = by_line(inputs[kScaleB], common, transpose_b, b.cols).transposed()};
  if (!instruction.scaled()) return x;
  const Index blocks = (b.rows + instruction.scale_block - 1) / instruction.scale_block;
  x.scale_a = filled(x.scale_a, a.rows, blocks);
  x.scale_b = filled(x.scale_b, blocks, b.cols);
  return x;
}

QuantizedWeights GemmProblem::quantized_weights(Index batch) const {
  if (!weights.has(kB)) return {};
  const std::vector<Index> shape = batch_shape();
  const CommonBatch common{shape, batch};
  const MatrixView values = matrix_of(weights[kB], common, !transpose_b && weights[kB].shape.size() != 1);
  return {values, by_line(weights[kScaleB], common, transpose_b, values.rows),
          by_line(weights[kZeroB], common, transpose_b, values.rows), weight_block.n, weight_block.k};
}

GemmSize GemmProblem::size() const {
  // From the shapes alone, since there may be no batch.
  const auto sides = [&](Operand operand, bool transpose) {
    const std::vector<Index>& shape = inputs[operand].shape;
    const Index cols = shape.empty() ? 1 : shape.back();
    const Index rows = shape.size() < 2 ? 1 : shape[shape.size() - 2];
    return transpose ? std::pair(cols, rows) : std::pair(rows, cols);
  };
  const auto [m, a_k] = sides(kA, transpose_a);
  const auto [b_k, n] = sides(kB, transpose_b || inputs[kB].shape.size() == 1);
  return {m, n, options.schedule.swap_operands ? a_k : b_k};
}

std::vector<Index> GemmProblem::batch_shape() const {
  std::vector<Index> shape;
  for (const Operand operand : kGemmOperands)
    broadcast_with(shape, batch_dimensions(inputs[operand]), name_of(operand));
  return shape;
}

Index GemmProblem::batches() const { return entries_in(batch_shape()); }

const Format& GemmProblem::output_format() const {
  return result_format(datapath, options.epilogue,
                       {.scale_a = {inputs[kScaleA].format}, .scale_b = {inputs[kScaleB].format}});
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

GemmProblem with_dequantized_weights(GemmProblem problem, const Front& front) {
  if (problem.datapath.operation.instruction->scaled()) return problem;
  OperandTensors& inputs = problem.inputs;
  const Format& format = gemm_format(problem.datapath.operation, problem.options.schedule, kB);
  const bool is_quantized = !format.is_integer() && inputs.has(kB) && inputs[kB].format->is_integer();
  if (!inputs.has(kZeroB) && !(is_quantized && inputs.has(kScaleB))) return problem;
  const Index n = problem.size().n;
  const bool k_is_last = problem.transpose_b || inputs[kB].shape.size() == 1;
  Tensor b{.format = &format, .shape = inputs[kB].shape};
  OperandTensors& weights = problem.weights;
  (void)problem.batch_shape();
  for (const Operand operand : {kB, kScaleB, kZeroB}) weights[operand] = on_host(std::exchange(inputs[operand], {}));
  const std::span<const Index> batches = batch_dimensions(weights[kB]);
  for (const Tensor* more : {&weights[kScaleB], &weights[kZeroB]}) {
    std::vector<Index> together(batches.begin(), batches.end());
    broadcast_with(together, batch_dimensions(*more), "B's scales or zero points");
    if (entries_in(together) != b.batches())
      throw Error("B's scales and zero points cannot have batches that B has not");
  }

  ScaleBlock& block = problem.options.schedule.scaling.block;
  problem.weight_block = block;
  Evidence evidence;
  for (Index batch = 0; weights[kB].entries() != 0 && batch < b.batches(); ++batch) {
    const auto as_stored = [&](Operand operand) {
      const MatrixView lines = by_line(weights[operand], {batches, batch}, problem.transpose_b, n);
      return k_is_last ? lines : lines.transposed();
    };
    const QuantizedWeights quantized{weights[kB].matrix(batch), as_stored(kScaleB), as_stored(kZeroB),
                                     k_is_last ? block.n : block.k, k_is_last ? block.k : block.n};
    append_batch(b, dequantize(quantized, format, problem.options.threads, &evidence));
  }
  for (const std::string& note : evidence.notes) front.note(note);
  inputs[kB] = std::move(b);
  if (!inputs.has(kScaleA)) block = {};
  return problem;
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

/// Along the last batch dimension, an operand's matrices lie evenly apart. Stepping is far quicker than finding each.
std::vector<GemmOperands> every_batch(const GemmProblem& problem) {
  const std::vector<Index> shape = problem.batch_shape();
  // An empty D may claim billions of batches. One is enough to have the operands checked.
  const bool is_empty = problem.size().m == 0 || problem.size().n == 0;
  const Index count = is_empty ? std::min<Index>(entries_in(shape), 1) : entries_in(shape);
  const Index run = shape.empty() || is_empty ? 1 : shape.back();
  check_memory(static_cast<double>(count) * sizeof(GemmOperands), "so many batches");
  std::vector<GemmOperands> batches;
  batches.reserve(count);
  for (Index batch = 0; batch < count; batch += run) {
    const GemmOperands& first = batches.emplace_back(problem.operands(batch, shape));
    if (run == 1) continue;
    const GemmOperands second = problem.operands(batch + 1, shape);
    for (Index step = 1; step < run; ++step) {
      GemmOperands& next = batches.emplace_back(first);
      for (const auto operand : {&GemmOperands::a, &GemmOperands::b, &GemmOperands::c, &GemmOperands::index,
                                 &GemmOperands::scale_a, &GemmOperands::scale_b}) {
        (next.*operand).data += step * ((second.*operand).data - (first.*operand).data);
      }
    }
  }
  return batches;
}

TensorResult compute(const GemmProblem& problem) { return compute(problem, {}); }

TensorResult compute(const GemmProblem& problem, const ResultWatcher& watcher) {
  TensorResult result{.d = {.format = &problem.output_format(), .shape = problem.result_shape()}};
  result.evidence = problem.datapath.operation.evidence;
  const Index bytes = tensor_bytes(*result.d.format, result.d.shape, "D");
  check_memory(static_cast<double>(bytes), fmt::format("D, which is {},", shape_text(result.d.shape)));
  if (bytes != 0 && problem.sample.empty()) {
    GemmResult all = gemm_batch(problem.datapath, every_batch(problem), problem.options, watcher);
    result.d.bytes = std::move(all.d).release();
    return {std::move(result.d), std::move(all.evidence)};
  }
  const auto add = [&](const GemmOperands& x, std::span<const Cell> cells, const GemmOptions& options) {
    GemmResult part =
        cells.empty() ? gemm(problem.datapath, x, options) : gemm_cells(problem.datapath, x, cells, options);
    append_batch(result.d, std::move(part.d));
    result.evidence.lower_to(part.evidence);
  };
  for_each_batch(problem, problem.sample, add);
  return result;
}

}  // namespace wavemma
