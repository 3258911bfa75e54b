// The exact check of races between workgroups, for a launch on one thread.
//
// Two accesses to a byte race if one changes it and one is plain, unless the first workgroup has since made a coherent
// write (a release) and the second a coherent read (an acquire). Which flags those two touched is not asked, so a
// launch that synchronises at all may hide a race.
#pragma once

#include <unordered_map>
#include <vector>

#include "wavemma/sim/launch/checks/footprint.h"
#include "wavemma/sim/launch/memory/address_space.h"

namespace wavemma::engine {

class GlobalRaces {
 public:
  /// Call it once for each instruction, before `touch`.
  void begin(const Wave& wave, const Access& access);

  void touch(Wave& wave, int lane, const Allocation& allocation, std::uint64_t offset, const Access& access);

 private:
  /// Its place in records_ tells the time. Record 0 stands for none.
  struct Record {
    std::int64_t workgroup = -1;
    const Op* op = nullptr;
    Use use = Use::kRead;
    bool coherent = false;
    bool acquires = false;
  };

  struct History {
    std::uint32_t write = 0;
    std::uint32_t read = 0;
    std::uint32_t other_read = 0;  ///< The latest of another workgroup than `read`'s.
  };

  struct Synchronisation {
    std::uint32_t last_release = 0;
    std::uint32_t last_acquire = 0;
  };

  [[nodiscard]] bool races_with(std::uint32_t earlier);

  std::vector<Record> records_{1};
  std::unordered_map<std::uint64_t, std::array<History, kPageBytes>> pages_;
  std::unordered_map<std::int64_t, Synchronisation> workgroups_;
};

}  // namespace wavemma::engine
