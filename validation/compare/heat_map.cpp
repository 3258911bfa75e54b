#include "wavemma/validation/compare/heat_map.h"

#include <algorithm>

#include "wavemma/isa/formats/number.h"

namespace wavemma {
namespace {

constexpr Index kMostCells = 128;

HeatAxis axis_of(Index elements, Index tile) {
  HeatAxis axis{.elements = elements, .tile = tile};
  while (axis.per_cell < tile && (axis.cells() > kMostCells || tile % axis.per_cell != 0)) ++axis.per_cell;
  while (axis.cells() > kMostCells) axis.per_cell *= 2;
  return axis;
}

Heat heat_of(const Format& format, Code got, Code expected, NanMatch nans) {
  const bool got_nan = decode(format, got).is_nan();
  if (got == expected) return got_nan ? Heat::kMatchingNan : Heat::kEqual;
  const bool expected_nan = decode(format, expected).is_nan();
  if (got_nan && expected_nan && nans == NanMatch::kClass) return Heat::kMatchingNan;
  if (got_nan || expected_nan) return Heat::kNan;
  const std::optional<std::uint64_t> ulps = ulp_distance(format, got, expected);
  if (!ulps) return Heat::kInfinity;
  if (*ulps <= 1) return Heat::kUpTo1Ulp;
  if (*ulps <= 15) return Heat::kUpTo15Ulp;
  if (*ulps <= 255) return Heat::kUpTo255Ulp;
  return *ulps <= 65535 ? Heat::kUpTo65535Ulp : Heat::kMoreUlp;
}

void add_matrix(HeatMap& map, const MatrixView& got, const MatrixView& expected) {
  for (Index row = 0; row < got.rows; ++row) {
    for (Index col = 0; col < got.cols; ++col) {
      const Heat heat = heat_of(*got.format, got.at(row, col), expected.at(row, col), map.comparison.options.nans);
      if (heat == Heat::kEqual) continue;
      Heat& cell = map.cells[row / map.rows.per_cell * map.cols.cells() + col / map.cols.per_cell];
      cell = std::max(cell, heat);
    }
  }
}

}  // namespace

HeatMap heat_map(const Tensor& got, const Tensor& expected, const CompareOptions& options) {
  const std::vector<Index>& shape = expected.shape;
  const auto side = [&](std::size_t from_end) { return shape.size() < from_end ? 1 : shape[shape.size() - from_end]; };
  HeatMap map{.rows = axis_of(side(2), options.tile_rows),
              .cols = axis_of(side(1), options.tile_cols),
              .batches = expected.batches(),
              .comparison = compare(got, expected, options)};
  map.cells.resize(map.rows.cells() * map.cols.cells());
  if (map.cells.empty()) return map;
  for (Index batch = 0; batch < map.batches; ++batch) add_matrix(map, got.matrix(batch), expected.matrix(batch));
  return map;
}

}  // namespace wavemma
