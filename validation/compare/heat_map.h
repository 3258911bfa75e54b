// Where two results differ, reduced to a picture of bounded size. See docs/compare.md.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "wavemma/validation/compare/comparison.h"

namespace wavemma {

/// How much an element differs, in ascending order.
enum class Heat : std::uint8_t {
  kEqual,
  kMatchingNan,
  kUpTo1Ulp,
  kUpTo15Ulp,
  kUpTo255Ulp,
  kUpTo65535Ulp,
  kMoreUlp,
  kInfinity,  ///< On either side.
  kNan,       ///< On either side, without a match on the other.
};

/// How the rows or the columns of a result are gathered into cells.
struct HeatAxis {
  Index elements = 0;
  Index tile = 1;
  Index per_cell = 1;  ///< Divides the tile or is a multiple of it, so no cell straddles a tile's edge.

  [[nodiscard]] Index cells() const { return (elements + per_cell - 1) / per_cell; }
};

/// At most 128 x 128 cells. Each has the worst of its elements, in any batch, so a single difference stays visible.
struct HeatMap {
  HeatAxis rows;
  HeatAxis cols;
  Index batches = 1;
  std::vector<Heat> cells;  ///< Row-major.
  Comparison comparison;
};

/// Throws Error unless the tensors have one format and one shape.
[[nodiscard]] HeatMap heat_map(const Tensor& got, const Tensor& expected, const CompareOptions& options = {});

/// The map under the grid of tiles, beside the count of differences at each position within a tile.
[[nodiscard]] std::string heat_map_svg(const HeatMap& map);

}  // namespace wavemma
