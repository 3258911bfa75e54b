#include "wavemma/validation/diagnose/estimator.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "wavemma/validation/reference/step_losses.h"

namespace wavemma::diagnosis {
namespace {

std::vector<double> decode_line(const GemmTest& test, const Dataflow& flow, int side, Index x) {
  const Side& own = flow.sides[side];
  std::vector<double> line = own.values.values(x);
  if (const Format& format = *own.values.format; flushes_subnormals(test.datapath, format) && !flow.keeps_subnormals) {
    const double least_normal = std::ldexp(1.0, format.min_exponent());
    std::ranges::replace_if(line, [&](double value) { return std::abs(value) < least_normal; }, 0);
  }
  const Signs& signs = test.datapath.operation.signs;
  if (test.operand_of(side) == Operand::kA ? signs.absolute_a : signs.absolute_b)
    std::ranges::transform(line, line.begin(), [](double value) { return std::abs(value); });
  for (int parity = 0; parity < 2 && test.operand_of(side) == Operand::kA; ++parity) {
    for (Index q = parity; q < std::ssize(line) && signs.negates_product(parity); q += 2) line[q] = -line[q];
  }
  if (own.index.present()) {
    const std::vector<double> stored = std::exchange(line, std::vector<double>(2 * line.size()));
    for (Index q = 0; q < std::ssize(stored); ++q) line[own.k_of({x, q})] += stored[q];
  }
  line.resize(flow.k);
  if (!own.scales.present()) return line;
  for (Index block = 0; const double scale : own.scales.values(x / own.lines_per_scale)) {
    const Index end = std::min(flow.k, (block + 1) * flow.scale_block);
    for (Index k = block * flow.scale_block; k < end; ++k) line[k] *= scale;
    ++block;
  }
  return line;
}

double finite_magnitudes(std::span<const double> a, std::span<const double> b) {
  double sum = 0;
  for (std::size_t k = 0; k < a.size(); ++k) {
    if (std::isfinite(a[k]) && std::isfinite(b[k])) sum += std::abs(a[k] * b[k]);
  }
  return sum;
}

struct TermSums {
  double sum = 0;
  double peak = 0;  ///< Of the partial sums.
  double largest = 0;
  double magnitudes = 0;
};

/// The terms of a long sum are taken four at a time, so that few additions wait for each other.
template <class Term>
TermSums sums_of(Index count, const Term& term) {
  constexpr Index kLong = 1024;
  TermSums sums;
  const auto add = [&](double sum, double magnitudes, double largest) {
    sums.sum += sum;
    sums.magnitudes += magnitudes;
    sums.largest = std::max(sums.largest, largest);
    sums.peak = std::max(sums.peak, std::abs(sums.sum));
  };
  Index k = 0;
  for (; count >= kLong && k + 4 <= count; k += 4) {
    const std::array terms{term(k), term(k + 1), term(k + 2), term(k + 3)};
    const std::array sizes{std::abs(terms[0]), std::abs(terms[1]), std::abs(terms[2]), std::abs(terms[3])};
    add((terms[0] + terms[1]) + (terms[2] + terms[3]), (sizes[0] + sizes[1]) + (sizes[2] + sizes[3]),
        std::max(std::max(sizes[0], sizes[1]), std::max(sizes[2], sizes[3])));
  }
  for (; k < count; ++k) add(term(k), std::abs(term(k)), std::abs(term(k)));
  return sums;
}

}  // namespace

Estimator::Estimator(const GemmTest& test, Dataflow flow, Estimator* base) : test_(test), flow_(std::move(flow)) {
  if (base == nullptr || base->flow_.k != flow_.k || base->flow_.keeps_subnormals != flow_.keeps_subnormals) return;
  for (const int side : kSides) {
    if (base->flow_.sides[side] == flow_.sides[side]) lenders_[side] = base;
  }
}

const std::vector<double>& Estimator::line(int side, Index x) {
  if (lenders_[side] != nullptr) return lenders_[side]->line(side, x);
  const auto [entry, is_new] = lines_[side].try_emplace(x);
  if (is_new) entry->second = decode_line(test_, flow_, side, x);
  return entry->second;
}

void Estimator::forget_lines() { lines_ = {}; }

double Estimator::c_term(Cell c_cell) const {
  const double weight = test_.c_weight() * flow_.c_factor;
  return flow_.c.present() && weight != 0 ? weight * flow_.c.value({c_cell.row, c_cell.col}) : 0;
}

Estimate Estimator::estimate(Cell source, Cell c_cell) {
  const std::vector<double>& a = line(kSideA, source.row);
  const std::vector<double>& b = line(kSideB, source.col);
  const bool sparse_a = flow_.sides[kSideA].index.present();
  const bool sparse_b = flow_.sides[kSideB].index.present();
  TermSums sums = sums_of(flow_.k, [&](Index k) { return a[k] * b[k]; });
  if (std::isnan(sums.sum) && (sparse_a || sparse_b)) {
    // An infinity that meets no stored value does no harm.
    sums =
        sums_of(flow_.k, [&](Index k) { return (sparse_a && a[k] == 0) || (sparse_b && b[k] == 0) ? 0 : a[k] * b[k]; });
  }
  const auto [sum, peak, largest, magnitudes] = sums;
  // This is the terms' norm within a small factor, and squares nothing that could underflow.
  const double norm = std::max(largest, magnitudes / std::sqrt(static_cast<double>(flow_.k) + 1));
  const double size = std::abs(alpha()) * (peak + norm);
  const double c = c_term(c_cell);
  Estimate result{alpha() * sum + c, size + std::abs(c), size};
  if (!std::isfinite(result.value))
    result.finite_size =
        std::max(std::abs(alpha()), 1.0) * finite_magnitudes(a, b) + (std::isfinite(c) ? std::abs(c) : 0);
  return result;
}

std::optional<Estimate> Estimator::estimate(Cell cell) {
  const std::optional<Cell> source = flow_.source_of(cell);
  if (!source) return std::nullopt;
  return estimate(*source, flow_.c_stays ? cell : *source);
}

bool Estimator::agrees(Cell cell) {
  const std::optional<Estimate> expected = estimate(cell);
  return expected ? test_.agrees(test_.got_at(cell), *expected)
                  : flow_.unwritten_hold_anything || test_.is_unwritten(cell);
}

std::optional<Fit> Estimator::fit() {
  constexpr double kMostBits = 20;   // No single element may convince on its own.
  constexpr double kMostExcess = 4;  // The mean squared error, over the usual noise squared.
  constexpr double kFewestForMean = 16;
  Fit fit;
  double count = 0;
  double excess = 0;
  for (const Cell cell : test_.sample) {
    const double got = test_.got_at(cell);
    const std::optional<Estimate> expected = estimate(cell);
    if (expected ? !test_.agrees(got, *expected) : !agrees(cell)) return std::nullopt;
    if (!expected) continue;
    const double error = std::abs(got - expected->value);
    const double tolerance = test_.tolerance(got, expected->size);
    if (!(error < tolerance) || expected->product_size == 0) continue;
    fit.residual += std::pow(error / expected->size, 2);
    excess += std::pow(error / (test_.tolerance(got, 0) + test_.usual_noise * expected->size), 2);
    if (excess > kMostExcess * (++count + kFewestForMean)) return std::nullopt;  // The rest will hardly make up for it.
    const double bits = std::clamp(std::log2(expected->product_size / tolerance), 0.0, kMostBits);
    fit.bits += error == 0 && bits > 0 ? kMostBits : bits;
  }
  // A tolerance that covers a 16-bit accumulator's worst element would also cover much that is wrong on average.
  if (excess > kMostExcess * count && count >= kFewestForMean) return std::nullopt;
  // Elements that are all alike agree together, so they count as one, unless they agree exactly.
  if (test_.is_flat && fit.residual != 0) fit.bits /= std::max(count, 1.0);
  fit.residual = std::sqrt(fit.residual / std::max(count, 1.0));
  return fit;
}

double wrong_share(const GemmTest& test) {
  Estimator intended(test, test.intended);
  const Index wrong = std::ranges::count_if(test.sample, [&](Cell cell) { return !intended.agrees(cell); });
  return static_cast<double>(wrong) / static_cast<double>(test.sample.size());
}

bool resembles_the_product(const GemmTest& test) {
  constexpr double kLeastCorrelation = 0.85;
  Estimator intended(test, test.intended);
  std::array<std::vector<double>, 2> values;
  for (const Cell cell : test.sample) {
    values[0].push_back(test.got_at(cell));
    values[1].push_back(intended.estimate(cell).value().value);
  }
  const auto covariance = [&](int one, int other) {
    const auto sum = [&](int which) { return std::reduce(values[which].begin(), values[which].end()); };
    return std::transform_reduce(values[one].begin(), values[one].end(), values[other].begin(), 0.0) -
           sum(one) * sum(other) / static_cast<double>(test.sample.size());
  };
  return covariance(0, 1) > kLeastCorrelation * std::sqrt(covariance(0, 0) * covariance(1, 1));
}

std::optional<ObservedSum> observed_sum_at(Estimator& estimator, Cell cell) {
  const std::optional<Cell> source = estimator.flow().source_of(cell);
  if (!source || !estimator.test().is_in_scope(cell)) return std::nullopt;
  const double got = estimator.test().got_at(cell);
  const Estimate estimate = estimator.estimate(cell).value();
  if (!std::isfinite(got) || !std::isfinite(estimate.value) || estimator.alpha() == 0) return std::nullopt;
  const double c = estimator.c_term(estimator.flow().c_stays ? cell : *source);
  const double tolerance = estimator.test().tolerance(got, estimate.size + std::abs(got));
  return ObservedSum{*source, (got - c) / estimator.alpha(), tolerance / std::abs(estimator.alpha()),
                     c / estimator.alpha()};
}

}  // namespace wavemma::diagnosis
