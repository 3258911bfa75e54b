#include "wavemma/validation/diagnose/mistakes.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <utility>

namespace wavemma::diagnosis {

Mistake k_mismatch(int side, const std::function<Index(Index)>& source, Index period) {
  std::vector<Index> steps(period);
  for (Index k = 0; k < period; ++k) steps[k] = source(k) - k;
  return moving({"k-mismatch",
                 fmt::format("A and B put k in different orders: of every {} k, {}'s 0, 1, 2, ... meet {}'s {}.",
                             period, side_name(1 - side), side_name(side), map_text(source, period)),
                 "Load both operands by the same rule; any order of k that they share gives the right sum."},
                side, &Side::values, [steps, period](At at) { return At{at.x, at.q + steps[at.q & (period - 1)]}; });
}

int dense_side(const Scene& scene) { return scene.truth.sides[kSideB].index.present() ? kSideA : kSideB; }

std::vector<int> dense_sides(const Scene& scene) {
  return scene.instruction().sparse ? std::vector{dense_side(scene)} : std::vector{kSideA, kSideB};
}

std::string map_text(const std::function<Index(Index)>& source, Index count) {
  constexpr std::size_t kMostWords = 16;
  constexpr Index kShortestRun = 3;
  std::vector<std::string> words;
  for (Index at = 0; at < count;) {
    if (words.size() == kMostWords) return fmt::format("{}, ...", fmt::join(words, ", "));
    const Index first = source(at);
    Index run = 1;
    while (first >= 0 && at + run < count && source(at + run) == first + run) ++run;
    if (run < kShortestRun) run = 1;
    words.push_back(first < 0 ? "-" : run == 1 ? std::to_string(first) : fmt::format("{}-{}", first, first + run - 1));
    at += run;
  }
  return fmt::format("{}", fmt::join(words, ", "));
}

At BitMap::operator()(At at) const {
  const Index low_mask = (Index{1} << low_bits) - 1;
  const Index high_mask = (Index{1} << (targets.size() - low_bits)) - 1;
  Index moved = 0;
  for (Code bits = (at.x & high_mask) << low_bits | (at.q & low_mask); bits != 0; bits &= bits - 1)
    moved |= Index{1} << targets[std::countr_zero(bits)];
  return {(at.x & ~high_mask) | moved >> low_bits, (at.q & ~low_mask) | (moved & low_mask)};
}

std::string BitMap::text(std::string_view high_name, std::string_view low_name) const {
  const auto name = [&](int bit) {
    return bit < low_bits ? fmt::format("{} bit {}", low_name, bit)
                          : fmt::format("{} bit {}", high_name, bit - low_bits);
  };
  std::vector<std::string> moves;
  for (int bit = 0; bit < std::ssize(targets); ++bit) {
    const int target = targets[bit];
    if (targets[target] != bit) {
      moves.push_back(fmt::format("{} is used as {}", name(bit), name(target)));
    } else if (bit < target) {
      moves.push_back(fmt::format("{} and {} are exchanged", name(bit), name(target)));
    }
  }
  return fmt::format("{}", fmt::join(moves, ", "));
}

}  // namespace wavemma::diagnosis
