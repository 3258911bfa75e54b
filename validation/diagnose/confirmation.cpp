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
          const double x = value(crossing(side, line, other));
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

Confirmation confirm(const Scene& scene, const Account& account, Index most_lines) {
  constexpr Index kLinesKept = 512;
  const Index rows = std::min(scene.got.rows, most_lines);
  const Index cols = std::min(scene.got.cols, most_lines);
  const Replay replay(scene, account.story, grid_through({}, 0, rows, cols));
  Confirmation result{replay.run(account.summation, scene.options.progress)};
  result.unequal = replay.compare(result.predicted);
  if (result.unequal.count == 0) return result;

  const Decoder decoder(result.predicted.format());
  const Magnitudes magnitudes(rows, cols,
                              [&](Cell cell) { return decoder(replay.code_at(result.predicted, cell).value_or(0)); });
  const double more_noise = std::max(account.noise - scene.noise, 0.0);
  struct alignas(64) Worker {
    Screen screen;
    Index estimates = 0;
    Index refuted = 0;
  };
  std::vector<Worker> workers(thread_count(scene.options.threads), {Screen(scene, account.story)});
  result.wrong = mark(replay.grid(), scene.options.threads, [&](Cell cell, int number) {
    if (result.unequal.flags[cell.row * cols + cell.col] == 0) return false;
    const std::optional<Code> code = replay.code_at(result.predicted, cell);
    if (!code) return !account.story.blanks_hold_anything;
    const double got = scene.got_at(cell);
    const double expected = decoder(*code);
    if (got == expected || (std::isnan(got) && std::isnan(expected))) return false;
    // An element's size is seldom below this, so most are settled without the sum that tells it.
    const double size = std::max(std::abs(expected), magnitudes(cell));
    const double error = std::abs(got - expected);
    if (error < scene.tolerance(got, size) + more_noise * size) return false;
    // Once the account has failed, the rest only adds to a description.
    Worker& worker = workers[number];
    if (worker.refuted > kLinesKept) return true;
    if (++worker.estimates % kLinesKept == 0) {
      worker.screen.forget_lines();
      if (number == 0) scene.report_progress(1);
    }
    const bool wrong = !worker.screen.agrees(cell);
    worker.refuted += wrong ? 1 : 0;
    return wrong;
  });
  return result;
}

}  // namespace wavemma::diagnosis
