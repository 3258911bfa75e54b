#include "wavemma/sim/gemm/promotion.h"

#include <algorithm>
#include <array>
#include <bit>

#include "wavemma/sim/conversion/converter.h"

namespace wavemma {
namespace {

/// To f32, by way of the format `through` unless that is null.
void convert_in_place(const Format& from, const Format* through, std::span<std::uint32_t> codes) {
  constexpr Index kRun = 1024;
  std::array<std::byte, kRun * sizeof(float)> buffer;
  for (Index first = 0; first < std::ssize(codes); first += kRun) {
    const std::span<std::byte> run =
        std::as_writable_bytes(codes.subspan(first, std::min(kRun, std::ssize(codes) - first)));
    const Index count = std::ssize(run) / Index{sizeof(float)};
    Converter(from, through != nullptr ? *through : kF32)(run.data(), Index{sizeof(float)} / from.storage_bytes(),
                                                          count, buffer.data());
    if (through != nullptr) {
      Converter(*through, kF32)(buffer.data(), 1, count, run.data());
    } else {
      std::copy_n(buffer.begin(), run.size(), run.begin());
    }
  }
}

}  // namespace

std::vector<float> scales_at(const BlockScales& scales, std::span<const Index> lines, Index k) {
  std::vector<float> values(lines.size());
  // Neighbouring lines mostly share a block, and finding one takes divisions.
  Index first = 0;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const bool shares = i != 0 && lines[i] >= first && lines[i] - first < scales.block_rows;
    if (!shares) first = lines[i] - lines[i] % scales.block_rows;
    values[i] = shares ? values[i - 1] : scales.at(lines[i], k);
  }
  return values;
}

void to_f32(const Format& format, std::span<std::uint32_t> codes) {
  // Integer sums are promoted every few instructions. Runs of a fixed length compile to vector conversions.
  constexpr std::size_t kLanes = 16;
  const bool is_integer = format == kI32;
  for (; is_integer && codes.size() >= kLanes; codes = codes.subspan(kLanes)) {
    for (std::uint32_t& code : codes.first<kLanes>())
      code = std::bit_cast<std::uint32_t>(static_cast<float>(std::bit_cast<std::int32_t>(code)));
  }
  if (format != kF32) convert_in_place(format, {}, codes);
}

void round_to(const Format& format, std::span<std::uint32_t> codes) {
  if (format != kF32) convert_in_place(kF32, &format, codes);
}

}  // namespace wavemma
