// Sharing a matrix out among threads.
#pragma once

#include <functional>

#include "wavemma/sim/convert.h"

namespace wavemma {

/// Some adjacent rows and columns of a matrix.
struct MatrixRegion {
  Index row = 0;
  Index col = 0;
  Index rows = 1;
  Index cols = 1;
};

/// Cuts the matrix into regions of whole blocks, each enough for a thread, and adds up what `body` returns for them.
[[nodiscard]] Losses sum_over_regions(const MatrixView& matrix, Index block_rows, Index block_cols, int threads,
                                      const std::function<Losses(const MatrixRegion&)>& body, const Progress& progress);

}  // namespace wavemma
