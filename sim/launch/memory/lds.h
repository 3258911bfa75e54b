// A workgroup's LDS.
#pragma once

#include <map>
#include <vector>

#include "wavemma/sim/launch/checks/lds_history.h"

namespace wavemma::engine {

/// Each access is the last that its wave has issued in its queue.
class Lds {
 public:
  /// The guides drop an access beyond LDS. Triton masks lanes by sending them here, where no index strays by mistake.
  [[nodiscard]] static bool masks_lane(Word address) { return address - 0x7fffffff < 1 << 20; }

  void reset(std::size_t bytes, int granule, int waves);

  void locate(Wave& wave, Queue queue, Access& access);
  /// The short way for a DS read by a whole wave, at `offset` past these addresses. Returns the addresses, and
  /// where they count from; or nulls if `locate` has to take a closer look.
  [[nodiscard]] std::pair<const Word*, const std::byte*> locate_plain_read(Wave& wave, const Word* addresses,
                                                                           Word offset, int bytes);

  /// Takes `count` from the barrier object at this address. The wave's accesses up to now, in LDS and in `also`, are
  /// ordered before what follows the barrier. Returns its earlier state.
  std::uint64_t arrive(Wave& wave, std::uint64_t address, Word count, Queue also, int lane);

 private:
  /// A barrier object in LDS.
  struct Arrivals {
    Clocks gathered;
    Clocks published;
  };

  [[nodiscard]] bool is_inside(std::uint64_t address, int bytes) const { return address + bytes <= bytes_.size(); }
  void leave_out(Wave& wave, Access& access, int lane) const;

  std::vector<std::byte> bytes_;
  LdsHistory history_;
  std::map<std::uint64_t, Arrivals> barriers_;
};

}  // namespace wavemma::engine
