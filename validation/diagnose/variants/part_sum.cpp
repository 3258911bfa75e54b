#include "wavemma/validation/diagnose/variants/part_sum.h"

#include <algorithm>
#include <numeric>

namespace wavemma::diagnosis {
namespace {

/// To nearest even, without overflow.
double nearest_in(const Format& format, double value) {
  const double shifter = step_at(format, value) * 0x1.8p52;
  return (value + shifter) - shifter;
}

double truncated_in(const Format& format, double value) {
  const double step = step_at(format, value);
  return std::trunc(value / step) * step;
}

}  // namespace

std::vector<Index> chunks_of(Index k, Index length) {
  std::vector<Index> ends;
  for (Index end = length; end < k; end += length) ends.push_back(end);
  ends.push_back(k);
  return ends;
}

bool are_even(const std::vector<Index>& ends) { return ends == chunks_of(ends.back(), ends.front()); }

RunningSums::RunningSums(Estimator& estimator, Cell cell)
    : got(estimator.test().got_at(cell)), c(estimator.c_term(cell)), tile_(estimator.test().instruction().k) {
  const std::vector<double>& a = estimator.line(kSideA, cell.row);
  const std::vector<double>& b = estimator.line(kSideB, cell.col);
  const double alpha = estimator.alpha();
  for (Index first = 0; first < std::ssize(a); first += tile_) {
    const auto end = a.begin() + std::min(first + tile_, std::ssize(a));
    sums_.push_back(sums_.back() + alpha * std::transform_reduce(a.begin() + first, end, b.begin() + first, 0.0));
  }
  const auto [least, most] = std::ranges::minmax(sums_);
  size = std::isfinite(sums_.back()) ? most - least : sums_.back();
}

std::span<double> RunningSums::parts(const KSplit& split) {
  std::fill_n(parts_.begin(), split.parts, 0);
  double before = 0;
  for (int part = 0; const Index end : split.ends) {
    const double sum = sums_[(end + tile_ - 1) / tile_];
    parts_[part] += sum - before;
    before = sum;
    if (++part == split.parts) part = 0;
  }
  return std::span(parts_).first(split.parts);
}

PartSum::PartSum(const KSplit& split, const Format& output, std::span<const double> parts, double c)
    : split_(split),
      output_(output),
      count_(std::ssize(parts)),
      first_(split.c_place == CPlace::kInOutput ? nearest_in(*split.format, c) : 0),
      last_(split.c_place == CPlace::kAfter ? c : 0) {
  // Sums in members would pass through memory, since the parts might alias them.
  double unrounded = c;
  double exact = first_ + last_;
  double squares = first_ * first_;
  for (Index part = 0; part < count_; ++part) {
    const double sum = part == 0 && split.c_place == CPlace::kInFirstPart ? parts[part] + c : parts[part];
    const double addend = split.truncates ? truncated_in(*split.format, sum) : nearest_in(*split.format, sum);
    addends_[part] = addend;
    unrounded += parts[part];
    exact += addend;
    squares += addend * addend;
  }
  unrounded_ = unrounded;
  exact_ = exact;
  size_ = std::abs(exact) + std::sqrt(squares);
}

double PartSum::reach() const {
  constexpr double kUnitsPerRoot = 1.25;  // Over four standard deviations of roundings that each were a whole unit.
  return unit() * (1 + (split_.atomic ? kUnitsPerRoot * std::sqrt(static_cast<double>(count_)) : 0)) +
         step_at(output_, exact_) / 2;
}

double PartSum::variance() const {
  constexpr double kUniformVariance = 1.0 / 12;
  const auto count = static_cast<double>(count_);
  const double mean = (exact_ - first_ - last_) / count;
  double scatter = 0;
  for (const double addend : std::span(addends_).first(count_)) scatter += (addend - mean) * (addend - mean);
  // The mean squares of the running sums, over all orders.
  double squares = scatter * (count + 1) * (1.0 / 6);
  for (Index added = 1; added <= count_; ++added) {
    const double running = first_ + mean * static_cast<double>(added);
    squares += running * running;
  }
  const double step = step_at(*split_.format, 1.0);
  const double last_step = step_at(output_, last_ == 0 ? 0 : exact_);
  const double least_step = step_at(*split_.format, 0.0);
  return kUniformVariance * (squares * step * step + last_step * last_step) + least_step * least_step;
}

double PartSum::total() const {
  if (!split_.atomic) return nearest_in(output_, exact_);
  double sum = first_;
  for (const double addend : std::span(addends_).first(count_)) sum = nearest_in(*split_.format, sum + addend);
  return nearest_in(output_, sum + last_);
}

double PartSum::draw(Random random) {
  for (Index left = count_; split_.atomic && left > 1; --left)
    std::swap(addends_[random[left].between(0, left - 1)], addends_[left - 1]);
  return total();
}

bool PartSum::can_give(double got) {
  if (!(std::abs(got - exact_) <= reach())) return false;
  const std::span addends = std::span(addends_).first(count_);
  std::ranges::sort(addends);
  while (!is_alike(total(), got)) {
    if (!split_.has_open_order() || !std::ranges::next_permutation(addends).found) return false;
  }
  return true;
}

bool PartSum::is_alike(double drawn, double got) const {
  if (*split_.format == kF32) return drawn == got;
  return std::abs(drawn - got) <= step_at(kF32, size_) * static_cast<double>(count_);
}

}  // namespace wavemma::diagnosis
