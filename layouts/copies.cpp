#include "wavemma/layouts/copies.h"

#include <algorithm>
#include <array>

namespace wavemma {
namespace {

constexpr int kCopyLanes = 16;
constexpr int kCopyDepth = 16;

bool repeats_first_copy(const Registers& registers) {
  for (auto first = registers.words.begin(); first != registers.words.end(); first += registers.lanes) {
    if (!std::equal(first + kCopyLanes, first + registers.lanes, first)) return false;
  }
  return true;
}

/// For each k, A's column followed by B's row.
using Factors = std::array<std::array<std::uint16_t, 2 * kCopyLanes>, kCopyDepth>;

/// Sorted, so that the order of k does not show. Item k of a lane is its row's or column's element k.
Factors sorted_factors(const Registers& a, const Registers& b, int width, int first_lane) {
  Factors factors;
  for (int k = 0; k < kCopyDepth; ++k) {
    const auto item = [&](const Registers& registers, int lane) {
      return static_cast<std::uint16_t>(registers.at(k * width / 32, first_lane + lane) >> k * width % 32 &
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

Copies compare_copies(const Operation& operation, const Registers& a, const Registers& b) {
  if (operation.instruction->set().lanes_per_copy == 0 || (repeats_first_copy(a) && repeats_first_copy(b)))
    return Copies::kEqual;
  const int width = operation.a->width();
  const Factors first = sorted_factors(a, b, width, 0);
  for (int lane = kCopyLanes; lane < a.lanes; lane += kCopyLanes) {
    if (sorted_factors(a, b, width, lane) != first) return Copies::kDifferent;
  }
  return Copies::kReordered;
}

}  // namespace wavemma
