// Errors that lie in a small space: that of some k of one operand, or one that they span themselves.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "wavemma/support/text.h"
#include "wavemma/validation/diagnose/index_maps.h"
#include "wavemma/validation/diagnose/structure/errors.h"

namespace wavemma::diagnosis {
namespace {

constexpr Index kLongestKTile = 256;
constexpr const char* kLoadFix =
    "Check that the loads cover the whole tile, and the wait and the barrier before it is read.";

/// For each k, how much of the errors of this side's lines goes with the other side's values there.
Vector shares_of_k(const Errors& all, int side) {
  constexpr Index kLines = 8;
  constexpr Index kOthers = 320;
  const Errors errors = all.sampled(side, kLines, kOthers);
  const std::vector<Index>& others = errors.grid().lines(1 - side);
  const auto count = static_cast<double>(others.size());
  const Index k = errors.estimator().flow().k;
  Vector sums(k);
  Vector squares(k);
  for (const Index other : others) {
    const Vector& values = errors.estimator().line(1 - side, other);
    add_multiple(sums, 1, values);
    for (Index at = 0; at < k; ++at) squares[at] += values[at] * values[at];
  }
  Vector shares(k);
  for (const Index x : errors.grid().lines(side)) {
    const Vector error = errors.line(side, x).error;
    const double mean = std::reduce(error.begin(), error.end()) / count;
    Vector echo(k);
    for (std::size_t i = 0; i < others.size(); ++i)
      add_multiple(echo, error[i] - mean, errors.estimator().line(1 - side, others[i]));
    const double norm = dot(error, error);
    for (Index at = 0; at < k; ++at) {
      const double share = echo[at] * echo[at] / (squares[at] - sums[at] * sums[at] / count) / norm;
      if (std::isfinite(share)) shares[at] += share;
    }
  }
  return shares;
}

struct KRange {
  Index first = 0;
  Index end = 0;
};

/// The shortest K tile in which other values of this side explain the errors.
std::optional<KRange> foreign_k_tile(const Errors& errors, int side) {
  constexpr double kStandsOut = 1.25;  // Over the mean share of the other k.
  const Vector shares = shares_of_k(errors, side);
  const Index k = std::ssize(shares);
  const double total = std::reduce(shares.begin(), shares.end());
  for (Index size = 1; size < k && size <= kLongestKTile; size *= 2) {
    KRange best;
    double most = -1;
    for (Index first = 0; first < k; first += size) {
      const double share = std::reduce(shares.begin() + first, shares.begin() + std::min(first + size, k));
      if (share <= most) continue;
      most = share;
      best = {first, std::min(first + size, k)};
    }
    const Index length = best.end - best.first;
    const auto group_of = [&](Index at) { return at >= best.first && at < best.end ? at - best.first : -1; };
    if (most * static_cast<double>(k - length) > kStandsOut * (total - most) * static_cast<double>(length) &&
        is_combination(errors, side, &ErrorLine::error, length, group_of))
      return best;
  }
  return std::nullopt;
}

/// Fitting more unknown values to each line would take too long.
Index most_unknowns(const GemmTest& test) { return test.is_large() ? kLongestKTile / 2 : 2 * kLongestKTile; }

/// The shortest tile of unknown values that, in the place of each of this side's K tiles, gives the output. K if only
/// all of K does.
std::optional<Index> repeated_tile(const Errors& errors, int side) {
  const Index k = errors.estimator().flow().k;
  for (Index tile = 16;; tile *= 2) {
    const Index size = std::min(tile, k);
    if (size > most_unknowns(errors.test())) return std::nullopt;
    if (is_combination(errors, side, &ErrorLine::got, size, [size](Index at) { return at % size; })) return size;
    if (size == k) return std::nullopt;
  }
}

/// What is left of this side's lines by the nearest products of the other side's values, over what is left of noise.
double share_outside_products(const Errors& errors, int side) {
  const Index k = errors.estimator().flow().k;
  const Basis basis = span_of_values(errors, side, k, std::identity());
  const auto length = static_cast<double>(errors.count(1 - side));
  double left = 0;
  double scatter = 0;
  for (const Index x : errors.grid().lines(side)) {
    const Vector got = errors.line(side, x).got;
    const Vector rest = basis.without_projection(got);
    left += dot(rest, rest);
    scatter += dot(got, got) - std::pow(std::reduce(got.begin(), got.end()), 2) / length;
  }
  return left / scatter * length / (length - static_cast<double>(k));
}

/// A single row brings its own noise into a basis. A step of the power method averages that over all rows.
Basis refined(const Basis& basis, std::span<const ErrorLine> rows) {
  Basis better;
  for (const Vector& unit : basis.vectors()) {
    Vector direction(unit.size());
    for (const ErrorLine& row : rows)
      add_multiple(direction, dot(row.error, unit) / (row.noise * row.noise), row.error);
    better.add(std::move(direction));
  }
  return better;
}

/// Vectors that span the rows to within rounding; nothing if that takes more than `most`.
std::optional<Basis> spanning_rows(const Errors& errors, Index most) {
  constexpr double kNoises = 2;
  std::vector<ErrorLine> rows;
  for (const Index row : errors.grid().rows) rows.push_back(errors.line(kSideA, row));
  std::vector<Vector> left;
  std::ranges::transform(rows, std::back_inserter(left), &ErrorLine::error);
  Basis basis;
  for (Index rank = 0; rank <= most; ++rank) {
    Vector excess(rows.size());
    for (std::size_t i = 0; i < rows.size(); ++i)
      excess[i] = dot(left[i], left[i]) / std::pow(rows[i].noise, 2) / static_cast<double>(left[i].size());
    if (!std::isfinite(std::reduce(excess.begin(), excess.end()))) break;
    const auto worst = std::ranges::max_element(excess);
    // What is left may be only the noise of the rows that were taken.
    if (*worst < kNoises * kNoises * static_cast<double>(1 + 4 * rank)) {
      Basis better = refined(refined(basis, rows), rows);
      const auto is_spanned = [&](const ErrorLine& row) {
        const Vector rest = better.without_projection(row.error);
        return dot(rest, rest) < std::pow(kNoises * row.noise, 2) * static_cast<double>(rest.size());
      };
      if (std::ranges::all_of(rows, is_spanned)) return better;
    }
    basis.add(left[worst - excess.begin()]);
    if (basis.vectors().empty()) break;
    for (Vector& row : left) add_multiple(row, -dot(row, basis.vectors().back()), basis.vectors().back());
  }
  return std::nullopt;
}

}  // namespace

Structure fit_foreign_values(const Errors& errors) {
  const Index k = errors.estimator().flow().k;
  std::vector<int> sides;
  for (const int side : kSides) {
    // A wrong load concerns whole lines of its operand, so the side that has right lines too is to blame.
    if (errors.is_part(side) || !errors.is_part(1 - side)) sides.push_back(side);
  }
  std::vector<PossibleCause> found;
  for (const int side : sides) {
    if (const std::optional<KRange> range = foreign_k_tile(errors, side)) {
      found.push_back(
          {CauseKind::kForeignOperand,
           fmt::format("The errors come from k = {} alone: the output is what other values of {} there give.",
                       map_text([&](Index i) { return range->first + i; }, range->end - range->first), side_name(side)),
           kLoadFix});
    }
  }
  bool is_cause = true;
  for (const int side : found.empty() ? sides : std::vector<int>()) {
    const std::optional<Index> tile = repeated_tile(errors, side);
    if (!tile) continue;
    is_cause = *tile < k || errors.is_part(side);
    found.push_back(
        {CauseKind::kForeignOperand,
         fmt::format(
             "The output is the product of {} with something other than {}'s {}s{}.", side_name(1 - side),
             side_name(side), line_name(side),
             *tile == k
                 ? ""
                 : fmt::format(": the same {} values in every K tile, as from a buffer that is never loaded", *tile)),
         kLoadFix});
  }
  if (found.size() == 1 && is_cause) return {found.front()};
  Structure structure;
  std::ranges::transform(found, std::back_inserter(structure.remarks), &PossibleCause::explanation);
  return structure;
}

bool is_no_product(const GemmTest& test, const Matrix& right, const Grid& block) {
  constexpr Index kLines = 16;
  constexpr Index kSpare = 4 * kSpareElements;
  constexpr double kLeastShare = 0.5;  // A product in which a few k are foreign leaves a little too.
  const Index k = test.intended.k;
  if (k > most_unknowns(test)) return false;
  Estimator estimator(test, test.intended);
  const Errors errors(estimator, right, block);
  bool is_shown = false;
  for (const int side : kSides) {
    if (errors.count(1 - side) < k + kSpare) continue;
    if (share_outside_products(errors.sampled(side, kLines, k + kSpare), side) < kLeastShare) return false;
    is_shown = true;
  }
  return is_shown;
}

Structure fit_low_rank(const Errors& errors) {
  constexpr Index kRows = 192;
  constexpr Index kMostRank = 63;
  const Index most = std::min(kMostRank, std::min(errors.count(kSideA), errors.count(kSideB)) / 2 - 1);
  if (!spanning_rows(errors.sampled(kSideA, kRows, kRows), most)) return {};
  const std::optional<Basis> basis = spanning_rows(errors.sampled(kSideA, kRows, errors.count(kSideB)), most);
  const Index rank = basis ? std::ssize(basis->vectors()) : 0;
  if (rank == 0 ||
      !errors.fit(kSideA, rank, [&](const ErrorLine& line) { return basis->without_projection(line.error); }))
    return {};
  // As many products as fill the last K tile are no accident.
  const Index k = errors.estimator().flow().k;
  for (Index tile = 2; tile <= kLongestKTile; tile *= 2) {
    if (round_up(k, tile) - k != rank) continue;
    return {PossibleCause{CauseKind::kKOverrun,
                          fmt::format("Each sum has {} more, of values that are not in A and B: k runs to {}, not {}.",
                                      quantity(rank, "product"), k + rank, k),
                          kOverrunFix}};
  }
  return {.remarks = {fmt::format("The errors have rank {}, as from {} more or fewer in each sum.", rank,
                                  quantity(rank, "product"))}};
}

}  // namespace wavemma::diagnosis
