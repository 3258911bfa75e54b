// Takes one output of a GEMM through the recorder, in the kernel's order.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <memory>
#include <utility>

#include "wavemma/sim/gemm/checks.h"
#include "wavemma/sim/gemm/plan.h"
#include "wavemma/support/error.h"
#include "wavemma/validation/explain/explain.h"
#include "wavemma/validation/explain/recorder.h"
#include "wavemma/validation/explain/slot_finder.h"

namespace wavemma {
namespace {

using enum Operand;

/// All that one output depends on. It has its own copy of the codes, so steps can be run again after the call.
class GemmOutput {
 public:
  GemmOutput(Datapath given_datapath, const GemmOperands& operands, const GemmOptions& given, Cell given_cell)
      : datapath(std::move(given_datapath)),
        options{.schedule = given.schedule, .epilogue = given.epilogue},
        plan(datapath, operands, given),
        cell(options.schedule.swap_operands ? Cell{given_cell.col, given_cell.row} : given_cell),
        slots_(datapath.operation,
               {0, static_cast<int>(cell.row % instruction().m), static_cast<int>(cell.col % instruction().n)}),
        chains_(instruction().is_virtual() ? chains_of(datapath.operation) : std::vector<Chain>()) {
    check_cell(operands, given_cell);
    d_format = &result_format(datapath, options.epilogue, operands);
    GemmOperands& x = plan.operands;
    for (MatrixView* by_row : {&x.a, &x.index, &x.scale_a, &x.c}) *by_row = own_row(*by_row, cell.row);
    for (MatrixView* by_col : {&x.b, &x.scale_b}) *by_col = own_row(by_col->transposed(), cell.col).transposed();
  }

  [[nodiscard]] const Instruction& instruction() const { return *datapath.operation.instruction; }

  /// The instruction's entry number `place`, which is number `k` of the matrix.
  [[nodiscard]] OperandEntry entry(Operand operand, Index place, Index k) const {
    const GemmOperands& x = plan.operands;
    const MatrixView matrix =
        std::array{x.a, x.b, x.c, MatrixView(), x.index, x.scale_a, x.scale_b}[static_cast<std::size_t>(operand)];
    const Cell at = cell_behind(operand, cell, k);
    OperandEntry found = slots_.entry(operand, place);
    found.row = at.row;
    found.col = at.col;
    found.given = matrix.present() && at.row < matrix.rows && at.col < matrix.cols;
    if (found.given) {
      found.format = matrix.format;
      found.code = matrix.at(at.row, at.col);
    } else if (operand == kIndex) {
      found.code = place % 2;
    } else if (operand == kScaleA || operand == kScaleB) {
      found.code = encode(*found.format, 1.0);
    }
    if (options.schedule.swap_operands) {
      found.operand = swapped_operand(operand);
      std::swap(found.row, found.col);
    }
    return found;
  }

  /// The float scale that the output meets at this k. Only while the caller's operands live.
  [[nodiscard]] OperandEntry float_scale(Operand operand, Index k) const {
    const BlockScales& blocks = operand == kScaleA ? plan.float_scales->a : plan.float_scales->b;
    OperandEntry found{.operand = options.schedule.swap_operands ? swapped_operand(operand) : operand,
                       .row = (operand == kScaleA ? cell.row : cell.col) / blocks.block_rows,
                       .col = k / blocks.block_cols,
                       .given = blocks.scales.present() && blocks.scales.cols != 0};
    found.format = found.given ? blocks.scales.format : &kF32;
    found.code = found.given ? blocks.scales.at(found.row, found.col) : encode(kF32, 1.0);
    if (found.operand == kScaleB) std::swap(found.row, found.col);
    return found;
  }

  RunningSum run(StepRecorder& recorder, const Stretch& stretch, RunningSum sum) const {
    for (Index tile = stretch.first_tile; tile < stretch.end_tile; ++tile) {
      recorder.instruction = tile;
      sum = chains_.empty() ? run_real(recorder, stretch.pass, tile, sum)
                            : run_virtual(recorder, stretch.pass, chains_[stretch.chain], tile, sum);
    }
    return sum;
  }

  Datapath datapath;
  GemmOptions options;
  Plan plan;
  Cell cell;  ///< Of the plan's product.
  const Format* d_format = nullptr;

 private:
  /// A matrix of the same size, in which every row is a copy of that one.
  MatrixView own_row(const MatrixView& matrix, Index row) {
    if (!matrix.present()) return matrix;
    MatrixView copy = lines_.emplace_back(matrix.block(row, 0, 1, matrix.cols));
    copy.rows = matrix.rows;
    copy.row_stride = 0;
    return copy;
  }

  RunningSum run_real(StepRecorder& recorder, const Pass& pass, Index tile, const RunningSum& sum) const {
    const Instruction& i = *datapath.operation.instruction;
    Datapath of_tile = datapath;
    if ((tile + 1) * i.k < std::ssize(pass.b_k)) of_tile.d = i.c;
    const auto read = [&](Operand operand, Index place) {
      if (operand == kB) return entry(kB, place, pass.b_k[tile * i.k + place]);
      if (operand == kA || operand == kIndex) return entry(operand, place, pass.a_k[tile * i.products() + place]);
      return entry(operand, place, pass.scale_blocks[tile * (i.k / i.scale_block) + place]);
    };
    return recorder.run_instruction(of_tile, read, sum);
  }

  RunningSum run_virtual(StepRecorder& recorder, const Pass& pass, const Chain& chain, Index tile,
                         const RunningSum& sum) const {
    const auto read = [&](Operand operand, Index place) {
      const std::vector<Index>& places = operand == kA ? chain.a_k : chain.b_k;
      const Index at = tile * std::ssize(places) + (std::ranges::find(places, place) - places.begin());
      return entry(operand, place, (operand == kA ? pass.a_k : pass.b_k)[at]);
    };
    return recorder.run_chain(datapath, chain, read, sum);
  }

  SlotFinder slots_;
  std::vector<Chain> chains_;
  std::vector<Matrix> lines_;
};

/// The adder that the plan's walk drives.
class GemmWalk {
 public:
  GemmWalk(std::shared_ptr<const GemmOutput> output, const std::function<bool(double)>& progress,
           Explanation& explanation)
      : output_(std::move(output)), progress_(progress), explanation_(explanation) {}

  void explain() {
    const Plan& plan = output_->plan;
    RunningSum sum = plan.walk(*this, plan.class_of(output_->cell.row));
    const Epilogue& epilogue = output_->options.epilogue;
    const bool adds_c = epilogue.c_entry == CEntry::kAfter && epilogue.beta != 0 && plan.operands.c.present();
    OperandEntry c = output_->entry(kC, 0, 0);
    c.slot.reset();
    if (adds_c || epilogue.alpha != 1) sum = recorder_.run_epilogue(epilogue, sum, adds_c ? &c : nullptr);
    const Format& format = *output_->d_format;
    if (*sum.format != format || recorder_.empty()) sum = recorder_.convert(sum, format, epilogue.rounding);
    explanation_.d = output_->entry(kD, 0, 0);
    explanation_.d.given = true;
    recorder_.finish(explanation_);
  }

 private:
  friend Plan;  // Its walk calls these.
  using Sum = RunningSum;

  Sum start(Index part) {
    recorder_.part = part;
    const bool takes_c = part == 0 && output_->options.epilogue.c_entry == CEntry::kFirst;
    OperandEntry c = output_->entry(kC, 0, 0);
    if (!output_->plan.float_scales) return takes_c ? Sum::of(c) : zero();
    c.slot.reset();
    return takes_c && c.given ? Sum::of(c) : Sum::zero(kF32);
  }
  void promote(Sum& total, const Sum& sum, Index k) {
    const FloatScales& scales = *output_->plan.float_scales;
    const bool adds = scales.promote_k != 0 || !total.term.entries.empty();
    total = recorder_.promote(scales.rule, adds ? &total : nullptr, sum, output_->float_scale(kScaleA, k),
                              output_->float_scale(kScaleB, k));
  }
  void round(Sum& sum, const Format& format) { sum = recorder_.convert(sum, format, {}); }
  [[nodiscard]] Sum zero() const { return Sum::zero(*output_->instruction().c); }
  void add(Sum& sum, const Sum& more) { sum = recorder_.add(sum, more); }

  void run(const Stretch& stretch, Sum& sum) {
    constexpr Index kProductsPerReplay = 1024;
    const Index tiles = kProductsPerReplay / output_->plan.tile_products;
    explanation_.steps.append(recorder_.take_steps());
    for (Index first = stretch.first_tile; first < stretch.end_tile; first += tiles) {
      const Stretch piece{stretch.pass, stretch.chain, first, std::min(first + tiles, stretch.end_tile)};
      report_progress(piece);
      auto replay = [output = output_, piece, start = sum, before = recorder_] {
        StepRecorder again = before;
        (void)output->run(again, piece, start);
        return again.take_steps();
      };
      sum = output_->run(recorder_, piece, sum);
      explanation_.steps.append(recorder_.take_steps(), std::move(replay));
    }
  }

  void report_progress(const Stretch& next) {
    const double done =
        static_cast<double>(tiles_run_ * output_->instruction().k) / (output_->plan.operands.b.rows + 1);
    if (progress_ && !progress_(std::min(done, 1.0))) throw Cancelled();
    tiles_run_ += next.end_tile - next.first_tile;
  }

  std::shared_ptr<const GemmOutput> output_;
  const std::function<bool(double)>& progress_;
  Explanation& explanation_;
  StepRecorder recorder_;
  Index tiles_run_ = 0;
};

}  // namespace

Explanation explain_gemm(const Datapath& datapath, const GemmOperands& operands, Cell cell,
                         const GemmOptions& options) {
  const auto output = std::make_shared<const GemmOutput>(datapath, operands, options, cell);
  Explanation explanation{.datapath = datapath,
                          .evidence = output->plan.evidence,
                          .size = GemmSize{operands.a.rows, operands.b.cols, output->plan.operands.b.rows},
                          .options = output->options};
  GemmWalk(output, options.progress, explanation).explain();
  return explanation;
}

Explanation explain_place(const GemmProblem& problem, const Place& place) {
  if (place.batch < 0 || place.batch >= problem.batches())
    throw Error(fmt::format("D has no batch {}; it has {}, counted from 0", place.batch, problem.batches()));
  Explanation explanation =
      explain_gemm(problem.datapath, problem.operands(place.batch), {place.row, place.col}, problem.options);
  if (problem.batches() > 1) explanation.batch = place.batch;
  return explanation;
}

}  // namespace wavemma
