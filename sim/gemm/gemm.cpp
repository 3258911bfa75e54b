// Shares D out among threads, block by block.

#include "wavemma/sim/gemm/gemm.h"

#include <algorithm>
#include <atomic>
#include <memory>

#include "wavemma/sim/gemm/block.h"
#include "wavemma/sim/gemm/checks.h"
#include "wavemma/sim/gemm/index_list.h"
#include "wavemma/support/error.h"
#include "wavemma/support/parallel.h"

namespace wavemma {
namespace {

/// Runs compute(task, computer) for each task, reporting progress. `outputs` is what the tasks compute in all.
void run_tasks(const Datapath& datapath, const Plan& plan, const GemmOptions& options, Index tasks, Index outputs,
               const std::function<void(Index, BlockComputer&)>& compute) {
  double total = 0;
  for (const Part& part : plan.parts_by_row_class.front())
    total += static_cast<double>(part.size() * part.front().a_k.size()) * static_cast<double>(outputs);
  std::atomic<Index> done = 0;
  std::atomic<bool> cancelled = false;
  const int threads = static_cast<int>(std::clamp<Index>(tasks, 1, thread_count(options.threads)));
  std::vector<std::unique_ptr<BlockComputer>> computers(threads);
  parallel_for(tasks, threads, [&](Index task, int worker) {
    const auto on_work = [&, worker](Index products) {
      if (!options.progress) return;
      const auto so_far = static_cast<double>(done += products);
      if (worker == 0 && !options.progress(so_far / total)) cancelled = true;
      if (cancelled) throw Cancelled();
    };
    if (!computers[worker]) computers[worker] = std::make_unique<BlockComputer>(datapath, plan, options, on_work);
    compute(task, *computers[worker]);
  });
  if (options.progress && !options.progress(1)) throw Cancelled();
}

/// Lines of D in nearly equal pieces of whole tiles.
struct Pieces {
  std::span<const Index> lines;
  Index side = kLargestBlockSide;

  [[nodiscard]] Index count() const { return (std::ssize(lines) + side - 1) / side; }
  [[nodiscard]] std::span<const Index> piece(Index number) const {
    return lines.subspan(number * side, std::min(side, std::ssize(lines) - number * side));
  }
  void cut_into(Index pieces) {
    const Index tiles = (std::ssize(lines) + kMaxTileCols - 1) / kMaxTileCols;
    side = std::max<Index>(1, (tiles + pieces - 1) / std::max<Index>(pieces, 1)) * kMaxTileCols;
  }
};

/// Halves the blocks until each thread has several, so that a slow one holds nobody up for long.
void share_out(Pieces& rows, Pieces& cols, Index threads) {
  constexpr Index kSmallestSide = 64;
  rows.cut_into(rows.count());
  cols.cut_into(cols.count());
  while (threads > 1 && rows.count() * cols.count() < 4 * threads) {
    Pieces& larger = rows.side >= cols.side ? rows : cols;
    if (larger.side <= kSmallestSide) break;
    larger.cut_into(2 * larger.count());
  }
}

}  // namespace

const Format& result_format(const Datapath& datapath, const Epilogue& epilogue) {
  return epilogue.format != nullptr ? *epilogue.format : *datapath.d;
}

const Format& result_format(const Datapath& datapath, const Epilogue& epilogue, const GemmOperands& operands) {
  const bool leaves_integers = datapath.d->is_integer() && has_float_scales(*datapath.operation.instruction, operands);
  return leaves_integers && epilogue.format == nullptr ? kF32 : result_format(datapath, epilogue);
}

GemmResult gemm(const Datapath& datapath, const GemmOperands& operands, const GemmOptions& options) {
  const Plan plan(datapath, operands, options);
  const Index m = options.rows ? std::ssize(*options.rows) : operands.a.rows;
  const Index n = options.cols ? std::ssize(*options.cols) : operands.b.cols;
  GemmResult result{Matrix(result_format(datapath, options.epilogue, operands), m, n), plan.evidence};
  if (m == 0 || n == 0) return result;

  const std::vector<Index> d_rows = selected_or_all(options.rows, m);
  const std::vector<Index> d_cols = selected_or_all(options.cols, n);
  const bool swapped = options.schedule.swap_operands;
  Pieces rows{swapped ? d_cols : d_rows};
  Pieces cols{swapped ? d_rows : d_cols};
  const Index row_stride = swapped ? 1 : n;
  const Index col_stride = swapped ? n : 1;
  share_out(rows, cols, thread_count(options.threads));
  run_tasks(datapath, plan, options, rows.count() * cols.count(), m * n, [&](Index task, BlockComputer& computer) {
    const Index down = task / cols.count();
    const Index across = task % cols.count();
    const Index first = down * rows.side * row_stride + across * cols.side * col_stride;
    computer.compute({rows.piece(down), cols.piece(across)}, {result.d, first, row_stride, col_stride});
  });
  return result;
}

GemmResult gemm_cells(const Datapath& datapath, const GemmOperands& operands, std::span<const Cell> cells,
                      const GemmOptions& options) {
  if (options.rows || options.cols) throw Error("single elements cannot be combined with a choice of rows or columns");
  const Plan plan(datapath, operands, options);
  for (const Cell cell : cells) check_cell(operands, cell);
  GemmResult result{Matrix(result_format(datapath, options.epilogue, operands), std::ssize(cells), 1), plan.evidence};
  run_tasks(datapath, plan, options, std::ssize(cells), std::ssize(cells), [&](Index task, BlockComputer& computer) {
    Block block{{&cells[task].row, 1}, {&cells[task].col, 1}};
    if (options.schedule.swap_operands) std::swap(block.rows, block.cols);
    computer.compute(block, {result.d, task, 1, 1});
  });
  return result;
}

}  // namespace wavemma
