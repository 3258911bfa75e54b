// Takes the operands back out of an explanation, and explains the same output with another datapath or schedule.

#include <fmt/core.h>

#include <map>

#include "wavemma/layouts/sparsity.h"
#include "wavemma/sim/convert.h"
#include "wavemma/support/error.h"
#include "wavemma/validation/explain/explain.h"

namespace wavemma {
namespace {

using enum Operand;

/// The row of A and the column of B that an explanation read, with what goes with them, for another instruction.
class OperandLines {
 public:
  OperandLines(const Explanation& first, const Operation& operation, const Schedule& schedule)
      : first_(*first.datapath.operation.instruction),
        second_(*operation.instruction),
        output_{first.d.row, first.d.col} {
    const Index k = first.size ? first.size->k : first_.k;
    if (first_.sparse) sparse_ = first.options.schedule.swap_operands ? kB : kA;
    if (second_.sparse && sparse_ == (schedule.swap_operands ? kB : kA)) stored_ = sparse_;
    const Index stored = stored_count(k);
    for (const Operand operand : {kA, kB, kIndex, kScaleA, kScaleB}) {
      if (operand == kIndex ? !stored_ : !first_.has(operand) || !second_.has(operand)) continue;
      const Index length = is_scale(operand) ? (k + second_.scale_block - 1) / second_.scale_block
                                             : (operand == kIndex || operand == stored_ ? stored : k);
      lines_[operand] = Matrix(gemm_format(operation, schedule, operand), 1, length);
    }
    for (const ExplainedStep& step : first.steps) {
      for (const StepTerm& term : step.terms) take(term, step.kind);
    }
    if (first_.scaled() && second_.scaled() && first_.scale_block % second_.scale_block != 0) {
      throw Error(fmt::format("{} has one scale for {} k, so it cannot take one for every {}", second_.mnemonic,
                              second_.scale_block, first_.scale_block));
    }
  }

  /// Matrices whose rows or columns are all these.
  [[nodiscard]] GemmOperands operands() const {
    const auto view = [&](Operand operand, bool is_row) {
      const auto line = lines_.find(operand);
      if (line == lines_.end()) return MatrixView();
      MatrixView rows = line->second;
      if (!is_scale(operand) || second_.scaled()) rows.rows = (is_row ? output_.row : output_.col) + 1;
      rows.row_stride = 0;
      return is_row ? rows : rows.transposed();
    };
    MatrixView c = view(kC, true);
    c.cols = output_.col + 1;
    c.col_stride = 0;
    return {view(kA, true), view(kB, false), c, view(kIndex, stored_ == kA), view(kScaleA, true), view(kScaleB, false)};
  }

  [[nodiscard]] const Losses& losses() const { return losses_; }

 private:
  void take(const StepTerm& term, StepKind kind) {
    for (const OperandEntry& entry : term.entries) {
      if (entry.operand == kC) {
        if (!entry.given) continue;
        lines_[kC] = Matrix(kind == StepKind::kProducts ? *second_.c : *entry.format, 1, 1);
        set(entry, 0);
      } else if (kind == StepKind::kPromotion) {
        take_float_scale(entry);
      } else if (entry.operand == kScaleA || entry.operand == kScaleB) {
        take_scale(entry, *term.k);
      } else if (entry.operand == stored_ || (entry.operand == kIndex && stored_)) {
        set(entry, stored_ == kA ? term.entries[2].col : term.entries[2].row);
      } else if (entry.operand != kIndex) {
        take_factor(entry);
      }
    }
  }

  /// The line grows until it has a scale for each block of K.
  void take_float_scale(const OperandEntry& entry) {
    if (second_.scaled()) throw Error(fmt::format("{} takes its own scales, not float scales", second_.mnemonic));
    const Index block = entry.operand == kScaleA ? entry.col : entry.row;
    Matrix& line = lines_[entry.operand];
    if (block >= line.cols()) {
      Bytes bytes = std::move(line).release();
      bytes.resize((block + 1) * entry.format->storage_bytes());
      line = Matrix(*entry.format, 1, block + 1, std::move(bytes));
    }
    line.set(0, block, entry.code);
  }

  void take_scale(const OperandEntry& entry, Index k) {
    if (second_.scaled()) {
      if (k % second_.scale_block == 0) set(entry, k / second_.scale_block);
    } else if (to_double(*entry.format, entry.code) != 1) {
      throw Error(fmt::format("{} takes no scales, and these are not all 1", second_.mnemonic));
    }
  }

  void take_factor(const OperandEntry& entry) {
    const Index k = entry.operand == kA ? entry.col : entry.row;
    const Matrix& line = lines_.at(entry.operand);
    // Indices that do not ascend may put two stored values at one k.
    if (entry.operand == sparse_ && k < line.cols() && line.value(0, k) != 0) {
      if (entry.value().is_zero()) return;
      throw Error(fmt::format("two stored values have k = {}, which {} cannot take", k, second_.mnemonic));
    }
    set(entry, k);
  }

  void set(const OperandEntry& entry, Index at) {
    Matrix& line = lines_.at(entry.operand);
    if (at >= line.cols()) return;
    if (*entry.format == line.format()) return line.set(0, at, entry.code);
    const Converted converted =
        convert({entry.format, reinterpret_cast<const std::byte*>(&entry.code), 1, 1}, line.format(), {.threads = 1});
    losses_ += converted.losses;
    line.set(0, at, converted.matrix.at(0, 0));
  }

  const Instruction& first_;
  const Instruction& second_;
  Cell output_;
  std::optional<Operand> sparse_;
  std::optional<Operand> stored_;  ///< The same, if it goes over as stored values with an index.
  std::map<Operand, Matrix> lines_;
  Losses losses_;
};

}  // namespace

Explanation explain_again(const Explanation& first, const Datapath& datapath, const GemmOptions& options) {
  const OperandLines lines(first, datapath.operation, options.schedule);
  Explanation second = explain_gemm(datapath, lines.operands(), {first.d.row, first.d.col}, options);
  second.batch = first.batch;
  const Instruction& own = *first.datapath.operation.instruction;
  second.size = first.size.value_or(GemmSize{own.m, own.n, own.k});
  if (lines.losses().changed != 0) {
    second.evidence.add_note(fmt::format("the inputs were rounded to the formats of {}: {}",
                                         datapath.operation.instruction->mnemonic, to_string(lines.losses())));
  }
  return second;
}

}  // namespace wavemma
