#include "wavemma/validation/diagnose/rounding.h"

#include <utility>

#include "wavemma/sim/convert.h"
#include "wavemma/validation/reference/rounding_check.h"

namespace wavemma::diagnosis {
namespace {

RoundingResult check_grid(const GemmTest& test, const Datapath& datapath, const GemmOperands& operands,
                          GemmOptions options, const Grid& grid, const Format& type) {
  options.rows = grid.rows;
  options.cols = grid.cols;
  RoundingCheck rounding(datapath, test.intended.k, options, type);
  std::vector<std::uint8_t> flags;
  for_each_sum(datapath, operands, options, [&](const ElementSums& sums) {
    const Cell cell{grid.rows[flags.size() / grid.cols.size()], grid.cols[flags.size() % grid.cols.size()]};
    const Code got = type == *test.got.format ? test.got.at(cell.row, cell.col) : encode(type, test.got_at(cell));
    flags.push_back(rounding.add({0, cell.row, cell.col}, got, sums) == Closeness::kOutside ? 1 : 0);
  });
  return {rounding.result(), mask_from(grid, std::move(flags))};
}

}  // namespace

RoundingResult check_rounding(const GemmTest& test, const Dataflow& flow, const Format& type) {
  GemmOperands operands = test.operands;
  const auto is_unrounded = [&](int side) { return flow.sides[side].values == test.unrounded[side]; };
  if (is_unrounded(kSideA)) operands.a = test.origins.unrounded[kSideA];
  if (is_unrounded(kSideB)) operands.b = test.origins.unrounded[kSideB];
  return check_grid(test, test.datapath, operands, test.options, test.scope(), type);
}

bool is_plainly_wrong(const GemmTest& test, const Datapath& datapath, std::span<const Cell> suspects) {
  constexpr Index kCells = 16;
  const Operation& operation = datapath.operation;
  GemmOptions options{.schedule = test.options.schedule, .epilogue = test.options.epilogue, .threads = 1};
  GemmOperands operands = test.operands;
  if (*operation.a == kXf32) {
    operands.a = operands.a.as(kXf32);
    operands.b = operands.b.as(kXf32);
  }
  Matrix c;
  if (operands.c.present() && !test.intended.float_scales && options.epilogue.c_entry == CEntry::kFirst &&
      *operands.c.format != *operation.instruction->c) {
    c = convert(operands.c, *operation.instruction->c).matrix;
    operands.c = c;
  }
  if (operation.instruction != &test.instruction())
    options.schedule = {.swap_operands = options.schedule.swap_operands, .scaling = options.schedule.scaling};
  std::vector<Cell> cells(suspects.begin(), suspects.end());
  cells.insert(cells.end(), test.sample.begin(), test.sample.end());
  const Grid grid = grid_through(cells, kCells);
  return check_grid(test, datapath, operands, options, grid, *test.got.format).outside.count != 0;
}

}  // namespace wavemma::diagnosis
