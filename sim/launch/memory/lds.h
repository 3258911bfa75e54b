// A workgroup's LDS, and who last touched each part of it.
#pragma once

#include <map>
#include <vector>

#include "wavemma/sim/launch/checks/clocks.h"
#include "wavemma/sim/launch/memory/access.h"

namespace wavemma::engine {

class Lds {
 public:
  /// Accesses are remembered for each `granule` bytes, a power of two. A write to part of one throws Restart.
  void reset(std::size_t bytes, int granule);

  /// The access is the last that the wave has issued in `queue`.
  void locate(Wave& wave, Queue queue, Access& access);

  /// Takes `count` from the barrier object at this address. The wave's accesses up to now, in LDS and in `also`, are
  /// ordered before what follows the barrier. Returns its earlier state.
  std::uint64_t arrive(Wave& wave, std::uint64_t address, Word count, Queue also, int lane);

 private:
  /// An access. Its stream and its number there tell by a wave's Clocks whether it is over.
  struct Stamp {
    std::uint32_t number = 0;
    std::uint32_t stream : 8 = 0;
    std::uint32_t atomic : 1 = 0;
    std::uint32_t uniform : 1 = 0;  ///< All lanes read one address, as a load does that a compiler has hoisted.
    std::uint32_t op : 22 = 0;
  };

  struct History {
    Stamp write{.number = 1};  ///< No clock reaches this first one, which stands for "never written".
    Stamp read;
    Stamp other_read;  ///< The latest of another stream than `read`'s.
  };

  /// A barrier object in LDS.
  struct Arrivals {
    Clocks gathered;
    Clocks published;
  };

  [[nodiscard]] bool is_inside(std::uint64_t address, int bytes) const { return address + bytes <= bytes_.size(); }
  void leave_out(Wave& wave, Access& access, int lane) const;
  void read(Wave& wave, Access& access, LaneMask lanes, Stamp now);
  void write(Wave& wave, Access& access, LaneMask lanes, Stamp now);
  void examine_read(Wave& wave, Access& access, int lane, Stamp now);
  void examine_write(Wave& wave, Access& access, int lane, Stamp now);
  static void report_race(Wave& wave, const Access& access, int lane, std::uint64_t byte, Stamp now, Stamp earlier,
                          bool earlier_wrote);

  std::vector<std::byte> bytes_;
  std::vector<History> histories_;
  int granule_bits_ = 0;
  std::map<std::uint64_t, Arrivals> barriers_;
};

}  // namespace wavemma::engine
