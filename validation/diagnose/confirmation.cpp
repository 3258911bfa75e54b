#include "wavemma/validation/diagnose/confirmation.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "wavemma/validation/diagnose/estimator.h"

namespace wavemma::diagnosis {
namespace {

/// The usual magnitude of the output around each element, from those of its row and its column.
class Magnitudes {
 public:
  template <class Value>
  Magnitudes(const Grid& grid, const Value& value) {
    constexpr Index kLines = 32;  // A rough mean is enough.
    for (const int side : kSides) {
      means_[side].resize(std::ranges::max(grid.lines(side)) + 1);
      const std::vector<Index> others = spread_lines(grid, kLines, 1 - side);
      for (const Index other : others) {
        for (const Index line : grid.lines(side)) {
          const double x = value(crossing(side, line, other));
          if (std::isfinite(x)) means_[side][line] += std::abs(x) / static_cast<double>(others.size());
        }
      }
    }
    overall_ = std::reduce(means_[kSideA].begin(), means_[kSideA].end()) / static_cast<double>(grid.rows.size());
  }

  [[nodiscard]] double operator()(Cell cell) const {
    return overall_ == 0 ? 0 : means_[kSideA][cell.row] / overall_ * means_[kSideB][cell.col];
  }

 private:
  std::array<std::vector<double>, 2> means_;
  double overall_ = 0;
};

}  // namespace

Confirmation confirm(const GemmTest& test, const Hypothesis& hypothesis, const Grid& grid) {
  constexpr Index kLinesKept = 512;  // Bounds the memory of decoded lines.
  const Replay replay(test, hypothesis.flow, grid);
  Confirmation result{replay.run(hypothesis.summation, test.options.progress)};
  result.unequal = replay.compare(result.predicted);
  if (result.unequal.count == 0) return result;

  const Decoder decoder(result.predicted.format());
  const Magnitudes magnitudes(grid,
                              [&](Cell cell) { return decoder(replay.code_at(result.predicted, cell).value_or(0)); });
  const double more_noise = std::max(hypothesis.noise - test.noise, 0.0);
  struct alignas(64) Worker {
    Estimator estimator;
    Index estimates = 0;
    Index refuted = 0;
  };
  std::vector<Worker> workers(thread_count(test.options.threads), {Estimator(test, hypothesis.flow)});
  const MatrixView predicted = result.predicted;
  result.wrong = mark(replay.grid(), test.options.threads, [&](Cell cell, Index at, int number) {
    if (result.unequal.flags[at] == 0) return false;
    const std::optional<Cell> place = replay.place_of(cell);
    if (!place) return !hypothesis.flow.unwritten_hold_anything;
    const double got = test.got_at(cell);
    const double expected = decoder(predicted.at(place->row, place->col));
    if (got == expected || (std::isnan(got) && std::isnan(expected))) return false;
    // An element's size is seldom below this, so most are settled without the sum that tells it.
    const double size = std::max(std::abs(expected), magnitudes(cell));
    const double error = std::abs(got - expected);
    if (error < test.tolerance(got, size) + more_noise * size) return false;
    // Once the hypothesis has failed, the rest only adds to a description.
    Worker& worker = workers[number];
    if (worker.refuted > kLinesKept) return true;
    if (++worker.estimates % kLinesKept == 0) {
      worker.estimator.forget_lines();
      if (number == 0) test.report_progress(1);
    }
    const bool wrong = !worker.estimator.agrees(cell);
    worker.refuted += wrong ? 1 : 0;
    return wrong;
  });
  return result;
}

Confirmation confirm(const GemmTest& test, const Hypothesis& hypothesis) {
  return confirm(test, hypothesis, test.scope());
}

Hypothesis plain_hypothesis(const GemmTest& test) { return {test.intended, summation_of(test, test.intended)}; }

}  // namespace wavemma::diagnosis
