// Looks the wrong elements up among the right ones, a short run of a row at a time, and says how they have moved.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>
#include <ranges>
#include <set>
#include <utility>

#include "wavemma/validation/diagnose/index_maps.h"
#include "wavemma/validation/diagnose/parts/findings.h"

namespace wavemma::diagnosis {
namespace {

constexpr Index kRunLength = 8;

/// Consecutive elements of one row of the output.
struct OutputRun {
  Cell start;
  std::array<double, kRunLength> values{};
  std::array<double, kRunLength> tolerances{};
  bool stays = false;  ///< It agrees with its own place, as it may with others where rows are equal.

  /// Whether it is too unlikely to agree by chance with one of millions of others.
  [[nodiscard]] bool is_telling() const {
    constexpr double kFewestBits = 32;
    std::array sorted = values;
    if (!std::ranges::all_of(values, [](double value) { return std::isfinite(value); })) return false;
    std::ranges::sort(sorted);
    const double spread = sorted[kRunLength - 2] - sorted[1];
    double bits = 0;
    for (const double tolerance : tolerances) bits += std::max(std::log2(spread / tolerance / 2), 0.0);
    const Index repeats = std::ssize(std::ranges::unique(sorted));
    return bits * static_cast<double>(kRunLength - repeats) >= kFewestBits * kRunLength;
  }
};

/// The run that starts at `to` holds the right elements from `from` on.
struct RunMove {
  Cell to;
  Cell from;
  bool exact = false;

  /// Where the run at `start` comes from, if it has moved alike.
  [[nodiscard]] Cell source_of(Cell start) const {
    return {start.row + from.row - to.row, start.col + from.col - to.col};
  }
};

class RunFinder {
 public:
  /// If `own` is present, it is taken off the output's values first.
  RunFinder(const GemmTest& test, const MatrixView& got, const MatrixView& right, const MatrixView& own = {})
      : test_(test), got_(got), right_(right), own_(own), got_decoder_(*got.format), right_decoder_(*right.format) {
    // A counting sort, which is several times faster than one by comparisons.
    for_each_start([&](const Start& start) { ++bucket_ends_[bucket_of(start.first)]; });
    starts_.resize(std::reduce(bucket_ends_.begin(), bucket_ends_.end()));
    std::exclusive_scan(bucket_ends_.begin(), bucket_ends_.end(), bucket_ends_.begin(), Index{0});
    for_each_start([&](const Start& start) { starts_[bucket_ends_[bucket_of(start.first)]++] = start; });
  }

  [[nodiscard]] OutputRun run_at(Cell start) const {
    OutputRun run{start};
    double size = 0;
    for (Index i = 0; i < kRunLength; ++i) {
      run.values[i] = got_decoder_(got_.at(start.row, start.col + i));
      size = std::max(size, std::abs(run.values[i]));
    }
    std::ranges::transform(run.values, run.tolerances.begin(),
                           [&](double value) { return test_.tolerance(value, 2 * size); });
    for (Index i = 0; i < kRunLength && own_.present(); ++i) {
      const double own = own_.value(start.row, start.col + i);
      run.values[i] -= own;
      run.tolerances[i] += test_.tolerance(own, 0) + test_.tolerance(run.values[i], 0);
    }
    run.stays = !own_.present() && agrees(run, start);
    return run;
  }

  [[nodiscard]] bool is_at(const OutputRun& run, Cell from) const {
    return !run.stays && is_elsewhere({run.start, from}) && agrees(run, from);
  }

  [[nodiscard]] std::optional<Cell> look_up(const OutputRun& run) const {
    if (!run.is_telling()) return std::nullopt;
    const std::size_t low = bucket_of(run.values[0] - run.tolerances[0]);
    const Index end = bucket_ends_[bucket_of(run.values[0] + run.tolerances[0])];
    for (Index i = low == 0 ? 0 : bucket_ends_[low - 1]; i < end; ++i) {
      const Start& start = starts_[i];
      if (std::abs(start.second - run.values[1]) < run.tolerances[1] && is_at(run, start.cell)) return start.cell;
    }
    return std::nullopt;
  }

  [[nodiscard]] bool is_exact(const RunMove& move) const {
    if (own_.present() || !is_elsewhere(move)) return false;
    for (Index i = 0; i < kRunLength; ++i) {
      if (got_decoder_(got_.at(move.to.row, move.to.col + i)) != right_at({move.from.row, move.from.col + i}))
        return false;
    }
    return true;
  }

 private:
  struct Start {
    double first;
    double second;
    Cell cell;
  };

  static constexpr int kBucketBits = 16;

  /// Ascends with the value.
  [[nodiscard]] static std::size_t bucket_of(double value) {
    constexpr double kLargest = std::numeric_limits<float>::max();
    const auto bits = std::bit_cast<std::uint32_t>(static_cast<float>(std::clamp(value, -kLargest, kLargest)));
    return (std::signbit(value) ? ~bits : bits | kF32.sign_bit()) >> (kF32.width() - kBucketBits);
  }

  template <class Visit>
  void for_each_start(const Visit& visit) const {
    constexpr Index kMostUnaligned = 1 << 16;  // In a larger output, only aligned runs are looked for.
    const Index step = right_.rows * right_.cols <= kMostUnaligned ? 1 : kRunLength;
    for (Index row = 0; row < right_.rows; ++row) {
      for (Index col = 0; col + kRunLength <= right_.cols; col += step) {
        const Start start{right_at({row, col}), right_at({row, col + 1}), {row, col}};
        if (std::isfinite(start.first)) visit(start);
      }
    }
  }

  [[nodiscard]] bool agrees(const OutputRun& run, Cell from) const {
    for (Index i = 0; i < kRunLength; ++i) {
      if (!(std::abs(run.values[i] - right_at({from.row, from.col + i})) < run.tolerances[i])) return false;
    }
    return true;
  }

  /// Whether the source is another run of the product.
  [[nodiscard]] bool is_elsewhere(const RunMove& move) const {
    const auto& [to, from, exact] = move;
    return (from.row != to.row || from.col != to.col) && from.row >= 0 && from.row < right_.rows && from.col >= 0 &&
           from.col + kRunLength <= right_.cols;
  }

  [[nodiscard]] double right_at(Cell cell) const { return right_decoder_(right_.at(cell.row, cell.col)); }

  const GemmTest& test_;
  MatrixView got_;
  MatrixView right_;
  MatrixView own_;
  Decoder got_decoder_;
  Decoder right_decoder_;
  std::vector<Start> starts_;  ///< By the bucket of their first value.
  std::vector<Index> bucket_ends_ = std::vector<Index>(1 << kBucketBits);
};

/// Most runs have moved as the one to their left or the one above them has, and need no look-up.
std::vector<RunMove> moves_of(const RunFinder& finder, std::span<const Cell> starts, Index cols) {
  constexpr Index kProbes = 64;
  constexpr Index kMostMisses = 1 << 14;
  const auto is_found = [&](Index at) { return finder.look_up(finder.run_at(starts[at])).has_value(); };
  if (std::ranges::none_of(spread_lines(std::ssize(starts), kProbes, kSideA), is_found)) return {};

  std::vector<RunMove> moves;
  moves.reserve(starts.size());
  std::vector<std::optional<RunMove>> above(cols);
  Index misses = 0;
  for (const Cell start : starts) {
    if (const Cell from = moves.empty() ? start : moves.back().source_of(start); finder.is_exact({start, from})) {
      above[start.col] = moves.emplace_back(RunMove{start, from, true});
      continue;
    }
    const OutputRun run = finder.run_at(start);
    const auto moved_like = [&](const RunMove& other) {
      return finder.is_at(run, other.source_of(start)) ? std::optional(other.source_of(start)) : std::nullopt;
    };
    std::optional<Cell> from = moves.empty() ? std::nullopt : moved_like(moves.back());
    if (!from && above[start.col]) from = moved_like(*above[start.col]);
    if (!from && misses < kMostMisses) from = finder.look_up(run);
    if (from) {
      above[start.col] = moves.emplace_back(RunMove{start, *from, finder.is_exact({start, *from})});
    } else {
      ++misses;
    }
  }
  if (misses == 0) return moves;
  // One that told too little for a look-up may have moved as the next one has.
  std::vector<RunMove> all;
  auto next = moves.rbegin();
  for (const Cell start : std::views::reverse(starts)) {
    if (next != moves.rend() && next->to.row == start.row && next->to.col == start.col) {
      all.push_back(*next++);
    } else if (!all.empty()) {
      const Cell from = all.back().source_of(start);
      if (finder.is_at(finder.run_at(start), from)) all.push_back({start, from, finder.is_exact({start, from})});
    }
  }
  std::ranges::reverse(all);
  return all;
}

/// For each line of this side that has moved, the line that it holds. Empty unless that is all that has happened.
std::map<Index, Index> moved_lines(std::span<const RunMove> moves, int side) {
  std::map<Index, Index> sources;
  for (const RunMove& move : moves) {
    const Index source = sources.emplace(line_of(move.to, side), line_of(move.from, side)).first->second;
    if (source != line_of(move.from, side) || line_of(move.to, 1 - side) != line_of(move.from, 1 - side)) return {};
  }
  return sources;
}

constexpr const char* kOffsetFix = "Check the offsets of the loads and of the store, and the order of the tiles.";

PossibleCause lines_cause(const std::map<Index, Index>& sources, std::string_view noun) {
  std::vector<Index> to;
  std::vector<Index> from;
  for (const auto& [line, source] : sources) {
    to.push_back(line);
    from.push_back(source);
  }
  const std::string text = fmt::format("The output's {} {} should be its {}.", noun, list_text(to), list_text(from));
  const bool wraps =
      to.front() > 1 && std::ranges::all_of(sources, [&](auto move) { return move.second == move.first % to.front(); });
  if (!wraps) return {CauseKind::kMisplacedOutput, text, kOffsetFix};
  return {CauseKind::kWrappedOffset, fmt::format("{} An offset wraps after {} {}.", text, to.front(), noun), kWrapFix};
}

PossibleCause stacked_rows_cause(const std::map<Index, Index>& sources, Index rows, Index batches) {
  const auto follows = [&](const auto& source) {
    return std::ranges::all_of(sources, [&](auto move) { return move.second == source(move.first); });
  };
  const auto misordered = [](std::string_view memory, std::string_view written) -> PossibleCause {
    return {CauseKind::kWrongStride,
            fmt::format("D's memory is ({}, column), but it was written as ({}, column): whole rows are misplaced.",
                        memory, written),
            "Pass the output's own strides to the kernel, or give it a contiguous output."};
  };
  if (follows([&](Index row) { return row % rows * batches + row / rows; }))
    return misordered("row, batch", "batch, row");
  if (follows([&](Index row) { return row % batches * rows + row / batches; }))
    return misordered("batch, row", "row, batch");
  PossibleCause cause = lines_cause(sources, "rows");
  cause.explanation += fmt::format(" Rows are counted through the batches, {} in each.", rows);
  return cause;
}

/// Runs lie along the lines of `side`.
PossibleCause tiles_cause(std::span<const RunMove> moves, int side) {
  constexpr std::size_t kMostNamed = 4;
  std::set<std::pair<Index, Index>> shifts;
  std::vector<std::string> examples;
  Cell unit;
  for (std::pair<Index, Index> last; const RunMove& move : moves) {
    const Cell shift = move.source_of({0, 0});
    const std::pair key(shift.row, shift.col);
    if (std::exchange(last, key) == key || !shifts.insert(key).second) continue;
    unit = {std::gcd(unit.row, shift.row), std::gcd(unit.col, shift.col)};
    const Cell to = crossing(side, move.to.row, move.to.col);
    const Cell from = crossing(side, move.from.row, move.from.col);
    if (examples.size() < kMostNamed)
      examples.push_back(fmt::format("the one at [{}][{}] belongs at [{}][{}]", to.row, to.col, from.row, from.col));
  }
  unit = crossing(side, unit.row, unit.col);
  return {CauseKind::kMisplacedOutput,
          fmt::format("Tiles of the product lie in the wrong places{}: {}{}.",
                      shifts.size() > 2 && unit.row > 1 && unit.col > 1
                          ? fmt::format(", by multiples of {} rows and {} columns", unit.row, unit.col)
                          : "",
                      fmt::join(examples, ", "), shifts.size() > kMostNamed ? ", and so on" : ""),
          kOffsetFix};
}

/// Where the runs start that hold the wrong elements. They lie along the lines of `side`, which count as rows.
std::vector<Cell> wrong_runs(const Region& wrong, int side) {
  const Cell size = crossing(side, wrong.size().row, wrong.size().col);
  std::vector<Cell> starts;
  for (Index row = 0; row < size.row; ++row) {
    for (Index col = 0; col < size.col; ++col) {
      if (!wrong.has(crossing(side, row, col))) continue;
      starts.push_back({row, std::min(col - col % kRunLength, size.col - kRunLength)});
      col = starts.back().col + kRunLength - 1;
    }
  }
  return starts;
}

Region region_of(std::span<const RunMove> moves, Cell size, int side) {
  Region region(size.row, size.col);
  for (const RunMove& move : moves) {
    for (Index i = 0; i < kRunLength; ++i) region.add(crossing(side, move.to.row, move.to.col + i));
  }
  return region;
}

/// With runs along the lines of `side`. Below, rows are those lines.
std::optional<Finding> find_misplaced_runs(const GemmTest& test, MatrixView got, MatrixView right, const Region& wrong,
                                           int side) {
  const Index batches = got.rows / test.got.rows;
  if (side == kSideB) {
    got = got.transposed();
    right = right.transposed();
  }
  if (right.cols < kRunLength) return std::nullopt;
  const RunFinder finder(test, got, right);
  const std::vector<RunMove> moves = moves_of(finder, wrong_runs(wrong, side), right.cols);
  const auto leaves_its_batch = [&](const RunMove& move) {
    return move.to.row / test.got.rows != move.from.row / test.got.rows;
  };
  if (moves.empty() || (batches > 1 && std::ranges::none_of(moves, leaves_its_batch))) return std::nullopt;

  Finding found{.covered = region_of(moves, wrong.size(), side), .exact = std::ranges::all_of(moves, &RunMove::exact)};
  const std::map<Index, Index> lines = moved_lines(moves, kSideA);
  found.names_its_place = !lines.empty() && std::ssize(found.covered.hull().lines(1 - side)) == right.cols;
  if (lines.empty()) {
    found.causes = {tiles_cause(moves, side)};
  } else {
    found.causes = {batches > 1 ? stacked_rows_cause(lines, test.got.rows, batches)
                                : lines_cause(lines, side == kSideA ? "rows" : "columns")};
  }
  return found;
}

}  // namespace

std::optional<Finding> find_misplaced(const GemmTest& test, const MatrixView& got, const MatrixView& right,
                                      const Region& wrong) {
  const auto left_by = [&](const std::optional<Finding>& found) {
    Region left = wrong;
    if (found) left.remove(found->covered);
    return left.count();
  };
  std::optional<Finding> along_rows = find_misplaced_runs(test, got, right, wrong, kSideA);
  if (got.rows > test.got.rows || left_by(along_rows) == 0) return along_rows;
  std::optional<Finding> along_cols = find_misplaced_runs(test, got, right, wrong, kSideB);
  return left_by(along_cols) < left_by(along_rows) ? along_cols : along_rows;
}

std::optional<Finding> find_carried(const GemmTest& test, const MatrixView& got, const MatrixView& right,
                                    const Region& wrong) {
  if (right.cols < kRunLength) return std::nullopt;
  const std::vector<RunMove> moves = moves_of(RunFinder(test, got, got, right), wrong_runs(wrong, kSideA), right.cols);
  if (moves.empty()) return std::nullopt;
  const auto& [to, from, exact] = moves.front();
  return Finding{{{CauseKind::kUnclearedAccumulator,
                   fmt::format("Tiles hold their own sums plus the result of another: the one at [{}][{}] that of the "
                               "one at [{}][{}].",
                               to.row, to.col, from.row, from.col),
                   "Set the accumulator to zero for each tile that a workgroup computes."}},
                 region_of(moves, wrong.size(), kSideA)};
}

}  // namespace wavemma::diagnosis
