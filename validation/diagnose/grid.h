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

  /// Side 0 has the rows, and side 1 the columns.
  [[nodiscard]] const std::vector<Index>& lines(int side) const { return side == 0 ? rows : cols; }
  [[nodiscard]] std::vector<Index>& lines(int side) { return side == 0 ? rows : cols; }
  [[nodiscard]] Index size() const { return std::ssize(rows) * std::ssize(cols); }

  friend bool operator==(const Grid&, const Grid&) = default;
};

[[nodiscard]] Grid whole_grid(Index rows, Index cols);
/// At most so many of its first rows and columns.
[[nodiscard]] Grid corner_of(const Grid& grid, Index rows, Index cols);
/// At most so many of its rows and columns, from all over it.
[[nodiscard]] Grid spread_over(const Grid& grid, Index rows, Index cols);

/// The number of elements of grids that do not overlap.
[[nodiscard]] Index size_of(std::span<const Grid> blocks);
/// Adds the band's rows to the block that has its columns, or else as a new block.
void add_block(std::vector<Grid>& blocks, const Grid& band);

/// `count` different lines of `limit`, or all if there are no more. Any 32 in a row differ in their low five bits.
[[nodiscard]] std::vector<Index> spread_lines(Index limit, Index count, int side);
/// The same among the grid's lines.
[[nodiscard]] std::vector<Index> spread_lines(const Grid& grid, Index count, int side);

/// The lines of `grid`, and then those of the first `count` cells.
[[nodiscard]] Grid grid_through(std::span<const Cell> cells, Index count, Grid grid = {});

/// The elements of a grid that have some property, such as being wrong.
struct ElementMask {
  std::vector<std::uint8_t> flags;  ///< Row-major.
  Index count = 0;
  std::vector<Cell> examples;  ///< The first marked element, and a few from all over the grid.
};

[[nodiscard]] ElementMask mask_from(const Grid& grid, std::vector<std::uint8_t> flags);

/// The elements for which holds(cell, at, worker) is true, where `at` is the place of the element's flag. A large grid
/// is shared out among threads.
template <class Predicate>
[[nodiscard]] ElementMask mark(const Grid& grid, int threads, const Predicate& holds) {
  constexpr std::size_t kLargeGrid = 1 << 17;  // A smaller grid is done before threads have started.
  std::vector<std::uint8_t> flags(grid.rows.size() * grid.cols.size());
  parallel_for(std::ssize(grid.rows), flags.size() < kLargeGrid ? 1 : threads, [&](Index i, int worker) {
    for (Index at = i * std::ssize(grid.cols); const Index col : grid.cols) {
      flags[at] = holds(Cell{grid.rows[i], col}, at, worker) ? 1 : 0;
      ++at;
    }
  });
  return mask_from(grid, std::move(flags));
}

}  // namespace wavemma::diagnosis
