#include "wavemma/validation/diagnose/grid.h"

#include <algorithm>
#include <array>
#include <functional>
#include <numeric>
#include <utility>

#include "wavemma/validation/diagnose/dataflow.h"
#include "wavemma/validation/patterns/random.h"

namespace wavemma::diagnosis {

Grid whole_grid(Index rows, Index cols) {
  Grid grid{std::vector<Index>(rows), std::vector<Index>(cols)};
  for (const int side : kSides) std::iota(grid.lines(side).begin(), grid.lines(side).end(), 0);
  return grid;
}

Grid corner_of(const Grid& grid, Index rows, Index cols) {
  return {{grid.rows.begin(), grid.rows.begin() + std::min(rows, std::ssize(grid.rows))},
          {grid.cols.begin(), grid.cols.begin() + std::min(cols, std::ssize(grid.cols))}};
}

Grid spread_over(const Grid& grid, Index rows, Index cols) {
  return {spread_lines(grid, rows, kSideA), spread_lines(grid, cols, kSideB)};
}

Index size_of(std::span<const Grid> blocks) {
  return std::transform_reduce(blocks.begin(), blocks.end(), Index{0}, std::plus(), std::mem_fn(&Grid::size));
}

void add_block(std::vector<Grid>& blocks, const Grid& band) {
  auto block = std::ranges::find(blocks, band.cols, &Grid::cols);
  if (block == blocks.end()) block = blocks.insert(block, {.cols = band.cols});
  block->rows.insert(block->rows.end(), band.rows.begin(), band.rows.end());
}

std::vector<Index> spread_lines(Index limit, Index count, int side) {
  constexpr Index kPeriod = 32;
  const Random random = Random{1}[side];
  const Index periods = (limit + kPeriod - 1) / kPeriod;
  std::array<Index, kPeriod> offsets{};
  std::iota(offsets.begin(), offsets.end(), 0);
  std::ranges::sort(offsets, {}, [&](Index offset) { return random[offset][0].word; });
  std::vector<Index> lines;
  for (Index turn = 0; turn < periods; ++turn) {
    for (const Index offset : offsets) {
      if (std::ssize(lines) == count) return lines;
      const Index line = (random[offset].between(0, periods - 1) + turn) % periods * kPeriod + offset;
      if (line < limit) lines.push_back(line);
    }
  }
  return lines;
}

std::vector<Index> spread_lines(const Grid& grid, Index count, int side) {
  std::vector<Index> lines = spread_lines(std::ssize(grid.lines(side)), count, side);
  for (Index& line : lines) line = grid.lines(side)[line];
  return lines;
}

Grid grid_through(std::span<const Cell> cells, Index count, Grid grid) {
  for (const int side : kSides) {
    std::vector<Index>& lines = grid.lines(side);
    for (const Cell& cell : cells.first(std::min(count, std::ssize(cells)))) {
      if (std::ranges::find(lines, line_of(cell, side)) == lines.end()) lines.push_back(line_of(cell, side));
    }
  }
  return grid;
}

ElementMask mask_from(const Grid& grid, std::vector<std::uint8_t> flags) {
  constexpr Index kExamples = 6;  // Each adds a row and a column to the sample.
  ElementMask mask{.count = std::reduce(flags.begin(), flags.end(), Index{0})};
  std::vector<Index> ranks = random_subset(mask.count, kExamples, Random{});
  if (!ranks.empty()) ranks.front() = 0;
  const Index width = std::ssize(grid.cols);
  for (Index at = 0, rank = 0; mask.examples.size() < ranks.size(); rank += flags[at++]) {
    if (rank == ranks[mask.examples.size()] && flags[at] != 0)
      mask.examples.push_back({grid.rows[at / width], grid.cols[at % width]});
  }
  mask.flags = std::move(flags);
  return mask;
}

}  // namespace wavemma::diagnosis
