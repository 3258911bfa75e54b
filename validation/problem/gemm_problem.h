// A GEMM as a user poses it: on tensors, perhaps transposed or batched, and perhaps for only part of D.
#pragma once

#include <span>
#include <vector>

#include "wavemma/io/front.h"
#include "wavemma/io/operands/operand_tensors.h"
#include "wavemma/sim/gemm/weights.h"
#include "wavemma/validation/compare/comparison.h"
#include "wavemma/validation/patterns/patterns.h"

namespace wavemma {

struct GemmProblem {
  Datapath datapath;
  GemmOptions options;
  /// Dimensions before the last two count batches. They are broadcast as in NumPy, and so are the rows and columns of
  /// C. A vector B is a column, and one number fills the scales.
  OperandTensors inputs;
  /// The tensors hold the operand transposed, and with it its scales and its index.
  bool transpose_a = false;
  bool transpose_b = false;
  /// If not empty, only these elements are computed, whatever rows and columns the options select. Sorted by batch.
  std::vector<Place> sample;
  /// If B was dequantized: b, scale_b and zero_b as they were given.
  OperandTensors weights;
  ScaleBlock weight_block;  ///< As it was stated for them.

  [[nodiscard]] GemmOperands operands(Index batch) const;
  /// The same, sooner, for a caller that has the batch_shape.
  [[nodiscard]] GemmOperands operands(Index batch, std::span<const Index> shape) const;
  /// With a row for each column of B. Absent unless B was dequantized.
  [[nodiscard]] QuantizedWeights quantized_weights(Index batch) const;
  [[nodiscard]] GemmSize size() const;
  /// Throws Error if the operands' batches cannot be broadcast.
  [[nodiscard]] std::vector<Index> batch_shape() const;
  [[nodiscard]] Index batches() const;
  [[nodiscard]] const Format& output_format() const;

  [[nodiscard]] std::vector<Index> whole_shape() const;
  /// The shape of the part that is computed. A sample is a vector.
  [[nodiscard]] std::vector<Index> result_shape() const;
};

/// If B holds quantized weights, moves them to `weights`, and makes B what the instruction reads.
[[nodiscard]] GemmProblem with_dequantized_weights(GemmProblem problem, const Front& front = {});

/// Moves the matrices into tensors.
[[nodiscard]] OperandTensors to_tensors(GemmData data);

/// `count` different elements among the selected rows and columns, or all if there are no more.
[[nodiscard]] std::vector<Place> choose_sample(const GemmProblem& problem, Index count, std::uint64_t seed);

struct TensorResult {
  Tensor d;
  Evidence evidence;
};

/// The options' `progress` runs from 0 to 1 over all batches.
[[nodiscard]] TensorResult compute(const GemmProblem& problem);

}  // namespace wavemma
