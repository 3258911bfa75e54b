#include "problem.h"

#include <cmath>
#include <random>
#include <utility>

#include "wavemma/sim/convert.h"
#include "wavemma/sim/mx.h"
#include "wavemma/validation/patterns/random.h"

namespace wavemma::bench {
namespace {

Matrix draw(const Format& format, Index rows, Index cols, Data data, std::mt19937_64& random) {
  std::normal_distribution<double> normal(0, format.is_integer() ? 1 << (format.width() - 3) : 1);
  std::uniform_real_distribution<double> exponent(-20, 20);
  Matrix matrix(format, rows, cols);
  for (Index row = 0; row < rows; ++row) {
    for (Index col = 0; col < cols; ++col) {
      double value = normal(random);
      if (data == Data::kSpread) value = std::copysign(std::exp2(exponent(random)), value);
      if (data == Data::kSoftmax)
        value = std::exp(11.3 * std::min(value - 3.3, 0.0));  // The largest of 1,024 is near 3.3.
      if (data == Data::kTiny) value *= 1e-20;
      if (data == Data::kHalfZeros && random() % 2 == 0) value = 0;
      matrix.set(row, col,
                 data == Data::kAnyBits ? random() & format.code_mask()
                                        : encode(format, value, {.overflow = Overflow::kSaturate}));
    }
  }
  return matrix;
}

Matrix draw_index(Index rows, Index stored_values, std::mt19937_64& random) {
  Matrix index(kU2, rows, stored_values);
  for (Index row = 0; row < rows; ++row) {
    for (Index stored = 0; stored < stored_values; stored += 2) {
      const Code first = random() % 3;
      index.set(row, stored, first);
      index.set(row, stored + 1, first + 1 + random() % (3 - first));
    }
  }
  return index;
}

template <class Source>
Matrix moved(const Matrix& matrix, const Source& source) {
  Matrix result = matrix;
  for (Index row = 0; row < matrix.rows(); ++row) {
    for (Index col = 0; col < matrix.cols(); ++col) {
      const Cell from = source(row, col);
      result.set(row, col, matrix.at(from.row, from.col));
    }
  }
  return result;
}

Matrix with_tiles_transposed(const Matrix& d) {
  return moved(d, [](Index row, Index col) { return Cell{row / 16 * 16 + col % 16, col / 16 * 16 + row % 16}; });
}

}  // namespace

GemmData make_problem(const Operation& operation, const GemmSize& size, Data data) {
  const Instruction& i = *operation.instruction;
  std::mt19937_64 random(1);
  Matrix a = draw(i.scaled() ? kF32 : *operation.a, size.m, i.sparse ? size.k / 2 : size.k, data, random);
  Matrix b =
      draw(i.scaled() ? kF32 : *operation.b, size.k, size.n, data == Data::kSoftmax ? Data::kNormal : data, random);
  if (data == Data::kOneNan && a.format().has_nan()) a.set(size.m / 2, 0, a.format().nan());
  if (!i.scaled()) {
    return {
        .a = std::move(a), .b = std::move(b), .index = i.sparse ? draw_index(size.m, size.k / 2, random) : Matrix()};
  }
  MxMatrix mx_a = quantize_mx(a, *operation.a, {.scale = operation.scale_a, .block = i.scale_block});
  MxMatrix mx_b = quantize_mx(b, *operation.b,
                              {.scale = operation.scale_b, .block = i.scale_block, .axis = BlockAxis::kAlongColumns});
  return {.a = std::move(mx_a.values),
          .b = std::move(mx_b.values),
          .scale_a = std::move(mx_a.scales),
          .scale_b = std::move(mx_b.scales)};
}

std::vector<Output> outputs_to_diagnose(const Datapath& datapath, const GemmData& problem) {
  const Matrix right = gemm(datapath, problem.view()).d;
  // Bits 0 and 3 of k exchanged: no listed mistake does that, so it must be searched for.
  GemmData mismatched = problem;
  mismatched.b = moved(problem.b, [](Index k, Index col) { return Cell{(k ^ k >> 3) % 2 == 0 ? k : k ^ 9, col}; });
  const Matrix wrong_k = gemm(datapath, mismatched.view()).d;
  const auto anywhere = [&](Index row, Index col) {
    return Cell{Random{0}[row][col].between(0, right.rows() - 1), Random{1}[row][col].between(0, right.cols() - 1)};
  };
  // Tiles of 64x64, each row of which starts at another column.
  const auto other_tile = [&](Index row, Index col) {
    return Cell{(row + 64) % right.rows(), (col + 64 * Random{2}[row / 64].between(0, 31)) % right.cols()};
  };
  GemmData raced = problem;
  raced.a = moved(problem.a, [](Index row, Index k) { return Cell{row, row % 32 >= 16 && k / 64 == 2 ? k % 64 : k}; });
  // Even and odd tiles get their four parts in opposite orders.
  GemmOptions parts{.schedule = {.split_k = 4, .part_format = &kBf16, .reduction_format = &kBf16},
                    .epilogue = {.format = &kBf16}};
  Matrix atomics = gemm(datapath, problem.view(), parts).d;
  parts.schedule.reduction = "descending";
  const Matrix descending = gemm(datapath, problem.view(), parts).d;
  for (Index row = 0; row < right.rows(); ++row) {
    for (Index col = 0; col < right.cols(); ++col) {
      if ((row / 64 + col / 64) % 2 == 1) atomics.set(row, col, descending.at(row, col));
    }
  }
  return {{"right", right, DiagnosisVerdict::kMatch},
          {"split_k", gemm(datapath, problem.view(), {.schedule = {.split_k = 4}}).d, DiagnosisVerdict::kRight},
          {"atomics", atomics, DiagnosisVerdict::kRight},
          {"transposed", with_tiles_transposed(right), DiagnosisVerdict::kMistake},
          {"k_in_bf16", convert(wrong_k, kBf16).matrix, DiagnosisVerdict::kMistake},
          {"pair", with_tiles_transposed(wrong_k), DiagnosisVerdict::kMistake},
          {"misplaced", moved(right, other_tile), DiagnosisVerdict::kMistake},
          {"stale", gemm(datapath, raced.view()).d, DiagnosisVerdict::kMistake},
          {"noise", moved(right, anywhere), DiagnosisVerdict::kUnexplained}};
}

}  // namespace wavemma::bench
