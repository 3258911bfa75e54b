// Which accesses to LDS are ordered before what a wave does next: a vector clock.
#pragma once

#include <algorithm>
#include <array>

#include "wavemma/sim/launch/program/op.h"

namespace wavemma::engine {

inline constexpr int kMaxWaves = 32;

/// The accesses of one wave in one queue.
[[nodiscard]] constexpr int stream_of(int wave, Queue queue) { return wave * kQueues + static_cast<int>(queue); }

/// For each stream, how many of its accesses were complete, and how many had only been issued, at the last barrier that
/// leads here. The second tells a missing wait from a missing barrier.
struct Clocks {
  std::array<std::uint32_t, kMaxWaves * kQueues> completed{};
  std::array<std::uint32_t, kMaxWaves * kQueues> issued{};

  void clear(int waves) {
    std::fill_n(completed.begin(), waves * kQueues, 0);
    std::fill_n(issued.begin(), waves * kQueues, 0);
  }

  void merge(const Clocks& other, int waves) {
    for (int wave = 0; wave < waves; ++wave) {
      for (int stream = wave * kQueues; stream < (wave + 1) * kQueues; ++stream) {
        completed[stream] = std::max(completed[stream], other.completed[stream]);
        issued[stream] = std::max(issued[stream], other.issued[stream]);
      }
    }
  }
};

}  // namespace wavemma::engine
