// One memory instruction's accesses, a few bytes for each lane. Each kind of memory checks them and finds their bytes.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "wavemma/sim/launch/program/op.h"

namespace wavemma::engine {

/// The most that one lane moves at a time.
inline constexpr int kMaxAccessBytes = 16;

/// Flat addresses with these top six bits are in LDS, and in the lane's own scratch memory.
inline constexpr std::uint64_t kSharedAperture = std::uint64_t{4} << 58;
inline constexpr std::uint64_t kPrivateAperture = std::uint64_t{8} << 58;
/// Where a wave's scratch memory is for buffer instructions, with the lanes' words side by side.
inline constexpr std::uint64_t kSwizzledScratch = std::uint64_t{0xffff} << 32;

enum class Use : std::uint8_t { kRead, kWrite, kAtomic };

using LanePointers = std::array<std::byte*, kMaxLanes>;
/// Up to kMaxAccessBytes for each lane.
using LanePayloads = std::array<std::array<Word, kMaxAccessBytes / 4>, kMaxLanes>;

/// What the lanes write: registers, or LanePayloads.
struct StoredData {
  const Word* words = nullptr;
  std::ptrdiff_t lane_stride = 0;
  std::ptrdiff_t word_stride = 0;
  int shift = 0;  ///< Of one or two bytes within their word.

  [[nodiscard]] static StoredData in(const LanePayloads& payloads) {
    return {payloads[0].data(), kMaxAccessBytes / 4, 1};
  }
  [[nodiscard]] Word word(std::ptrdiff_t lane, std::ptrdiff_t number) const {
    return words[lane * lane_stride + number * word_stride] >> shift;
  }
  [[nodiscard]] std::byte byte(int lane, int number) const {
    return static_cast<std::byte>(word(lane, number / 4) >> 8 * (number % 4));
  }
};

struct Access {
  Access(Use how, int size, LaneMask active) : use(how), bytes(size), lanes(active) {}

  Use use;
  int bytes;
  LaneMask lanes;
  bool coherent = false;    ///< It bypasses the caches that workgroups do not share, as atomic and volatile ones do.
  bool returns = false;     ///< An atomic whose old value is wanted.
  bool may_overlap = true;  ///< Two of its lanes may have a byte in common.
  StoredData data;          ///< Of a write.
  // The two arrays are too large to clear for every instruction.
  std::array<std::uint64_t, kMaxLanes> addresses;  // NOLINT(*-member-init)
  /// Set for each of `lanes`. One that is out of bounds gets nowhere(use).
  LanePointers pointers;  // NOLINT(*-member-init)

  /// Compilers widen an atomic of one or two bytes to its word. These lanes have a buffer's last word, and so many
  /// bytes.
  LaneMask tail_lanes = 0;
  int tail_bytes = 0;

  /// The bytes that may not have been written, or that another wave may be writing: see Doubts.
  struct Doubted {
    int lane;
    Word bytes;
  };
  std::vector<Doubted> doubted;
};

/// Zeros for a read, and a place that nothing reads for a write.
[[nodiscard]] inline std::byte* nowhere(Use use) {
  thread_local std::array<std::byte, kMaxAccessBytes> zeros{};
  thread_local std::array<std::byte, kMaxAccessBytes> sink{};
  return use == Use::kRead ? zeros.data() : sink.data();
}

[[nodiscard]] constexpr const char* verb_of(Use use) {
  return use == Use::kRead ? "reads" : use == Use::kWrite ? "writes" : "updates";
}

}  // namespace wavemma::engine
