#include "wavemma/sim/gemm/promotion.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "wavemma/sim/arithmetic/exact_sum.h"

namespace wavemma {

std::vector<float> scales_at(const BlockScales& scales, std::span<const Index> lines, Index k) {
  std::vector<float> values(lines.size());
  std::ranges::transform(lines, values.begin(), [&](Index line) { return scales.at(line, k); });
  return values;
}

void to_f32(const Format& format, std::span<std::uint32_t> codes) {
  if (format == kI32) {
    for (std::uint32_t& code : codes) code = std::bit_cast<std::uint32_t>(static_cast<float>(std::bit_cast<int>(code)));
  } else if (format != kF32) {
    for (std::uint32_t& code : codes) code = static_cast<std::uint32_t>(encode(kF32, decode(format, code)));
  }
}

void round_to(const Format& format, std::span<std::uint32_t> codes) {
  for (std::uint32_t& code : codes) code = static_cast<std::uint32_t>(encode(format, decode(kF32, code)));
  to_f32(format, codes);
}

void promote_run(ScaleRule rule, float a, std::span<const float> b, const std::uint32_t* sums, std::uint32_t* totals) {
  for (std::size_t j = 0; j < b.size(); ++j) {
    const float total = promoted(rule, std::bit_cast<float>(totals[j]), std::bit_cast<float>(sums[j]), a, b[j]);
    totals[j] = std::isnan(total) ? static_cast<std::uint32_t>(nan_result(kF32, sums[j], totals[j]))
                                  : std::bit_cast<std::uint32_t>(total);
  }
}

}  // namespace wavemma
