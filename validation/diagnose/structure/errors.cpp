#include "wavemma/validation/diagnose/structure/errors.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace wavemma::diagnosis {
namespace {

/// A block's lines in order. Most fits fail on the first, but one that goes on gets them in batches, from all threads.
class LineReader {
 public:
  LineReader(const Errors& errors, int side) : errors_(errors), side_(side) {}

  /// Valid until the next call.
  const ErrorLine& next() {
    constexpr Index kBatchElements = 1 << 17;
    if (used_ == std::ssize(batch_)) {
      const Index length = errors_.count(1 - side_);
      first_ += std::exchange(used_, 0);
      batch_.resize(std::clamp<Index>(std::min(first_, kBatchElements / length), 1, errors_.count(side_) - first_));
      const bool is_full = 2 * std::ssize(batch_) * length > kBatchElements;
      parallel_for(std::ssize(batch_), is_full ? errors_.test().options.threads : 1,
                   [&](Index i, int) { batch_[i] = errors_.line(side_, errors_.grid().lines(side_)[first_ + i]); });
    }
    return batch_[used_++];
  }

 private:
  const Errors& errors_;
  int side_;
  std::vector<ErrorLine> batch_;
  Index first_ = 0;
  Index used_ = 0;
};

}  // namespace

double dot(std::span<const double> a, std::span<const double> b) {
  return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0);
}

void add_multiple(Vector& to, double factor, std::span<const double> term) {
  for (std::size_t i = 0; i < to.size(); ++i) to[i] += factor * term[i];
}

Errors Errors::sampled(int side, Index lines, Index others) const {
  const Cell size = crossing(side, lines, others);
  Grid some = spread_over(grid_, size.row, size.col);
  for (const int each : kSides) std::ranges::sort(some.lines(each));
  return {estimator_, right_, std::move(some)};
}

ErrorLine Errors::line(int side, Index x) const {
  constexpr double kUniformVariance = 1.0 / 12;
  const Vector zeros(count(1 - side));
  ErrorLine line{x, zeros, zeros, zeros, zeros};
  const bool has_c = estimator_.flow().c.present();
  double steps = 0;
  for (std::size_t i = 0; const Index other : grid_.lines(1 - side)) {
    const Cell cell = crossing(side, x, other);
    const double got = test().got_at(cell);
    const double right = decoder_(right_.at(cell.row, cell.col));
    const double c = has_c ? estimator_.c_term(cell) : 0;
    const double square = std::pow(test().tolerance(got, 0), 2) + std::pow(test().tolerance(right, 0), 2);
    line.got[i] = got - c;
    line.right[i] = right - c;
    line.error[i] = got - right;
    line.tolerance[i++] = std::sqrt(square);
    steps += kUniformVariance * square;
  }
  const double sums = std::pow(test().usual_noise, 2) * (dot(line.got, line.got) + dot(line.right, line.right));
  line.noise = std::sqrt((steps + sums) / static_cast<double>(count(1 - side)));
  return line;
}

bool Errors::fit(int side, Index unknowns, const LineModel& model, double more_noise) const {
  constexpr double kWorstElement = 6;  // These three count the line's noise.
  constexpr double kWorstLine = 2;
  constexpr double kLeastError = 8;
  constexpr Index kFewestSpare = 32;  // In the whole block.
  const Index spare = count(1 - side) - unknowns;
  if (spare < kSpareElements || spare * count(side) < kFewestSpare) return false;
  const auto length = static_cast<double>(count(1 - side));
  double error_ratios = 0;
  LineReader reader(*this, side);
  for (Index i = 0; i < count(side); ++i) {
    const ErrorLine& errors = reader.next();
    const double sums = std::sqrt((dot(errors.got, errors.got) + dot(errors.right, errors.right)) / length);
    const double noise = std::hypot(errors.noise, more_noise * sums);
    if (!std::isfinite(noise)) return false;
    const Vector left = model(errors);
    if (!(dot(left, left) <= std::pow(kWorstLine * noise, 2) * static_cast<double>(spare + kSpareElements)))
      return false;
    for (std::size_t at = 0; at < left.size(); ++at) {
      if (std::abs(left[at]) > errors.tolerance[at] + kWorstElement * noise) return false;
    }
    error_ratios += std::min(std::sqrt(dot(errors.error, errors.error) / length) / noise, 4 * kLeastError);
  }
  return error_ratios > kLeastError * static_cast<double>(count(side));
}

void Basis::add(Vector vector) {
  constexpr double kLeastShare = 1e-20;  // Of the squared norm.
  const double before = dot(vector, vector);
  vector = without_projection(std::move(vector));
  const double after = dot(vector, vector);
  if (!(after > kLeastShare * before)) return;
  for (double& entry : vector) entry /= std::sqrt(after);
  vectors_.push_back(std::move(vector));
}

Vector Basis::without_projection(Vector vector) const {
  for (const Vector& unit : vectors_) add_multiple(vector, -dot(vector, unit), unit);
  return vector;
}

Basis span_of_values(const Errors& errors, int side, Index groups, const std::function<Index(Index)>& group_of) {
  std::vector<Index> group_of_k(errors.estimator().flow().k);
  for (Index k = 0; k < std::ssize(group_of_k); ++k) group_of_k[k] = group_of(k);
  std::vector<Vector> sums(groups, Vector(errors.count(1 - side)));
  for (Index i = 0; const Index other : errors.grid().lines(1 - side)) {
    const Vector& values = errors.estimator().line(1 - side, other);
    for (std::size_t k = 0; k < values.size(); ++k) {
      if (group_of_k[k] >= 0) sums[group_of_k[k]][i] += values[k];
    }
    ++i;
  }
  Basis basis;
  for (Vector& sum : sums) basis.add(std::move(sum));
  return basis;
}

bool is_combination(const Errors& errors, int side, Vector ErrorLine::* part, Index groups,
                    const std::function<Index(Index)>& group_of, double more_noise) {
  constexpr Index kSampledLines = 4;
  if (errors.count(1 - side) < groups + kSpareElements) return false;
  const auto fits = [&](const Errors& some) {
    const Basis basis = span_of_values(some, side, groups, group_of);
    return some.fit(
        side, groups, [&](const ErrorLine& line) { return basis.without_projection(line.*part); }, more_noise);
  };
  return fits(errors.sampled(side, kSampledLines, groups + 4 * kSpareElements)) && fits(errors);
}

}  // namespace wavemma::diagnosis
