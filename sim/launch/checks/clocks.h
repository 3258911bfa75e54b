// Which accesses to LDS are ordered before what a wave does next: a vector clock.
#pragma once

#include <algorithm>
#include <array>

#include "wavemma/sim/launch/program/op.h"
#include "wavemma/sim/vector/vectorised.h"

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
    vectorised([&] {
      for (int first = 0; first < waves * kQueues; first += kQueues) {
        for (const auto counts : {&Clocks::completed, &Clocks::issued}) {
          EightWords own;
          EightWords theirs;
          load_vector(own, &(this->*counts)[first]);
          load_vector(theirs, &(other.*counts)[first]);
          store_vector<EightWords>(own > theirs ? own : theirs, &(this->*counts)[first]);
        }
      }
    });
  }
};

}  // namespace wavemma::engine
