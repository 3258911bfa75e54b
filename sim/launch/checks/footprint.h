// The cheap check that workgroups keep apart in global memory: which bytes each has touched, and how.
#pragma once

#include <array>
#include <deque>
#include <unordered_map>

#include "wavemma/sim/launch/memory/access.h"

namespace wavemma::engine {

inline constexpr std::uint64_t kPageBytes = 4096;

/// For each Use, a bit for each byte of a page. Coherent accesses count as atomic.
using PageUses = std::array<std::array<std::uint64_t, 3>, kPageBytes / 64>;

/// What one workgroup, or one cluster, has touched.
class Footprint {
 public:
  /// `page` stands for the page, and has the uses of the workgroups that have ended.
  void add(PageUses& page, std::uint64_t begin, std::uint64_t end, Use use);

  /// Adds it to its pages and empties it. Returns whether the order of the workgroups mattered: one of them wrote a
  /// byte that another touched, and not both did so atomically. For one thread at a time.
  [[nodiscard]] bool commit();

 private:
  struct Entry {
    PageUses uses{};
    std::uint64_t lines = 0;  ///< Those of `uses` that are not zero.
  };

  std::unordered_map<PageUses*, Entry*> entries_;
  std::deque<Entry> pool_;
  PageUses* last_page_ = nullptr;
  Entry* last_entry_ = nullptr;
};

}  // namespace wavemma::engine
