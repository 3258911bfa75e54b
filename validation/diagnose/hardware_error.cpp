#include "wavemma/validation/diagnose/hardware_error.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "wavemma/validation/diagnose/estimator.h"
#include "wavemma/validation/reference/step_losses.h"

namespace wavemma::diagnosis {
namespace {

/// A relative error that fails the usual tolerance of a test in bf16, and so would be blamed on the kernel.
constexpr double kFarOff = 0.016;
/// Beside the sizes of the sums, a smaller error is only the rounding of values that have cancelled.
constexpr double kLeastShareOfSums = 1e-3;

/// Norms over a grid.
struct HardwareError {
  double error = 0;
  double product = 0;
  double sums = 0;
  bool overflows = false;
};

HardwareError measure(const GemmTest& test, const Summation& summation, const Grid& grid) {
  Dataflow ieee = test.intended;
  ieee.keeps_subnormals = true;
  Estimator estimator(test, ieee);
  const Replay replay(test, test.intended, grid);
  const Matrix model = replay.run(without_store(summation));
  const Format& accumulator = *summation.datapath.d;
  HardwareError result;
  for (const Index row : grid.rows) {
    for (const Index col : grid.cols) {
      const Estimate intended = estimator.estimate({row, col}).value();
      if (!std::isfinite(intended.value)) continue;
      const double value = to_double(model.format(), *replay.code_at(model, {row, col}));
      result.overflows = result.overflows || !std::isfinite(value) ||
                         std::abs(intended.value) > to_double(accumulator, accumulator.largest());
      if (!std::isfinite(value)) continue;
      result.error = std::hypot(result.error, value - intended.value);
      result.product = std::hypot(result.product, intended.value);
      result.sums = std::hypot(result.sums, intended.size);
    }
  }
  return result;
}

/// `80% of A`, for each side that has values which the datapath flushes.
std::vector<std::string> flushed_shares(const GemmTest& test, const Datapath& datapath, const Grid& grid) {
  std::vector<std::string> shares;
  for (const int side : kSides) {
    const Loader& values = test.intended.sides[side].values;
    if (!flushes_subnormals(datapath, *values.format)) continue;
    const std::vector<Index>& lines = side == kSideA ? grid.rows : grid.cols;
    double count = 0;
    for (const Index x : lines) {
      for (Index q = 0; q < values.depth; ++q) count += decode(*values.format, values({x, q})).is_subnormal() ? 1 : 0;
    }
    const double percent = 100 * count / static_cast<double>(std::ssize(lines) * values.depth);
    if (percent >= 1) shares.push_back(fmt::format("{:.0f}% of {}", percent, side_name(side)));
  }
  return shares;
}

std::string reason_for_error(const GemmTest& test, const Datapath& datapath, const Grid& grid) {
  const Instruction& i = *datapath.operation.instruction;
  if (const std::vector<std::string> shares = flushed_shares(test, datapath, grid); !shares.empty()) {
    return fmt::format(
        "about {} is subnormal, and {} reads that as zero. Scale small inputs up by a power of two, and the result "
        "down again",
        fmt::join(shares, " and "), i.target->name);
  }
  if (i.c->width() == 16) return fmt::format("it keeps its running sum in {}. Accumulate in f32", i.c->name);
  return fmt::format("its arithmetic is {}. `explain` shows where an element loses its bits",
                     datapath.arithmetic.summary);
}

}  // namespace

std::optional<std::string> describe_hardware_error(const GemmTest& test, const Summation& summation) {
  constexpr Index kCells = 32;
  const Datapath& datapath = summation.datapath;
  const Instruction& i = *datapath.operation.instruction;
  // The evidence's notes already say that these are not A x B + C, or may not be.
  if (datapath.operation.signs.changes_values() || i.is_virtual()) return std::nullopt;
  const Grid grid = grid_through(test.sample, kCells);
  const HardwareError found = measure(test, summation, grid);
  if (found.overflows)
    return fmt::format("{} itself is far from A x B + C here: sums overflow {}.", i.mnemonic, i.d->name);
  if (found.error <= std::max(kFarOff * found.product, kLeastShareOfSums * found.sums)) return std::nullopt;
  return fmt::format("{} itself is {:.0f}% off A x B + C here (root mean square): {}.", i.mnemonic,
                     100 * found.error / found.product, reason_for_error(test, datapath, grid));
}

std::string describe_precision(const GemmTest& test) {
  constexpr Index kLines = 32;
  Estimator estimator(test, test.intended);
  const Replay replay(test, test.intended, spread_over(test.scope(), kLines, kLines));
  Summation chain = summation_of(test, test.intended);
  chain.schedule.part_format = chain.schedule.reduction_format = nullptr;
  const Matrix model = replay.run(chain);
  double product = 0;
  double own = 0;
  double models = 0;
  for (const Index row : replay.grid().rows) {
    for (const Index col : replay.grid().cols) {
      const double exact = estimator.estimate({row, col}).value().value;
      const double error = to_double(model.format(), *replay.code_at(model, {row, col})) - exact;
      if (!std::isfinite(error + test.got_at({row, col}))) continue;
      product = std::hypot(product, exact);
      own = std::hypot(own, test.got_at({row, col}) - exact);
      models = std::hypot(models, error);
    }
  }
  return fmt::format("Its error is {:.1e} of A x B + C (root mean square), where {} with a result in {} has {:.1e}.",
                     own / product, test.instruction().mnemonic, model.format().name, models / product);
}

}  // namespace wavemma::diagnosis
