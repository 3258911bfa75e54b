#include "wavemma/sim/conversion/regions.h"

#include <algorithm>

namespace wavemma {

Losses sum_over_regions(const MatrixView& matrix, Index block_rows, Index block_cols, int threads,
                        const std::function<Losses(const MatrixRegion&)>& body, const Progress& progress) {
  constexpr Index kWidth = 4096;
  constexpr Index kEntries = 1 << 16;
  if (matrix.rows == 0 || matrix.cols == 0) return {};
  const Index cols = std::min(matrix.cols, std::max<Index>(kWidth / block_cols, 1) * block_cols);
  const Index rows = std::min(matrix.rows, std::max<Index>(kEntries / cols / block_rows, 1) * block_rows);
  const Index across = (matrix.cols + cols - 1) / cols;
  const auto visit = [&](Index number) {
    const Index row = number / across * rows;
    const Index col = number % across * cols;
    return body({row, col, std::min(rows, matrix.rows - row), std::min(cols, matrix.cols - col)});
  };
  return sum_over_rows((matrix.rows + rows - 1) / rows * across, rows * cols, threads, visit, progress);
}

}  // namespace wavemma
