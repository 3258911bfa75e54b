#include "outputs.h"

#include "wavemma/sim/convert.h"
#include "wavemma/validation/patterns/random.h"

namespace wavemma::bench {
namespace {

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

std::vector<Output> outputs_to_diagnose(const Datapath& datapath, const GemmData& problem) {
  const Matrix right = gemm(datapath, problem.view()).d;
  // Bits 0 and 3 of k exchanged: no listed mistake does that, so it must be searched for.
  GemmData mismatched = problem;
  mismatched.b = moved(problem.b, [](Index k, Index col) { return Cell{(k ^ k >> 3) % 2 == 0 ? k : k ^ 9, col}; });
  const Matrix wrong_k = gemm(datapath, mismatched.view()).d;
  const auto anywhere = [&](Index row, Index col) {
    return Cell{Random{0}[row][col].between(0, right.rows() - 1), Random{1}[row][col].between(0, right.cols() - 1)};
  };
  return {{"right", right, DiagnosisVerdict::kMatch},
          {"split_k", gemm(datapath, problem.view(), {.schedule = {.split_k = 4}}).d, DiagnosisVerdict::kRight},
          {"transposed", with_tiles_transposed(right), DiagnosisVerdict::kMistake},
          {"k_in_bf16", convert(wrong_k, kBf16).matrix, DiagnosisVerdict::kMistake},
          {"pair", with_tiles_transposed(wrong_k), DiagnosisVerdict::kMistake},
          {"noise", moved(right, anywhere), DiagnosisVerdict::kUnexplained}};
}

}  // namespace wavemma::bench
