// What a kernel does with partial sums, on runs of f32 codes: scaling them into a total, and storing them in 16 bits.
// These functions need a DefaultFloatEnvironment.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "wavemma/sim/gemm/block_scales.h"

namespace wavemma {

/// The scale of each line at one k.
[[nodiscard]] std::vector<float> scales_at(const BlockScales& scales, std::span<const Index> lines, Index k);

/// Converts codes of up to 32 bits to f32 in place, rounding to nearest even.
void to_f32(const Format& format, std::span<std::uint32_t> codes);

/// Rounds f32 codes to nearest even in `format`. They stay f32 codes.
void round_to(const Format& format, std::span<std::uint32_t> codes);

/// totals[j] = promoted(rule, totals[j], sums[j], a, b[j]) for each entry of b. A NaN is nan_result's of sum and total.
void promote_run(ScaleRule rule, float a, std::span<const float> b, const std::uint32_t* sums, std::uint32_t* totals);

}  // namespace wavemma
