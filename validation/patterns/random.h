// Seeded data that is the same with any compiler, library or machine. It is counter-based and rounds only in integers,
// so an entry depends on nothing but its seed and its place. docs/golden.md has the definition, which must never
// change.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "wavemma/layouts/matrix.h"
#include "wavemma/sim/conversion/narrowing.h"

namespace wavemma {

/// A node in a tree of random words: `Random{seed}[stream][row][col].word`.
struct Random {
  std::uint64_t word = 0;

  /// Output number `counter` of SplitMix64 (Steele, Lea and Flood, 2014), seeded with this word.
  [[nodiscard]] constexpr Random operator[](Index counter) const {
    std::uint64_t z = word + (static_cast<std::uint64_t>(counter) + 1) * 0x9e3779b97f4a7c15;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return {z ^ (z >> 31)};
  }

  /// From `least` to `most`.
  [[nodiscard]] constexpr Index between(Index least, Index most) const {
    return least + static_cast<Index>(word % static_cast<std::uint64_t>(most - least + 1));
  }
  /// As good as independent of between().
  [[nodiscard]] constexpr bool coin() const { return (word >> 63) != 0; }
};

/// Turns words into codes. A floating-point value is bell-shaped, with mean 0 and standard deviation 1.15, and below 4
/// in magnitude. An integer is uniform over its format, or over 16 bits if that is wider.
class RandomValues {
 public:
  explicit RandomValues(const Format& format);
  [[nodiscard]] Code operator()(Random random) const;

 private:
  Code integer_mask_;
  std::optional<Narrowing<Code>> from_f64_;
};

/// Any code from 1/4 to 4.
[[nodiscard]] Code random_scale(const Format& format, Random random);

/// `count` different numbers below `limit`, or all if there are no more, in ascending order.
[[nodiscard]] std::vector<Index> random_subset(Index limit, Index count, Random random);

}  // namespace wavemma
