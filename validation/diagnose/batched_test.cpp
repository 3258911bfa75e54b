#include "wavemma/validation/diagnose/batched_test.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "wavemma/io/tensors/broadcast.h"
#include "wavemma/support/error.h"

namespace wavemma::diagnosis {
namespace {

/// An unsigned array holds codes: of D's format, or else of bf16, for which NumPy has no type.
MatrixView as_numbers(const MatrixView& got, const Format& expected) {
  if (!got.present() || !got.format->is_integer() || got.format->is_signed || *got.format == expected) return got;
  if (*got.format == code_format(expected)) return got.as(container_format(expected));
  if (*got.format == kU16) return got.as(kBf16);
  throw Error(fmt::format("the output is {}, which holds neither numbers nor codes of {}; name its format",
                          got.format->name, expected.name));
}

/// Throws Error unless the output has the shape of D. Returns how many batches hold anything.
Index checked_batches(const GemmProblem& problem, const Tensor& got) {
  if (!problem.sample.empty()) throw Error("a diagnosis needs all of D, not a sample");
  const GemmSize size = problem.size();
  const Index batches = problem.batches();
  const bool is_vector =
      got.shape.size() == 1 && batches == 1 && std::min(size.m, size.n) == 1 && got.entries() == size.m * size.n;
  const bool is_stack =
      got.shape == problem.whole_shape() || (batches == 1 && got.shape.size() >= 2 && got.batches() == 1 &&
                                             got.shape.back() == size.n && got.shape.end()[-2] == size.m);
  if (!is_vector && !is_stack)
    throw Error(fmt::format("the output is {}, but D is {}", shape_text(got.shape), shape_text(problem.whole_shape())));
  return got.entries() == 0 && batches > 1 ? 0 : batches;  // There may be billions of empty batches.
}

/// Does nothing for an array that is dense but for a transposition, which the search tries anyway.
void add_view(Origins& origins, Operand operand, const Tensor& array, Index batch) {
  if (array.strides.size() < 2 || array.entries() == 0 || std::ranges::min(array.strides) < 0) return;
  Index last = 0;
  for (std::size_t axis = 0; axis < array.shape.size(); ++axis) last += (array.shape[axis] - 1) * array.strides[axis];
  // Only what lies between its first entry and its last is sure to be in the same allocation.
  if (last + 1 < array.entries()) return;
  const MatrixView first = array.matrix();
  const bool has_dense_matrices =
      (first.rows - 1) * first.row_stride + (first.cols - 1) * first.col_stride + 1 == first.rows * first.cols;
  const Tensor dense{.format = array.format, .shape = array.shape, .borrowed = array.data()};
  if (has_dense_matrices && array.matrix(batch).data == dense.matrix(batch).data) return;
  origins.views.push_back({operand, array.strides, dense.matrix(batch)});
}

}  // namespace

std::unique_ptr<GemmTest> make_test(const Datapath& datapath, const GemmOperands& operands, const MatrixView& got,
                                    GemmOptions options, Origins origins) {
  const MatrixView numbers = as_numbers(got, result_format(datapath, options.epilogue, operands));
  const Format& own = result_format(datapath, {}, operands);
  if (numbers.present() && options.epilogue.format == nullptr && !numbers.format->is_integer() &&
      numbers.format->width() < own.width() + (own.is_integer() ? 1 : 0))
    options.epilogue.format = numbers.format;
  if (options.epilogue.format == nullptr && own != *datapath.d) options.epilogue.format = &own;
  return std::make_unique<GemmTest>(datapath, operands, numbers, std::move(options), std::move(origins));
}

Origins origins_of(const GemmOperands& operands, const DiagnoseOptions& options) {
  const auto whole = [](const Tensor& tensor) { return tensor.format != nullptr ? tensor.matrix() : MatrixView(); };
  Origins origins{{whole(options.unrounded_a), whole(options.unrounded_b)}};
  for (const auto& [operand, view] : {std::pair(Operand::kA, operands.a),
                                      {Operand::kB, operands.b},
                                      {Operand::kC, operands.c},
                                      {Operand::kScaleA, operands.scale_a},
                                      {Operand::kScaleB, operands.scale_b}}) {
    if (view.present())
      add_view(origins, operand,
               {.format = view.format,
                .shape = {view.rows, view.cols},
                .borrowed = view.data,
                .strides = {view.row_stride, view.col_stride}},
               0);
  }
  return origins;
}

BatchedTest::BatchedTest(const GemmProblem& problem, const Tensor& got, const DiagnoseOptions& options)
    : problem_(problem), got_(got), options_(options), count_(checked_batches(problem, got)) {}

std::unique_ptr<GemmTest> BatchedTest::test_of(Index batch) const {
  Origins origins{
      {unrounded_of(options_.unrounded_a, Operand::kA, batch), unrounded_of(options_.unrounded_b, Operand::kB, batch)}};
  for (const Operand operand : {Operand::kA, Operand::kB, Operand::kC, Operand::kD, Operand::kScaleA, Operand::kScaleB})
    add_view(origins, operand, options_.arrays[operand], batch_of(options_.arrays[operand], batch));
  if (options_.widening) origins.target = options_.widening->target;
  origins.weights = problem_.quantized_weights(batch);
  return make_test(problem_.datapath, problem_.operands(batch), got_of(batch), problem_.options, std::move(origins));
}

std::unique_ptr<GemmTest> BatchedTest::test_of(Index batch, const GemmOperands& operands) const {
  return make_test(problem_.datapath, operands, got_of(batch), problem_.options);
}

Index BatchedTest::batch_of(const Tensor& operand, Index batch) const {
  return own_batch(batch_dimensions(operand), problem_.batch_shape(), batch);
}

MatrixView BatchedTest::got_of(Index batch) const {
  const MatrixView output = got_.matrix(batch);
  return output.rows == problem_.size().m ? output : output.transposed();
}

/// Absent unless the tensor has the operand's values before they were rounded.
MatrixView BatchedTest::unrounded_of(const Tensor& tensor, Operand operand, Index batch) const {
  if (tensor.format == nullptr || tensor.untyped || tensor.format->is_integer() ||
      tensor.shape != problem_.inputs[operand].shape)
    return {};
  const MatrixView stored = tensor.matrix(batch_of(tensor, batch));
  return (operand == Operand::kA ? problem_.transpose_a : problem_.transpose_b) ? stored.transposed() : stored;
}

}  // namespace wavemma::diagnosis
