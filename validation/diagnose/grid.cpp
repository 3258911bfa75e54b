#include "wavemma/validation/diagnose/grid.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "wavemma/validation/diagnose/dataflow.h"
#include "wavemma/validation/patterns/random.h"

namespace wavemma::diagnosis {

Grid grid_through(std::span<const Cell> cells, Index count, Index rows, Index cols) {
  Grid grid{std::vector<Index>(rows), std::vector<Index>(cols)};
  for (const int side : kSides) {
    std::vector<Index>& lines = side == kSideA ? grid.rows : grid.cols;
    std::iota(lines.begin(), lines.end(), 0);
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
