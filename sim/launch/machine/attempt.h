// A launch means what its workgroups do when they run one after another. It is first tried in parallel, with checks
// that are cheap and only notice that something needs a closer look. Memory is then put back, and the launch starts
// again.
#pragma once

#include <algorithm>
#include <cstdint>
#include <set>

#include "wavemma/sim/launch/memory/access.h"

namespace wavemma::engine {

/// Thrown to ask for another attempt.
struct Restart {
  bool careful = false;
  int lds_granule = kMaxAccessBytes;
  std::uint64_t written = 0;  ///< An allocation that turns out to be written, after reads that nothing recorded.
};

struct Attempt {
  /// On one thread, with exact checks of races. Workgroups that wait for later ones are set aside.
  bool careful = false;
  int lds_granule = kMaxAccessBytes;
  std::set<std::uint64_t> written;

  void heed(const Restart& restart) {
    careful = careful || restart.careful;
    lds_granule = std::min(lds_granule, restart.lds_granule);
    written.insert(restart.written);
  }
};

}  // namespace wavemma::engine
