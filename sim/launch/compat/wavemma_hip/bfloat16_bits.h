// Between float and the bits of a bfloat16. ROCm rounds by integer arithmetic, so no operation fuses across it.
#pragma once

#include <wavemma_hip/traits.h>

namespace wavemma_hip {

WAVEMMA_ANYWHERE constexpr float bfloat16_value(uint16_t code) { return bits_as<float>(uint32_t{code} << 16); }

/// Toward zero. A NaN keeps its sign and high bits, and sets the lowest if it loses any.
WAVEMMA_ANYWHERE constexpr uint16_t truncated_bfloat16(float value) {
  const auto bits = bits_as<uint32_t>(value);
  const bool loses_payload = (bits & 0x7f800000) == 0x7f800000 && (bits & 0xffff) != 0;
  return static_cast<uint16_t>(bits >> 16 | loses_payload);
}

/// Ties to even.
WAVEMMA_ANYWHERE constexpr uint16_t nearest_bfloat16(float value) {
  const auto bits = bits_as<uint32_t>(value);
  if ((bits & 0x7f800000) == 0x7f800000) return truncated_bfloat16(value);
  return static_cast<uint16_t>((bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

/// By way of float. As in ROCm 6.3, a value just below a tie rounds correctly, and one just above counts as the tie.
WAVEMMA_ANYWHERE constexpr uint16_t nearest_bfloat16(double value) {
  const auto single = static_cast<float>(value);
  const bool grew = value > 0 ? single > value : single < value;
  return nearest_bfloat16(grew ? bits_as<float>((bits_as<uint32_t>(single) - 1) | 1) : single);
}

}  // namespace wavemma_hip
