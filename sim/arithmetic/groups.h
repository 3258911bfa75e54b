// Products that are aligned and added together before they meet the rest of a step.
#pragma once

#include <algorithm>
#include <optional>

#include "wavemma/sim/arithmetic/steps.h"

namespace wavemma {

/// Group number `number` of `count` consecutive ones. A step that is shorter than its model's leaves the last ones
/// empty.
[[nodiscard]] WAVEMMA_PORTABLE inline Group consecutive_group(const Step& step, int number, int count) {
  const int size = (step.full_length + count - 1) / count;
  return {number * size, std::min((number + 1) * size, step.length())};
}

/// The largest nominal exponent among the products that are not zero; nothing if all are.
[[nodiscard]] WAVEMMA_PORTABLE inline std::optional<int> largest_exponent(const Step& step, Group group) {
  std::optional<int> largest;
  for (int p = group.first; p < group.end; p += group.stride) {
    const Number product = step.product(p);
    if (!product.is_zero()) largest = std::max(largest.value_or(product.exponent), product.exponent);
  }
  return largest;
}

/// The sum of the products, each first cut `bits` below the group's largest nominal exponent.
[[nodiscard]] WAVEMMA_PORTABLE inline Number aligned_sum(const Step& step, Group group, int bits, Toward direction) {
  const int grid = largest_exponent(step, group).value_or(0) - bits;
  std::int64_t units = 0;
  for (int p = group.first; p < group.end; p += group.stride)
    units += step.cut(only_product(p), step.product(p), grid, direction);
  return Number::from_integer(units, grid);
}

}  // namespace wavemma
