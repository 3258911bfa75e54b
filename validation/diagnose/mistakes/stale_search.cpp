// Finds one K tile of one operand that holds another tile, as a buffer does that is read before it is loaded.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "wavemma/validation/diagnose/mistakes/mistakes.h"

namespace wavemma::diagnosis {
namespace {

/// A wrong element, as the sum over q of line[q] * weights[q], plus its error.
struct StaleWitness {
  std::vector<double> line;
  std::vector<double> weights;
  double error = 0;
  double tolerance = 0;

  [[nodiscard]] bool is_explained_by(Index first, Index source, Index size) const {
    double change = 0;
    for (Index q = 0; q < std::min(size, std::ssize(line) - first); ++q)
      change += (line[source + q] - line[first + q]) * weights[first + q];
    return std::abs(change - error) < tolerance;
  }
};

std::vector<StaleWitness> stale_witnesses(Estimator& estimator, int side) {
  constexpr std::size_t kWitnesses = 8;  // Enough that no pair of tiles fits them all by chance.
  std::vector<StaleWitness> witnesses;
  for (const Cell cell : estimator.test().sample) {
    const std::optional<ObservedSum> observed = observed_sum_at(estimator, cell);
    if (!observed || estimator.agrees(cell)) continue;
    StaleWitness witness{estimator.flow().sides[side].values.values(line_of(observed->source, side)),
                         weights_of(estimator, side, &Side::values, observed->source), observed->sum,
                         observed->tolerance};
    for (Index q = 0; q < std::ssize(witness.line); ++q) witness.error -= witness.line[q] * witness.weights[q];
    witnesses.push_back(std::move(witness));
    if (witnesses.size() == kWitnesses) break;
  }
  return witnesses;
}

Mistake stale_tile(int side, Index first, Index source, Index size, Index k_per_entry) {
  const auto range = [&](Index start) {
    return fmt::format("{}-{}", start * k_per_entry, (start + size) * k_per_entry - 1);
  };
  return moving({CauseKind::kStaleKTile,
                 fmt::format("{}'s k = {} are a {} copy of its k = {}.", side_name(side), range(first),
                             source < first ? "stale" : "premature", range(source)),
                 source < first ? "Wait for the tile's load, and for the barrier, before it is read."
                                : "Put a barrier between the reads of a tile and the load that overwrites it."},
                side, &Side::values, [=](Coord at) {
                  return Coord{at.x, at.q >= first && at.q < first + size ? at.q - first + source : at.q};
                });
}

}  // namespace

void search_stale_tile(Estimator& estimator, const MistakeSink& offer) {
  constexpr Index kFarthest = 512;  // No pipeline holds more of K than this, or four tiles.
  for (const int side : kSides) {
    const std::vector<StaleWitness> witnesses = stale_witnesses(estimator, side);
    if (witnesses.empty()) return;
    const Side& own = estimator.flow().sides[side];
    const Index depth = own.values.depth;
    for (Index size = 4; size <= 2 * kLargestBlockTile; size *= 2) {
      const Index reach = std::max(kFarthest, 4 * size);
      for (Index first = 0; first < depth; first += size) {
        for (Index source = std::max<Index>(first - reach, 0); source <= std::min(first + reach, depth - size);
             source += size) {
          const auto explains = [&](const StaleWitness& witness) {
            return witness.is_explained_by(first, source, size);
          };
          if (source != first && std::ranges::all_of(witnesses, explains) &&
              !offer(stale_tile(side, first, source, size, own.index.present() ? 2 : 1)))
            return;
        }
      }
    }
  }
}

}  // namespace wavemma::diagnosis
