#include "wavemma/validation/diagnose/confirmation.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "wavemma/validation/diagnose/screen.h"

namespace wavemma::diagnosis {
namespace {

/// The usual magnitude of the output around each element, from those of its row and its column.
class Magnitudes {
 public:
  template <class Value>
  Magnitudes(Index rows, Index cols, const Value& value)
      : means_{std::vector<double>(rows), std::vector<double>(cols)} {
    constexpr Index kLines = 32;
    for (const int side : kSides) {
      const std::vector<Index> others = spread_lines(side == kSideA ? cols : rows, kLines, 1 - side);
      for (const Index other : others) {
        for (Index line = 0; line < std::ssize(means_[side]); ++line) {
          const double x = value(side == kSideA ? Cell{line, other} : Cell{other, line});
          if (std::isfinite(x)) means_[side][line] += std::abs(x) / static_cast<double>(others.size());
        }
      }
    }
    overall_ = std::reduce(means_[kSideA].begin(), means_[kSideA].end()) / static_cast<double>(rows);
  }

  [[nodiscard]] double operator()(Cell cell) const {
    return overall_ == 0 ? 0 : means_[kSideA][cell.row] / overall_ * means_[kSideB][cell.col];
  }

 private:
  std::array<std::vector<double>, 2> means_;
  double overall_ = 0;
};

}  // namespace

Confirmation confirm(const Scene& scene, const Account& account, bool thorough) {
  constexpr Index kExamples = 6;
  constexpr Index kLinesKept = 512;
  const Index rows = scene.got.rows;
  const Index cols = scene.got.cols;
  const Replay replay(scene, account.story, grid_through({}, 0, rows, cols));
  Confirmation result{replay.run(account.summation)};
  result.bits = replay.compare(result.predicted);
  result.wrong.resize(rows * cols);
  if (result.bits.unequal == 0) return result;

  const auto predicted = [&](Cell cell) {
    const std::optional<Code> code = replay.code_at(result.predicted, cell);
    return code ? value_of(result.predicted.format(), *code) : 0;
  };
  const Magnitudes magnitudes(rows, cols, predicted);
  const double more_noise = std::max(account.noise - scene.noise, 0.0);
  Screen screen(scene, account.story);
  Index estimates = 0;
  const auto agrees = [&](Cell cell) {
    if (!account.story.source_of(cell)) return screen.agrees(cell);
    const double got = scene.got_at(cell);
    const double expected = predicted(cell);
    if (got == expected || (std::isnan(got) && std::isnan(expected))) return true;
    // An element's size is seldom below this, so most are settled without the sum that tells it.
    const double size = std::max(std::abs(expected), magnitudes(cell));
    const double error = std::abs(got - expected);
    const double tolerance = scene.tolerance(got, size) + more_noise * size;
    if (error < tolerance) return true;
    if (result.wrong_count >= kExamples && !(error < 4 * tolerance)) return false;
    if (++estimates % kLinesKept == 0) screen.forget_lines();
    return screen.agrees(cell);
  };
  for (Index row = 0; row < rows && (thorough || result.wrong_count < kExamples); ++row) {
    if (row % 64 == 0) scene.report_progress(1);
    for (Index col = 0; col < cols; ++col) {
      if (agrees({row, col})) continue;
      result.wrong[row * cols + col] = true;
      if (result.wrong_count++ < kExamples) result.wrong_examples.push_back({row, col});
    }
  }
  return result;
}

}  // namespace wavemma::diagnosis
