#include "wavemma/validation/diagnose/rounding.h"

#include <utility>

#include "wavemma/sim/convert.h"
#include "wavemma/validation/reference/rounding_check.h"

namespace wavemma::diagnosis {
namespace {

RoundingResult check_grid(const Scene& scene, const Datapath& datapath, const GemmOperands& operands,
                          GemmOptions options, const Grid& grid, const Format& type) {
  options.rows = grid.rows;
  options.cols = grid.cols;
  RoundingCheck rounding(datapath, scene.truth.k, options, type);
  std::vector<std::uint8_t> flags;
  for_each_sum(datapath, operands, options, [&](const ElementSums& sums) {
    const Cell cell{grid.rows[flags.size() / grid.cols.size()], grid.cols[flags.size() % grid.cols.size()]};
    const Code got = type == *scene.got.format ? scene.got.at(cell.row, cell.col) : encode(type, scene.got_at(cell));
    flags.push_back(rounding.add({0, cell.row, cell.col}, got, sums) == Closeness::kOutside ? 1 : 0);
  });
  return {rounding.result(), marks_from(grid, std::move(flags))};
}

}  // namespace

RoundingResult check_rounding(const Scene& scene, const Story& story, const Format& type) {
  GemmOperands operands = scene.operands;
  const auto is_unrounded = [&](int side) { return story.sides[side].values == scene.unrounded[side]; };
  if (is_unrounded(kSideA)) operands.a = scene.unrounded_operands[kSideA];
  if (is_unrounded(kSideB)) operands.b = scene.unrounded_operands[kSideB];
  return check_grid(scene, scene.datapath, operands, scene.options, grid_through({}, 0, scene.got.rows, scene.got.cols),
                    type);
}

bool is_plainly_wrong(const Scene& scene, const Datapath& datapath, std::span<const Cell> suspects) {
  constexpr Index kCells = 16;
  const Operation& operation = datapath.operation;
  GemmOptions options{.schedule = scene.options.schedule, .epilogue = scene.options.epilogue, .threads = 1};
  GemmOperands operands = scene.operands;
  if (*operation.a == kXf32) {
    operands.a = operands.a.as(kXf32);
    operands.b = operands.b.as(kXf32);
  }
  Matrix c;
  if (operands.c.present() && options.epilogue.c_entry == CEntry::kFirst &&
      *operands.c.format != *operation.instruction->c) {
    c = convert(operands.c, *operation.instruction->c).matrix;
    operands.c = c;
  }
  if (operation.instruction != &scene.instruction())
    options.schedule = {.swap_operands = options.schedule.swap_operands};
  std::vector<Cell> cells(suspects.begin(), suspects.end());
  cells.insert(cells.end(), scene.sample.begin(), scene.sample.end());
  const Grid grid = grid_through(cells, kCells);
  return check_grid(scene, datapath, operands, options, grid, *scene.got.format).outside.count != 0;
}

}  // namespace wavemma::diagnosis
