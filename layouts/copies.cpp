#include "wavemma/layouts/copies.h"

#include <algorithm>
#include <array>

namespace wavemma {
namespace {

constexpr int kCopyLanes = 16;
constexpr int kCopyDepth = 16;

bool repeats_first_copy(const std::uint32_t* words, int width, int lanes) {
  std::array<std::uint32_t, kCopyLanes> differences{};
  for (const std::uint32_t* const end = words + kCopyDepth * width / 32 * lanes; words != end; words += lanes) {
    for (const std::uint32_t* copy = words + kCopyLanes; copy != words + lanes; copy += kCopyLanes) {
#pragma GCC unroll 16
      for (int lane = 0; lane < kCopyLanes; ++lane) differences[lane] |= copy[lane] ^ words[lane];
    }
  }
  return differences == decltype(differences){};
}

/// For each k, A's column followed by B's row.
using Factors = std::array<std::array<std::uint16_t, 2 * kCopyLanes>, kCopyDepth>;

/// Sorted, so that the order of k does not show. Item k of a lane is its row's or column's element k.
Factors sorted_factors(const std::uint32_t* a, const std::uint32_t* b, int width, int lanes, int first_lane) {
  Factors factors;
  for (int k = 0; k < kCopyDepth; ++k) {
    const auto item = [&](const std::uint32_t* words, int lane) {
      return static_cast<std::uint16_t>(words[k * width / 32 * lanes + first_lane + lane] >> k * width % 32 &
                                        ((1U << width) - 1));
    };
    for (int lane = 0; lane < kCopyLanes; ++lane) {
      factors[k][lane] = item(a, lane);
      factors[k][kCopyLanes + lane] = item(b, lane);
    }
  }
  std::ranges::sort(factors);
  return factors;
}

}  // namespace

Copies compare_copies(const Operation& operation, const std::uint32_t* a, const std::uint32_t* b) {
  if (operation.instruction->set().lanes_per_copy == 0) return Copies::kEqual;
  const int width = operation.a->width();
  const int lanes = operation.instruction->wave;
  if (repeats_first_copy(a, width, lanes) && repeats_first_copy(b, width, lanes)) return Copies::kEqual;
  const Factors first = sorted_factors(a, b, width, lanes, 0);
  for (int lane = kCopyLanes; lane < lanes; lane += kCopyLanes) {
    if (sorted_factors(a, b, width, lanes, lane) != first) return Copies::kDifferent;
  }
  return Copies::kReordered;
}

}  // namespace wavemma
