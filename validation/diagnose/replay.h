// A dataflow's very bits: its operands written out, and run through the model.
#pragma once

#include <array>
#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "wavemma/validation/diagnose/gemm_test.h"
#include "wavemma/validation/diagnose/grid.h"

namespace wavemma::diagnosis {

/// The running sum is kept in a short format between stretches of K. With alpha or float scales, there is one stretch,
/// and they come after its rounding.
struct ShortSum {
  const Format* format = nullptr;
  Index stretch = 0;
  bool rounds_parts = false;  ///< Each stretch is summed and rounded on its own, as for an atomic addition.
};

/// How the products are added up, which changes only low bits.
struct Summation {
  Datapath datapath;
  Schedule schedule;
  Epilogue epilogue;
  bool float_scales = false;
  bool in_f64 = false;  ///< By the host, and rounded once.
  std::optional<ShortSum> short_sum;
  std::vector<PossibleCause> causes;  ///< How it departs from the user's.

  [[nodiscard]] bool scales_sums() const { return float_scales || epilogue.alpha != 1; }
  /// Whether the store drops low bits of the sums, and with them most of what tells one order from another.
  [[nodiscard]] bool narrows_sums() const {
    return result_format(datapath, epilogue).width() < datapath.operation.instruction->c->width();
  }
};

/// The user's, as far as it can serve the dataflow.
[[nodiscard]] Summation summation_of(const GemmTest& test, const Dataflow& flow);

/// The same, but its result is the sums as they are before the store.
[[nodiscard]] Summation without_store(Summation summation);

class Replay {
 public:
  /// Keeps references to the test and the dataflow.
  Replay(const GemmTest& test, const Dataflow& flow, Grid grid);
  Replay(const Replay&) = delete;
  Replay& operator=(const Replay&) = delete;
  ~Replay() = default;

  /// Throws Error if the instruction cannot follow the summation.
  [[nodiscard]] Matrix run(const Summation& summation, const std::function<bool(double)>& progress = {}) const;
  /// Where a result of `run` has an element of the grid; nothing if that is unwritten.
  [[nodiscard]] std::optional<Cell> place_of(Cell cell) const {
    const auto place = [&](Cell source) { return Cell{places_[kSideA][source.row], places_[kSideB][source.col]}; };
    // GCC passes source_of's result through the stack, and a loop over all elements would wait for it each time.
    if (!flow_.output) return place(cell);
    const std::optional<Cell> source = flow_.source_of(cell);
    return source ? std::optional(place(*source)) : std::nullopt;
  }
  /// The code that `run` gave there.
  [[nodiscard]] std::optional<Code> code_at(const Matrix& result, Cell cell) const {
    const std::optional<Cell> place = place_of(cell);
    return place ? std::optional(result.at(place->row, place->col)) : std::nullopt;
  }
  /// The elements of the grid whose bits differ from the output's.
  [[nodiscard]] ElementMask compare(const Matrix& result) const;
  [[nodiscard]] const Grid& grid() const { return grid_; }
  /// What is multiplied: for the first rows and columns of a dataflow that moves no output, just these.
  [[nodiscard]] GemmOperands operands() const { return operands(0, flow_.k); }
  /// The schedule, told the blocks of these operands' scales.
  [[nodiscard]] Schedule fitted(Schedule schedule) const;

 private:
  struct Written {
    MatrixView values;
    MatrixView scales;
    MatrixView index;
  };

  [[nodiscard]] GemmOperands operands(Index first_k, Index end_k) const;
  [[nodiscard]] Matrix run_with_short_sum(const Datapath& datapath, GemmOptions options, const ShortSum& sum) const;
  [[nodiscard]] Matrix run_with_late_scales(const Datapath& datapath, GemmOptions options, const Format& format) const;

  const GemmTest& test_;
  const Dataflow& flow_;
  Grid grid_;
  /// The lines of the product that the grid needs, and for each line its place among these.
  std::array<std::vector<Index>, 2> lines_;
  std::array<std::vector<Index>, 2> places_;
  std::array<Written, 2> sides_;  ///< In the loaders' own memory, or else in `copies_`.
  std::deque<Matrix> copies_;
  Matrix c_;
};

}  // namespace wavemma::diagnosis
