// Finds any map of k that repeats, by correlation.
//
// The *echo* of a line is the sum of the other side's lines, each weighted by the output where the two cross. Where
// the kernel read k' in place of k, entry k of the echo correlates with entry k' of the line.

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <numeric>

#include "wavemma/validation/diagnose/mistakes/mistakes.h"

namespace wavemma::diagnosis {
namespace {

std::vector<double> echo_of(Estimator& estimator, int side, Index x, std::span<const Index> others) {
  std::vector<double> sums;
  for (const Index other : others) {
    const Cell cell = crossing(side, x, other);
    sums.push_back((estimator.test().got_at(cell) - estimator.c_term(cell)) / estimator.alpha());
  }
  const double mean = std::reduce(sums.begin(), sums.end()) / static_cast<double>(sums.size());
  std::vector<double> echo(estimator.flow().k);
  for (std::size_t j = 0; j < others.size() && std::isfinite(mean); ++j) {
    const std::vector<double>& line = estimator.line(1 - side, others[j]);
    Eigen::VectorXd::Map(echo.data(), std::ssize(echo)) +=
        (sums[j] - mean) * Eigen::VectorXd::Map(line.data(), std::ssize(line));
  }
  return echo;
}

/// To `scores[place * period + source]`, the correlation of the echo at that place with the line at that source.
void add_correlations(std::span<const double> echo, std::span<const double> line, Index period,
                      std::span<double> scores) {
  const Index k = std::ssize(line);
  const double mean = std::reduce(line.begin(), line.end()) / static_cast<double>(k);
  const Index tiles = k / period;
  // A tile is a column, so that this is one small matrix product.
  const Eigen::Map<const Eigen::MatrixXd> values(line.data(), period, tiles);
  Eigen::Map<Eigen::MatrixXd>(scores.data(), period, period).noalias() +=
      (values.array() - mean).matrix() * Eigen::Map<const Eigen::MatrixXd>(echo.data(), period, tiles).transpose();
}

}  // namespace

void search_k_map(Estimator& estimator, int side, const MistakeSink& offer) {
  constexpr Index kLines = 64;  // Enough for the right k to stand out from the noise.
  if (estimator.flow().sides[side].index.present()) return;
  const std::vector<Index> own = spread_lines(estimator.test().scope(), kLines, side);
  const std::vector<Index> others = spread_lines(estimator.test().scope(), kLines, 1 - side);
  std::vector<std::vector<double>> echoes;
  echoes.reserve(own.size());
  for (const Index x : own) echoes.push_back(echo_of(estimator, side, x, others));

  const Index tile = estimator.test().instruction().k;
  for (const Index period : {tile, 2 * tile}) {
    std::vector<double> scores(period * period);
    for (std::size_t i = 0; i < own.size(); ++i)
      add_correlations(echoes[i], estimator.line(side, own[i]), period, scores);
    std::vector<Index> map;
    for (auto row = scores.begin(); row != scores.end(); row += period)
      map.push_back(std::max_element(row, row + period) - row);
    if (!offer(k_mismatch(side, [map, period](Index at) { return at - at % period + map[at % period]; }, period)))
      return;
  }
}

}  // namespace wavemma::diagnosis
