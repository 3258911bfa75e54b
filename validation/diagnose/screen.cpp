#include "wavemma/validation/diagnose/screen.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "wavemma/validation/reference/step_losses.h"

namespace wavemma::diagnosis {
namespace {

std::vector<double> decode_line(const Scene& scene, const Story& story, int side, Index x) {
  const Side& own = story.sides[side];
  std::vector<double> line = own.values.values(x);
  if (const Format& format = *own.values.format;
      flushes_subnormals(scene.datapath, format) && !story.keeps_subnormals) {
    const double least_normal = std::ldexp(1.0, format.min_exponent());
    std::ranges::replace_if(line, [&](double value) { return std::abs(value) < least_normal; }, 0);
  }
  const Signs& signs = scene.datapath.operation.signs;
  if (scene.operand_of(side) == Operand::kA ? signs.absolute_a : signs.absolute_b)
    std::ranges::transform(line, line.begin(), [](double value) { return std::abs(value); });
  for (int parity = 0; parity < 2 && scene.operand_of(side) == Operand::kA; ++parity) {
    for (Index q = parity; q < std::ssize(line) && signs.negates_product(parity); q += 2) line[q] = -line[q];
  }
  if (own.index.present()) {
    const std::vector<double> stored = std::exchange(line, std::vector<double>(2 * line.size()));
    for (Index q = 0; q < std::ssize(stored); ++q) line[own.k_of({x, q})] += stored[q];
  }
  line.resize(story.k);
  for (Index block = 0; block < own.scales.depth; ++block) {
    const double scale = own.scales.value({x, block});
    const Index end = std::min(story.k, (block + 1) * story.scale_block);
    for (Index k = block * story.scale_block; k < end; ++k) line[k] *= scale;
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

}  // namespace

Screen::Screen(const Scene& scene, Story story, Screen* base) : scene_(scene), story_(std::move(story)) {
  if (base == nullptr || base->story_.k != story_.k || base->story_.keeps_subnormals != story_.keeps_subnormals) return;
  for (const int side : kSides) {
    if (base->story_.sides[side] == story_.sides[side]) lenders_[side] = base;
  }
}

const std::vector<double>& Screen::line(int side, Index x) {
  if (lenders_[side] != nullptr) return lenders_[side]->line(side, x);
  const auto [entry, is_new] = lines_[side].try_emplace(x);
  if (is_new) entry->second = decode_line(scene_, story_, side, x);
  return entry->second;
}

void Screen::forget_lines() { lines_ = {}; }

double Screen::c_term(Cell c_cell) const {
  const double weight = scene_.c_weight() * story_.c_factor;
  return story_.c.present() && weight != 0 ? weight * story_.c.value({c_cell.row, c_cell.col}) : 0;
}

Estimate Screen::estimate(Cell source, Cell c_cell) {
  const std::vector<double>& a = line(kSideA, source.row);
  const std::vector<double>& b = line(kSideB, source.col);
  double sum = 0;
  double peak = 0;
  double largest = 0;
  double magnitudes = 0;
  const bool sparse_a = story_.sides[kSideA].index.present();
  const bool sparse_b = story_.sides[kSideB].index.present();
  for (Index k = 0; k < story_.k; ++k) {
    const double term = a[k] * b[k];
    // An infinity that meets no stored value does no harm.
    if (std::isnan(term) && ((sparse_a && a[k] == 0) || (sparse_b && b[k] == 0))) continue;
    sum += term;
    magnitudes += std::abs(term);
    largest = std::max(largest, std::abs(term));
    peak = std::max(peak, std::abs(sum));
  }
  // This is the terms' norm within a small factor, and squares nothing that could underflow.
  const double norm = std::max(largest, magnitudes / std::sqrt(static_cast<double>(story_.k) + 1));
  const double size = std::abs(alpha()) * (peak + norm);
  const double c = c_term(c_cell);
  Estimate result{alpha() * sum + c, size + std::abs(c), size};
  if (!std::isfinite(result.value))
    result.finite_size =
        std::max(std::abs(alpha()), 1.0) * finite_magnitudes(a, b) + (std::isfinite(c) ? std::abs(c) : 0);
  return result;
}

std::optional<Estimate> Screen::estimate(Cell cell) {
  const std::optional<Cell> source = story_.source_of(cell);
  if (!source) return std::nullopt;
  return estimate(*source, story_.c_stays ? cell : *source);
}

bool Screen::agrees(Cell cell) {
  const std::optional<Estimate> expected = estimate(cell);
  return expected ? scene_.agrees(scene_.got_at(cell), *expected)
                  : story_.blanks_hold_anything || scene_.is_blank(cell);
}

std::optional<Fit> Screen::fit() {
  constexpr double kMostBits = 20;
  Fit fit;
  double count = 0;
  double excess = 0;
  for (const Cell cell : scene_.sample) {
    const double got = scene_.got_at(cell);
    const std::optional<Estimate> expected = estimate(cell);
    if (expected ? !scene_.agrees(got, *expected) : !agrees(cell)) return std::nullopt;
    if (!expected) continue;
    const double error = std::abs(got - expected->value);
    const double tolerance = scene_.tolerance(got, expected->size);
    if (!(error < tolerance) || expected->product_size == 0) continue;
    fit.residual += std::pow(error / expected->size, 2);
    excess += std::pow(error / (scene_.tolerance(got, 0) + scene_.usual_noise * expected->size), 2);
    ++count;
    const double bits = std::clamp(std::log2(expected->product_size / tolerance), 0.0, kMostBits);
    fit.bits += error == 0 && bits > 0 ? kMostBits : bits;
  }
  // A tolerance that covers a 16-bit accumulator's worst element would also cover much that is wrong on average.
  if (excess > 4 * count && count >= 16) return std::nullopt;
  // Elements that are all alike agree together, so they count as one, unless they agree exactly.
  if (scene_.is_flat && fit.residual != 0) fit.bits /= std::max(count, 1.0);
  fit.residual = std::sqrt(fit.residual / std::max(count, 1.0));
  return fit;
}

std::optional<Goal> goal_at(Screen& screen, Cell cell) {
  const std::optional<Cell> source = screen.story().source_of(cell);
  if (!source) return std::nullopt;
  const double got = screen.scene().got_at(cell);
  const Estimate estimate = screen.estimate(cell).value();
  if (!std::isfinite(got) || !std::isfinite(estimate.value) || screen.alpha() == 0) return std::nullopt;
  const double c = screen.c_term(screen.story().c_stays ? cell : *source);
  const double tolerance = screen.scene().tolerance(got, estimate.size + std::abs(got));
  return Goal{*source, (got - c) / screen.alpha(), tolerance / std::abs(screen.alpha()), c / screen.alpha()};
}

}  // namespace wavemma::diagnosis
