#include "wavemma/sim/launch/memory/buffer_resource.h"

#include <algorithm>

namespace wavemma::engine {
namespace {

constexpr std::array<std::uint64_t, 4> kStrideScales{1, 4, 8, 32};
constexpr const char* kUnbound = "its data format is 0, which means unbound";

}  // namespace

BufferResource::BufferResource(const MemoryRules& rules, std::span<const Word, 4> words, bool is_indexed,
                               Word scalar_offset)
    : scalar_offset_(scalar_offset), swizzles_scalar_offset_(rules.swizzles_scalar_offset) {
  if (rules.resources == ResourceLayout::kWide) {
    read_wide(words);
    return;
  }
  base = words[0] | std::uint64_t{words[1] & 0xffff} << 32;
  stride_ = words[1] >> 16 & 0x3fff;
  index_stride_ = 8 << (words[3] >> 21 & 3);
  adds_lane_ = (words[3] >> 23 & 1) != 0;
  scalar_bytes_ = std::max<std::uint64_t>(stride_, 1) * words[2];
  rules.resources == ResourceLayout::kCdna ? read_cdna(rules, words, is_indexed) : read_rdna(rules, words);
  if (fault != nullptr) most_records_ = 0;
  if (words[2] == 0) fault = nullptr;  // An empty buffer is meant to be.
}

void BufferResource::read_cdna(const MemoryRules& rules, std::span<const Word, 4> words, bool is_indexed) {
  const Word format = words[3] >> 15 & 15;
  if (format == 0 && !adds_lane_) fault = kUnbound;
  if (adds_lane_) stride_ |= format << 14;
  // The guides would swizzle any access. But HipKittens sets the bit on raw ones, and its offsets are linear.
  if (words[1] >> 31 != 0 && (is_indexed || adds_lane_)) element_bytes_ = 4;
  if (adds_lane_ && !is_indexed) return;
  if (is_indexed && stride_ != 0) {
    most_records_ = words[2];
  } else if (rules.range_counts_scalar_offset) {
    limit_bytes(words[2]);
  } else {
    most_bytes_ = words[2];
  }
}

void BufferResource::read_rdna(const MemoryRules& rules, std::span<const Word, 4> words) {
  if (rules.scales_strides) stride_ *= kStrideScales[words[3] >> 18 & 3];
  if (const Word swizzle = words[1] >> 30; swizzle != 0) element_bytes_ = 2 << swizzle;
  Word check = words[3] >> 28 & 3;
  if (check == 3 && element_bytes_ != 0 && stride_ != 0) check = 0;
  if (check <= 1 || words[2] == 0) most_records_ = words[2];
  if (check == 0) most_in_record_ = stride_;
  if (check == 3) limit_bytes(words[2]);
  if (most_in_record_ == 0)
    fault = "its OOB_SELECT is 0 and its stride is 0, as with CDNA's last word; RDNA's usual one is 0x31004000";
  if ((words[3] >> 12 & 63) == 0 && !adds_lane_) fault = kUnbound;
}

void BufferResource::read_wide(std::span<const Word, 4> words) {
  base = words[0] | std::uint64_t{words[1] & 0x1ffffff} << 32;
  scalar_bytes_ = words[1] >> 25 | std::uint64_t{words[2]} << 7 | std::uint64_t{words[3] & 63} << 39;
  stride_ = (words[3] >> 12 & 0x3fff) * kStrideScales[words[3] >> 26 & 3];
  offset_mask_ = low_bits(45);
  if ((words[3] >> 28 & 1) != 0) {
    element_bytes_ = 16;
    index_stride_ = 32;
    return;
  }
  counts_index_ = true;
  limit_bytes(scalar_bytes_);
  if ((words[3] >> 29 & 1) != 0) most_in_record_ = stride_ - std::min(stride_, scalar_offset_);
}

std::uint64_t BufferResource::swizzled_address(const Position& at) const {
  const std::uint64_t inner = swizzles_scalar_offset_ ? scalar_offset_ : 0;
  const std::uint64_t offset = (at.offset + inner) & offset_mask_;
  return base + scalar_offset_ - inner +
         (at.index / index_stride_ * stride_ + offset / element_bytes_ * element_bytes_) * index_stride_ +
         at.index % index_stride_ * element_bytes_ + offset % element_bytes_;
}

}  // namespace wavemma::engine
