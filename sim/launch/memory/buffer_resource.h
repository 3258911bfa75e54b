// A buffer resource: four words that say where a buffer is, how it is indexed, and where it ends.
#pragma once

#include <algorithm>
#include <optional>
#include <span>

#include "wavemma/isa/targets/instruction_set.h"
#include "wavemma/sim/launch/program/op.h"

namespace wavemma::engine {

class BufferResource {
 public:
  /// `is_indexed` is the instruction's `idxen`.
  BufferResource(const MemoryRules& rules, std::span<const Word, 4> words, bool is_indexed, Word scalar_offset);

  /// What one lane adds. The offset is the sum of its register and the instruction's constant.
  struct Position {
    std::uint64_t index;
    std::uint64_t offset;
  };

  [[nodiscard]] Position position(Word index, Word offset, Word constant, int lane) const {
    return {std::uint64_t{index} + (adds_lane_ ? lane : 0), (std::uint64_t{offset} + constant) & offset_mask_};
  }
  [[nodiscard]] std::uint64_t address_of(const Position& at) const {
    return element_bytes_ == 0 ? base + scalar_offset_ + at.index * stride_ + at.offset : swizzled_address(at);
  }
  /// Whether that many bytes pass the range check.
  [[nodiscard]] bool holds(const Position& at, int bytes) const {
    const std::uint64_t end = at.offset + bytes;
    return at.index < most_records_ && end <= most_in_record_ &&
           (counts_index_ ? at.index * stride_ : 0) + end <= most_bytes_;
  }
  /// For an access without an index, if its address is just a base and a 32-bit offset: the bytes that it may reach.
  [[nodiscard]] std::optional<std::uint64_t> raw_limit() const {
    if (adds_lane_ || element_bytes_ != 0 || most_bytes_ > UINT32_MAX) return std::nullopt;
    return most_records_ == 0 ? 0 : std::min(most_in_record_, most_bytes_);
  }
  /// Its words lie apart in memory.
  [[nodiscard]] bool is_swizzled_by_word() const { return element_bytes_ == 4; }
  /// The bytes that a scalar load may read.
  [[nodiscard]] std::uint64_t scalar_bytes() const { return scalar_bytes_; }

  std::uint64_t base = 0;
  /// Why no access passes, although it has records. Null if some can.
  const char* fault = nullptr;

 private:
  static constexpr std::uint64_t kNoLimit = std::uint64_t{1} << 62;

  void read_cdna(const MemoryRules& rules, std::span<const Word, 4> words, bool is_indexed);
  void read_rdna(const MemoryRules& rules, std::span<const Word, 4> words);
  void read_wide(std::span<const Word, 4> words);
  void limit_bytes(std::uint64_t bytes) { most_bytes_ = bytes - std::min<std::uint64_t>(bytes, scalar_offset_); }
  [[nodiscard]] std::uint64_t swizzled_address(const Position& at) const;

  std::uint64_t scalar_offset_;
  std::uint64_t offset_mask_ = UINT32_MAX;
  std::uint64_t stride_ = 0;
  bool adds_lane_ = false;
  bool swizzles_scalar_offset_;
  std::uint64_t element_bytes_ = 0;  ///< 0 unless it is swizzled.
  std::uint64_t index_stride_ = 0;

  std::uint64_t most_records_ = kNoLimit;
  std::uint64_t most_in_record_ = kNoLimit;
  std::uint64_t most_bytes_ = kNoLimit;
  bool counts_index_ = false;
  std::uint64_t scalar_bytes_ = 0;
};

}  // namespace wavemma::engine
