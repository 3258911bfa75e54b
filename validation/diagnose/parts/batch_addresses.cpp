#include "wavemma/validation/diagnose/parts/batch_addresses.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <set>

#include "wavemma/support/error.h"
#include "wavemma/validation/diagnose/estimator.h"
#include "wavemma/validation/diagnose/index_maps.h"
#include "wavemma/validation/diagnose/weights.h"
#include "wavemma/validation/reference/reference.h"

namespace wavemma::diagnosis {
namespace {

constexpr const char* kFix =
    "Check that array's batch stride and the batch's index, and compute their product in 64 bits.";

/// An operand, or a part of the quantized weights that B was made from.
struct BatchedOperand {
  Operand operand;
  const char* name;
  MatrixView GemmOperands::* view = nullptr;
  MatrixView QuantizedWeights::* weights = nullptr;
};
constexpr std::array<BatchedOperand, 6> kBatchedOperands{{{Operand::kA, "A", &GemmOperands::a},
                                                          {Operand::kB, "B", &GemmOperands::b},
                                                          {Operand::kC, "C", &GemmOperands::c},
                                                          {Operand::kIndex, "the index", &GemmOperands::index},
                                                          {Operand::kScaleA, "A's scales", &GemmOperands::scale_a},
                                                          {Operand::kScaleB, "B's scales", &GemmOperands::scale_b}}};
constexpr std::array<BatchedOperand, 3> kBatchedWeights{
    {{Operand::kB, "the weights' codes", nullptr, &QuantizedWeights::values},
     {Operand::kScaleB, "the weights' scales", nullptr, &QuantizedWeights::scales},
     {Operand::kZeroB, "the weights' zero points", nullptr, &QuantizedWeights::zeros}}};

using OperandChoice = std::vector<BatchedOperand>;

/// The choices among those that differ from batch to batch, the smallest first.
std::vector<OperandChoice> choices_among(std::span<const BatchedOperand> all, const OperandTensors& tensors) {
  std::vector<OperandChoice> choices{{}};
  for (const BatchedOperand& one : all) {
    if (!tensors.has(one.operand) || tensors[one.operand].batches() == 1) continue;
    for (OperandChoice choice : std::vector(choices)) {
      choice.push_back(one);
      choices.push_back(std::move(choice));
    }
  }
  std::ranges::stable_sort(choices, {}, [](const auto& choice) { return choice.size(); });
  choices.erase(choices.begin());
  return choices;
}

/// A candidate that misses by a larger share is not worth a GEMM.
constexpr double kRoughly = 1.0 / 8;

double value_of(const GemmTest& test, const GemmOperands& operands, Cell cell) {
  const GemmOptions options{.schedule = test.options.schedule, .epilogue = test.options.epilogue, .threads = 1};
  return reference_cells(test.datapath, operands, {&cell, 1}, options).values.front();
}

/// How far `got` is from these values in the test's first cells, over its size there. It stops at the limit.
double misfit(const GemmTest& test, const MatrixView& got, const std::function<double(Cell)>& value, double limit) {
  constexpr Index kCells = 4;
  const std::span cells = std::span(test.sample).first(std::min(kCells, std::ssize(test.sample)));
  double size = 0;
  for (const Cell cell : cells) size += std::abs(got.value(cell.row, cell.col));
  double share = 0;
  for (const Cell cell : cells) {
    share += std::abs(got.value(cell.row, cell.col) - value(cell)) / size;
    if (!(share < limit)) return limit;
  }
  return share;
}

bool is_promising(const GemmTest& test, const std::function<double(Cell)>& value) {
  return misfit(test, test.got, value, kRoughly) < kRoughly;
}

/// The test's operands with the chosen ones of the batch `source`. Nothing unless that is promising.
std::optional<GemmOperands> with_operands_of(const GemmTest& test, const GemmProblem& problem, Index source,
                                             const OperandChoice& choice) {
  GemmOperands mixed = test.operands;
  for (const BatchedOperand& one : choice) mixed.*one.view = problem.operands(source).*one.view;
  if (!is_promising(test, [&](Cell cell) { return value_of(test, mixed, cell); })) return std::nullopt;
  return mixed;
}

/// The same for parts of the weights. Their columns of B are kept in `columns`.
std::optional<GemmOperands> with_weights_of(const GemmTest& test, const GemmProblem& problem, Index source,
                                            const OperandChoice& choice, Matrix& columns) try {
  const Format& format = *test.operands.b.format;
  QuantizedWeights weights = test.origins.weights;
  for (const BatchedOperand& one : choice) weights.*one.weights = problem.quantized_weights(source).*one.weights;
  Dataflow flow = test.intended;
  flow.sides[kSideB].values = WeightLoaders(weights).dequantized(format);
  Estimator estimator(test, flow);
  if (!is_promising(test, [&](Cell cell) { return estimator.estimate(cell).value().value; })) return std::nullopt;
  columns = dequantize(weights, format, test.options.threads);
  GemmOperands mixed = test.operands;
  mixed.b = MatrixView(columns).transposed();
  return mixed;
} catch (const Error&) {
  return std::nullopt;  // Such a weight is beyond the format's range.
}

PossibleCause borrowing_cause(std::span<const BatchedOperand> choice, std::span<const Index> wrong,
                              std::span<const Index> sources) {
  std::vector<const char*> names;
  std::ranges::transform(choice, std::back_inserter(names), &BatchedOperand::name);
  const Index first = wrong.front();
  const bool stays = std::ranges::max(sources) == 0;
  const bool wraps =
      !stays && first > 1 && std::ranges::equal(wrong, sources, {}, [&](Index batch) { return batch % first; });
  return {wraps ? CauseKind::kWrappedOffset : CauseKind::kWrongBatch,
          fmt::format("In {}, the kernel reads {} of {}{}.", batches_text(wrong), fmt::join(names, " and "),
                      batches_text(stays ? sources.first(1) : sources),
                      wraps ? fmt::format(": an offset wraps after {} batches", first) : ""),
          kFix};
}

/// An array as a kernel has it: dense matrices that follow each other. Memory beyond its end is taken to be zero.
class DenseBatches {
 public:
  DenseBatches(Index count, const std::function<MatrixView(Index)>& matrix, bool column_major)
      : count_(count), like_(matrix(0)) {
    // A bias is stored once, however often it is repeated.
    const Index rows = like_.row_stride == 0 ? 1 : like_.rows;
    const Index cols = like_.col_stride == 0 ? 1 : like_.cols;
    size_ = rows * cols;
    pitch_ = column_major ? rows : cols;
    like_.row_stride = rows == 1 ? 0 : column_major ? 1 : cols;
    like_.col_stride = cols == 1 ? 0 : column_major ? rows : 1;
    const Index bytes = size_ * like_.format->storage_bytes();
    memory_ = Bytes((count + 1) * bytes);
    for (Index batch = 0; batch < count; ++batch) {
      const MatrixView stored = matrix(batch).block(0, 0, rows, cols);
      copy_codes(column_major ? stored.transposed() : stored, memory_.data() + batch * bytes);
    }
  }

  /// The entries of one matrix.
  [[nodiscard]] Index size() const { return size_; }
  /// The entries of one row or column, whichever lies together.
  [[nodiscard]] Index pitch() const { return pitch_; }
  [[nodiscard]] bool has_all_of(Index start) const { return start + size_ <= count_ * size_; }
  /// The matrix that starts at this entry.
  [[nodiscard]] MatrixView from(Index start) const {
    MatrixView view = like_;
    view.data = memory_.data() + std::min(start, count_ * size_) * view.format->storage_bytes();
    return view;
  }

 private:
  Index count_;
  MatrixView like_;  ///< The shape and strides of one matrix.
  Index size_;
  Index pitch_;
  Bytes memory_;
};

/// Padding, another count of lines, another matrix's size, bytes for entries or the reverse, and no size at all.
std::set<Index> likely_strides(const DenseBatches& array, const GemmSize& gemm) {
  constexpr Index kMostLines = 256;
  constexpr Index kMostPadding = 4096;
  const Index size = array.size();
  const Index pitch = array.pitch();
  std::set<Index> strides{gemm.m * gemm.k, gemm.k * gemm.n, gemm.m * gemm.n, 1, pitch};
  for (const Index factor : {2, 4}) strides.insert({size * factor, size / factor});
  for (Index unit = 1; unit <= kMostPadding; unit *= 2)
    strides.insert({size + unit, round_up(size, unit), round_up(size, unit * pitch)});
  for (Index lines = -kMostLines; lines <= kMostLines; ++lines) strides.insert(size + lines * pitch);
  std::erase_if(strides, [&](Index stride) { return stride <= 0 || stride == size; });
  return strides;
}

/// An array, and what follows if the kernel takes a batch's matrix of it from elsewhere.
struct StridedArray {
  DenseBatches array;
  std::string action;  ///< Follows "The kernel".
  /// Of the second batch.
  std::function<double(const MatrixView&, double limit)> misfit_with;
  std::function<std::unique_ptr<GemmTest>(Index batch, const MatrixView&)> test_with;
};

StridedArray strided_operand(const BatchedTest& batches, const GemmTest& second, const BatchedOperand& operand,
                             bool column_major) {
  const GemmProblem& problem = batches.problem();
  const auto with = [view = operand.view](GemmOperands operands, const MatrixView& matrix) {
    operands.*view = matrix;
    return operands;
  };
  return {{batches.count(), [&](Index batch) { return problem.operands(batch).*operand.view; }, column_major},
          fmt::format("reads {}", operand.name),
          [&second, with](const MatrixView& matrix, double limit) {
            const GemmOperands seen = with(second.operands, matrix);
            return misfit(second, second.got, [&](Cell cell) { return value_of(second, seen, cell); }, limit);
          },
          [&batches, with](Index batch, const MatrixView& matrix) {
            return batches.test_of(batch, with(batches.problem().operands(batch), matrix));
          }};
}

StridedArray strided_output(const BatchedTest& batches, const GemmTest& second, bool column_major) {
  return {{batches.count(), [&](Index batch) { return batches.got_of(batch).as(*second.got.format); }, column_major},
          "writes D",
          [&second, right = std::make_shared<Estimator>(second, second.intended)](const MatrixView& got, double limit) {
            return misfit(second, got, [&](Cell cell) { return right->estimate(cell).value().value; }, limit);
          },
          [&problem = batches.problem()](Index batch, const MatrixView& got) {
            return make_test(problem.datapath, problem.operands(batch), got, problem.options);
          }};
}

/// Only the best is worth a GEMM, since with a small bias every stride is roughly right. 0 if none stands out.
Index best_stride(const StridedArray& strided, const GemmSize& gemm) {
  constexpr double kFarBetter = 4;
  const DenseBatches& array = strided.array;
  double least = strided.misfit_with(array.from(array.size()), kFarBetter * kRoughly) / kFarBetter;
  Index best = 0;
  for (const Index stride : likely_strides(array, gemm)) {
    if (const double own = strided.misfit_with(array.from(stride), least); own < least) {
      least = own;
      best = stride;
    }
  }
  return best;
}

/// Nothing unless the second batch is right with the best stride, and so are all others that stay within the array.
std::optional<Cause> stride_cause(const BatchedTest& batches, const StridedArray& strided,
                                  const MatrixJudge& judge) try {
  const DenseBatches& array = strided.array;
  const Index stride = best_stride(strided, batches.problem().size());
  if (stride == 0) return std::nullopt;
  std::vector<Index> beyond;
  bool exact = true;
  for (Index batch = 1; batch < batches.count(); ++batch) {
    const bool is_within = array.has_all_of(batch * stride);
    const std::optional<Diagnosis> accepted = judge.accept(*strided.test_with(batch, array.from(batch * stride)));
    if (!accepted && (is_within || batch == 1)) return std::nullopt;
    if (!is_within) beyond.push_back(batch);
    exact = exact && accepted && accepted->has_bits_as_named;
  }
  std::string text =
      fmt::format("The kernel {} with a batch stride of {}, not {}.", strided.action, stride, array.size());
  if (!beyond.empty()) text += fmt::format(" That takes {} beyond its end.", batches_text(beyond));
  return reported({CauseKind::kWrongStride, text, kFix}, exact, 0);
} catch (const Error&) {
  return std::nullopt;  // A sparse operand that starts within a group may not be sparse.
}

}  // namespace

std::optional<Cause> borrowed_operands(const BatchedTest& batches, std::span<const Index> wrong,
                                       const MatrixJudge& judge) {
  const GemmProblem& problem = batches.problem();
  std::vector<OperandChoice> choices = choices_among(kBatchedOperands, problem.inputs);
  std::ranges::move(choices_among(kBatchedWeights, problem.weights), std::back_inserter(choices));
  for (const OperandChoice& choice : choices) {
    std::vector<Index> sources;
    bool exact = true;
    const auto has_source = [&](Index batch) {
      const std::unique_ptr<GemmTest> test = batches.test_of(batch);
      // Most follow on from the one before.
      for (Index turn = 0, first = sources.empty() ? 0 : sources.back(); turn < batches.count(); ++turn) {
        const Index source = (first + turn) % batches.count();
        if (source == batch) continue;
        Matrix columns;
        const std::optional<GemmOperands> mixed = choice.front().view != nullptr
                                                      ? with_operands_of(*test, problem, source, choice)
                                                      : with_weights_of(*test, problem, source, choice, columns);
        if (!mixed) continue;
        const std::optional<Diagnosis> accepted = judge.accept(*batches.test_of(batch, *mixed));
        if (!accepted) continue;
        sources.push_back(source);
        exact = exact && accepted->has_bits_as_named;
        return true;
      }
      return false;
    };
    if (std::ranges::all_of(wrong, has_source)) return reported(borrowing_cause(choice, wrong, sources), exact, 0);
  }
  return std::nullopt;
}

std::optional<Cause> wrong_batch_stride(const BatchedTest& batches, std::span<const Index> wrong,
                                        const MatrixJudge& judge) {
  if (wrong.front() != 1 || std::ssize(wrong) != batches.count() - 1) return std::nullopt;
  const std::unique_ptr<GemmTest> second = batches.test_of(1);
  const OperandTensors& inputs = batches.problem().inputs;
  for (const bool column_major : {false, true}) {
    if (auto cause = stride_cause(batches, strided_output(batches, *second, column_major), judge)) return cause;
    for (const BatchedOperand& operand : kBatchedOperands) {
      const Tensor& given = inputs[operand.operand];
      if (!inputs.has(operand.operand) || given.entries() == 0 || given.batches() != batches.count()) continue;
      if (auto cause = stride_cause(batches, strided_operand(batches, *second, operand, column_major), judge))
        return cause;
    }
  }
  return std::nullopt;
}

}  // namespace wavemma::diagnosis
