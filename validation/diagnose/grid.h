// Some rows and columns of the output, and masks of the elements where they cross.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "wavemma/sim/gemm/gemm.h"
#include "wavemma/support/parallel.h"

namespace wavemma::diagnosis {

struct Grid {
  std::vector<Index> rows;
  std::vector<Index> cols;
};

/// The first `rows` rows and `cols` columns, and then those of the first `count` cells.
[[nodiscard]] Grid grid_through(std::span<const Cell> cells, Index count, Index rows = 0, Index cols = 0);

/// The elements of a grid that have some property, such as being wrong.
struct ElementMask {
  std::vector<std::uint8_t> flags;  ///< Row-major.
  Index count = 0;
  std::vector<Cell> examples;  ///< The first marked element, and a few from all over the grid.
};

[[nodiscard]] ElementMask mask_from(const Grid& grid, std::vector<std::uint8_t> flags);

/// The elements for which holds(cell, worker) is true. A large grid is shared out among threads.
template <class Predicate>
[[nodiscard]] ElementMask mark(const Grid& grid, int threads, const Predicate& holds) {
  constexpr std::size_t kLargeGrid = 1 << 17;  // A smaller grid is done before threads have started.
  std::vector<std::uint8_t> flags(grid.rows.size() * grid.cols.size());
  parallel_for(std::ssize(grid.rows), flags.size() < kLargeGrid ? 1 : threads, [&](Index i, int worker) {
    std::uint8_t* flag = flags.data() + i * std::ssize(grid.cols);
    for (const Index col : grid.cols) *flag++ = holds(Cell{grid.rows[i], col}, worker) ? 1 : 0;
  });
  return mask_from(grid, std::move(flags));
}

}  // namespace wavemma::diagnosis
