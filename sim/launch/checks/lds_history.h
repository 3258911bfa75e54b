// Who last touched each part of a workgroup's LDS, and the races that follow from it.
#pragma once

#include <vector>

#include "wavemma/sim/launch/checks/clocks.h"
#include "wavemma/sim/launch/memory/access.h"

namespace wavemma::engine {

/// The lanes of one instruction, all within LDS.
struct LdsLanes {
  alignas(64) std::array<Word, kMaxLanes> offsets;  // NOLINT(*-member-init)
  LaneMask lanes = 0;
  int bytes = 0;
  Word lowest = 0;
  Word highest = 0;
  Word alignment = 0;  ///< The OR of the offsets.
};

/// While it lives, a wave's clocks have its own accesses: the complete ones, and all that are in order with this one.
class OwnAccesses {
 public:
  OwnAccesses(Wave& wave, Queue current);
  OwnAccesses(const OwnAccesses&) = delete;
  OwnAccesses& operator=(const OwnAccesses&) = delete;
  ~OwnAccesses() { std::ranges::copy(saved_, own_); }

 private:
  std::uint32_t* own_;
  std::array<std::uint32_t, kQueues> saved_{};
};

/// Each access is the last that its wave has issued in `queue`.
class LdsHistory {
 public:
  /// Accesses are remembered for each `granule` bytes, a power of two. A write to part of one throws Restart.
  void reset(std::size_t bytes, int granule, int waves);

  /// Notes a read, unless it may deserve a finding or a doubt. Returns whether it did.
  [[nodiscard]] bool read_plainly(Wave& wave, Queue queue, const LdsLanes& at);
  void read(Wave& wave, Queue queue, const LdsLanes& at, Access& access);
  /// Before it is carried out.
  void write(Wave& wave, Queue queue, const LdsLanes& at, const Access& access);

 private:
  /// An access. Its stream and its number there tell by a wave's Clocks whether it is over.
  struct Stamp {
    std::uint32_t number = 0;
    std::uint32_t stream : 8 = 0;
    std::uint32_t atomic : 1 = 0;
    std::uint32_t uniform : 1 = 0;  ///< All lanes read one address, as a load does that a compiler has hoisted.
    std::uint32_t op : 22 = 0;
  };
  /// No clock reaches it.
  static constexpr Stamp kNeverWritten{1, 0, 0, 0, 0};

  struct Readers {
    Stamp last;
    Stamp other;  ///< The latest of another stream.
  };

  /// Most reads are over for all waves before anything writes near them. So they wait in a list, and only get into
  /// `readers_` if something does.
  struct RecentRead {
    LdsLanes at;
    Stamp stamp;
  };

  [[nodiscard]] static Stamp stamp_of(const Wave& wave, Queue queue, const LdsLanes& at, Use use);
  [[nodiscard]] LaneMask lanes_with_open_writes(const Wave& wave, const LdsLanes& at) const;
  void remember_read(const Wave& wave, const LdsLanes& at, Stamp now);
  void enter_reads(std::vector<RecentRead>& reads);
  void examine_read(Wave& wave, Access& access, int lane, Word offset, Stamp now) const;
  void examine_write(Wave& wave, const Access& access, int lane, Word offset, Stamp now) const;

  int granule_bits_ = 0;
  std::vector<Stamp> writes_;
  std::vector<Readers> readers_;                                  ///< Empty until one is needed.
  std::vector<std::vector<RecentRead>> recent_;                   ///< Of each wave's DS instructions, oldest first.
  std::size_t unwritten_ = 0;                                     ///< Granules.
  std::array<std::uint32_t, kMaxWaves * kQueues> last_writes_{};  ///< The number of each stream's.

  friend void report_lds_race(Wave& wave, const Access& access, int lane, Word byte, Stamp now, Stamp earlier,
                              bool earlier_wrote);
};

}  // namespace wavemma::engine
