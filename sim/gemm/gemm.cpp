// Shares the products of a batch out among threads, block by block.

#include "wavemma/sim/gemm/gemm.h"

#include <algorithm>
#include <atomic>
#include <memory>

#include "wavemma/sim/gemm/batch.h"
#include "wavemma/sim/gemm/block.h"
#include "wavemma/sim/gemm/checks.h"
#include "wavemma/sim/gemm/finished_start.h"
#include "wavemma/sim/gemm/gpu/gpu_gemm.h"
#include "wavemma/sim/gemm/index_list.h"
#include "wavemma/sim/gemm/stacking.h"
#include "wavemma/sim/vector/float_environment.h"
#include "wavemma/support/error.h"
#include "wavemma/support/parallel.h"

namespace wavemma {
namespace {

/// Starting a thread takes as long as about a third of this many products.
constexpr double kProductsPerThread = 1 << 21;
/// A thread gets about this many tasks, so that a slow one holds nobody up for long.
constexpr Index kTasksPerThread = 8;

/// Tells the caller's callback, on the calling thread, how much of the work is done.
class ProgressMeter {
 public:
  ProgressMeter(const Plan& plan, const GemmOptions& options, Index outputs) : progress_(options.progress) {
    for (const Part& part : plan.parts_by_row_class.front())
      products_ += static_cast<double>(part.size() * part.front().a_k.size()) * static_cast<double>(outputs);
  }

  [[nodiscard]] double products() const { return products_; }

  /// For a BlockComputer.
  [[nodiscard]] std::function<void(Index)> for_worker(int worker) {
    if (!progress_) return {};
    return [this, worker, unreported = Index{0}](Index products) mutable {
      constexpr Index kLeastReported = 1 << 16;
      unreported += products;
      if (unreported < kLeastReported) return;
      const auto so_far = static_cast<double>(done_ += std::exchange(unreported, 0));
      if (worker == 0 && !progress_(so_far / products_)) cancelled_ = true;
      if (cancelled_) throw Cancelled();
    };
  }

  void finish() const {
    if (progress_ && !progress_(1)) throw Cancelled();
  }

 private:
  const Progress& progress_;
  double products_ = 0;
  std::atomic<Index> done_ = 0;
  std::atomic<bool> cancelled_ = false;
};

/// No more than the work pays for. `shortest` is the shorter side of D: decoding a value costs about 8 products.
int threads_for(const GemmOptions& options, double products, Index shortest) {
  const double worthwhile = products * (1 + 8 / static_cast<double>(shortest)) / kProductsPerThread;
  return worthwhile < 2 ? 1 : static_cast<int>(std::min<double>(worthwhile, thread_count(options.threads)));
}

/// Lines of D in nearly equal pieces of whole tiles.
struct Pieces {
  std::span<const Index> lines;
  Index side;

  [[nodiscard]] Index count() const { return (std::ssize(lines) + side - 1) / side; }
  [[nodiscard]] std::span<const Index> piece(Index number) const {
    return lines.subspan(number * side, std::min(side, std::ssize(lines) - number * side));
  }
  void cut_into(Index pieces) {
    const Index tiles = (std::ssize(lines) + kMaxTileCols - 1) / kMaxTileCols;
    side = std::max<Index>(1, (tiles + pieces - 1) / std::max<Index>(pieces, 1)) * kMaxTileCols;
  }
};

/// The blocks of one product's D.
class Blocks {
 public:
  /// Halves them until there are as many as wanted, or they are small.
  Blocks(std::span<const Index> d_rows, std::span<const Index> d_cols, bool swapped, Index wanted)
      : rows_{swapped ? d_cols : d_rows, kMostBlockRows},
        cols_{swapped ? d_rows : d_cols, kMostBlockCols},
        row_stride_(swapped ? 1 : std::ssize(d_cols)),
        col_stride_(swapped ? std::ssize(d_cols) : 1) {
    constexpr Index kSmallestSide = 64;
    if (std::ssize(cols_.lines) < kMaxTileCols) rows_.side = kMostBlockCols;  // They will be transposed.
    rows_.cut_into(rows_.count());
    cols_.cut_into(cols_.count());
    while (rows_.count() * cols_.count() < wanted) {
      Pieces& larger = rows_.side >= cols_.side ? rows_ : cols_;
      if (larger.side <= kSmallestSide) break;
      larger.cut_into(2 * larger.count());
    }
    across_ = cols_.count();
    count_ = rows_.count() * across_;
  }

  [[nodiscard]] Index count() const { return count_; }

  /// How many of the first entries of stacked products are final, once the first `blocks` are.
  [[nodiscard]] Index entries_in_first(Index blocks) const {
    const Index whole_rows = col_stride_ == 1 ? blocks % count() / across_ * rows_.side : 0;
    return (blocks / count() * std::ssize(rows_.lines) + whole_rows) * std::ssize(cols_.lines);
  }

  /// D's first entry is entry `start` of the matrix.
  void compute(Index number, BlockComputer& computer, Matrix& d, Index start) const {
    const Index down = number / across_;
    const Index across = number % across_;
    const Index first = start + down * rows_.side * row_stride_ + across * cols_.side * col_stride_;
    computer.compute({rows_.piece(down), cols_.piece(across)}, {d, first, row_stride_, col_stride_});
  }

 private:
  Pieces rows_;
  Pieces cols_;
  Index row_stride_;
  Index col_stride_;
  Index across_ = 0;
  Index count_ = 0;
};

/// Each thread's BlockComputer, made when it first asks.
class Computers {
 public:
  Computers(const Datapath& datapath, const GemmOptions& options, ProgressMeter& meter, int threads)
      : datapath_(datapath), options_(options), meter_(meter), computers_(threads) {}

  /// A worker must always give the same plan.
  BlockComputer& of(int worker, const Plan& plan) {
    if (!computers_[worker])
      computers_[worker] = std::make_unique<BlockComputer>(datapath_, plan, options_, meter_.for_worker(worker));
    return *computers_[worker];
  }

 private:
  const Datapath& datapath_;
  const GemmOptions& options_;
  ProgressMeter& meter_;
  std::vector<std::unique_ptr<BlockComputer>> computers_;
};

}  // namespace

const Format& result_format(const Datapath& datapath, const Epilogue& epilogue) {
  return epilogue.format != nullptr ? *epilogue.format : *datapath.d;
}

const Format& result_format(const Datapath& datapath, const Epilogue& epilogue, const GemmOperands& operands) {
  const bool leaves_integers = datapath.d->is_integer() && has_float_scales(*datapath.operation.instruction, operands);
  return leaves_integers && epilogue.format == nullptr ? kF32 : result_format(datapath, epilogue);
}

GemmResult gemm_batch(const Datapath& datapath, std::span<const GemmOperands> batch, const GemmOptions& options,
                      const ResultWatcher& watcher) {
  if (batch.empty()) throw Error("a batch needs at least one product");
  if (options.device != GemmDevice::kCpu) return gemm_on_gpu(datapath, batch, options);
  const GemmOperands& first = batch.front();
  Plan plan(datapath, first, options);
  if (const auto stacked = stack_rows(batch, plan, options))
    return gemm_batch(datapath, {&*stacked, 1}, options, watcher);
  const Index count = std::ssize(batch);
  const Index m = options.rows ? std::ssize(*options.rows) : first.a.rows;
  const Index n = options.cols ? std::ssize(*options.cols) : first.b.cols;
  Matrix d = Matrix::uninitialized(result_format(datapath, options.epilogue, first), count * m, n);
  if (m == 0 || n == 0) return {std::move(d), std::move(plan.evidence)};

  ProgressMeter meter(plan, options, count * m * n);
  const int threads = threads_for(options, meter.products(), std::min(m, n));
  const Index tasks = threads == 1 ? 1 : kTasksPerThread * threads;
  const bool shares_products = count < tasks / 2;
  const std::vector<Index> d_rows = selected_or_all(options.rows, m);
  const std::vector<Index> d_cols = selected_or_all(options.cols, n);
  const Blocks blocks(d_rows, d_cols, options.schedule.swap_operands,
                      shares_products ? (tasks + count - 1) / count : 1);

  // A plan holds one product's operands, so in a batch each thread has its own.
  struct Worker {
    std::optional<Plan> plan;
    Index product = 0;
  };
  std::vector<Worker> workers(count == 1 ? 1 : threads);
  const auto plan_for = [&](int number, Index product) -> const Plan& {
    if (count == 1) return plan;
    Worker& worker = workers[number];
    Plan& own = number == 0 ? plan : worker.plan ? *worker.plan : worker.plan.emplace(datapath, first, options);
    if (std::exchange(worker.product, product) != product) own.use(datapath, batch[product], options);
    return own;
  };

  Computers computers(datapath, options, meter, threads);
  const Index all_blocks = count * blocks.count();
  const Index per_task = blocks.count() > 1 ? 1 : std::max<Index>(1, count / (2 * tasks));
  const Index task_count = (all_blocks + per_task - 1) / per_task;
  const bool is_watched = watcher && threads > 1;
  FinishedStart finished(is_watched ? task_count : 0);
  const auto show_start = [&](Index first_tasks) {
    const Index entries = blocks.entries_in_first(std::min(first_tasks * per_task, all_blocks));
    watcher(d.bytes().first(entries * d.format().storage_bytes()));
  };
  parallel_for(task_count, threads, [&](Index task, int worker) {
    const DefaultFloatEnvironment environment;
    for (Index block = task * per_task; block < std::min((task + 1) * per_task, all_blocks); ++block) {
      const Index product = block / blocks.count();
      blocks.compute(block % blocks.count(), computers.of(worker, plan_for(worker, product)), d, product * m * n);
    }
    if (is_watched) finished.finish(task, show_start);
  });
  meter.finish();
  for (const Worker& worker : workers) {
    if (worker.plan) plan.evidence.lower_to(worker.plan->evidence);
  }
  return {std::move(d), std::move(plan.evidence)};
}

GemmResult gemm(const Datapath& datapath, const GemmOperands& operands, const GemmOptions& options) {
  return gemm_batch(datapath, {&operands, 1}, options);
}

GemmResult gemm_cells(const Datapath& datapath, const GemmOperands& operands, std::span<const Cell> cells,
                      const GemmOptions& options) {
  if (options.rows || options.cols) throw Error("single elements cannot be combined with a choice of rows or columns");
  const Plan plan(datapath, operands, options);
  for (const Cell cell : cells) check_cell(operands, cell);
  GemmResult result{Matrix(result_format(datapath, options.epilogue, operands), std::ssize(cells), 1), plan.evidence};
  ProgressMeter meter(plan, options, std::ssize(cells));
  const int threads = threads_for(options, meter.products() * kMaxTileCols, 1);
  Computers computers(datapath, options, meter, threads);
  parallel_for(std::ssize(cells), threads, [&](Index task, int worker) {
    const DefaultFloatEnvironment environment;
    Block block{{&cells[task].row, 1}, {&cells[task].col, 1}};
    if (options.schedule.swap_operands) std::swap(block.rows, block.cols);
    computers.of(worker, plan).compute(block, {result.d, task, 1, 1});
  });
  meter.finish();
  return result;
}

}  // namespace wavemma
