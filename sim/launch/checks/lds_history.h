// Who last touched each part of a workgroup's LDS, and the races that follow from it.
#pragma once

#include <vector>

#include "wavemma/sim/launch/checks/clocks.h"
#include "wavemma/sim/launch/memory/access.h"

namespace wavemma::engine {

/// The addresses of one instruction's lanes. A run of instructions often has the same, with different offsets.
struct LdsAddresses {
  alignas(32) std::array<Word, kMaxLanes> words;  // NOLINT(*-member-init)
  LaneMask lanes;
  Word lowest;
  Word highest;
  Word alignment;  ///< The OR of them.
};

/// An access that is all within LDS.
struct LdsLanes {
  const LdsAddresses* addresses;
  Word offset;
  int bytes;

  [[nodiscard]] Word operator[](int lane) const { return addresses->words[lane] + offset; }
  [[nodiscard]] Word begin() const { return addresses->lowest + offset; }
  [[nodiscard]] Word end() const { return addresses->highest + offset + bytes; }
  [[nodiscard]] bool is_uniform() const { return addresses->lowest == addresses->highest; }
};

/// While it lives, a wave's clocks count its accesses in this queue as complete, since the next is in order with them.
class InOrder {
 public:
  InOrder(Wave& wave, Queue queue);
  InOrder(const InOrder&) = delete;
  InOrder& operator=(const InOrder&) = delete;
  ~InOrder() { completed_ = saved_; }

 private:
  std::uint32_t& completed_;
  std::uint32_t saved_;
};

/// Each access is the last that its wave has issued in `queue`.
class LdsHistory {
 public:
  /// Accesses are remembered for each `granule` bytes, a power of two. A write to part of one throws Restart.
  void reset(std::size_t bytes, int granule, int waves);

  /// Room for the addresses of the wave's next read, which stays as long as the read is remembered.
  [[nodiscard]] LdsAddresses& new_addresses(const Wave& wave);
  /// Those that it gave last; null if they are gone.
  [[nodiscard]] const LdsAddresses* last_addresses(const Wave& wave);

  /// Notes a DS read, unless it may deserve a finding or a doubt. Returns whether it did.
  [[nodiscard]] bool read_plainly(Wave& wave, const LdsLanes& at);
  void read(Wave& wave, Queue queue, const LdsLanes& at, Access& access);
  /// Before it is carried out.
  void write(Wave& wave, Queue queue, const LdsLanes& at, Access& access);

 private:
  /// An access. Its stream and its number there tell by a wave's Clocks whether it is over.
  struct Stamp {
    std::uint32_t number = 0;
    std::uint8_t stream = 0;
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
  struct RecentReads {
    static constexpr std::size_t kMostAddresses = 48;
    static constexpr std::size_t kMostReads = 256;

    std::vector<std::pair<LdsLanes, Stamp>> reads;  ///< Of one wave's DS instructions, oldest first.
    std::vector<LdsAddresses> addresses;
    std::size_t used = 0;
    std::uint32_t barriers_passed = 0;
    std::uint64_t quiet_at = 0;  ///< When `writes_made_` was this, all of LDS was written, and visible to the wave.
  };

  [[nodiscard]] static Stamp stamp_of(const Wave& wave, Queue queue, const LdsLanes& at, Use use);
  [[nodiscard]] LaneMask lanes_with_open_writes(const Wave& wave, const LdsLanes& at);
  void remember_read(const Wave& wave, const LdsLanes& at, Stamp now);
  void enter_read(const LdsLanes& at, Stamp now);
  /// Moves to `readers_` those reads that some wave may yet race with.
  void settle(const Wave& wave, RecentReads& recent);
  void examine_read(Wave& wave, Access& access, int lane, Word offset, Stamp now) const;
  void examine_write(Wave& wave, const Access& access, int lane, Word offset, Stamp now) const;

  int granule_bits_ = 0;
  std::vector<Stamp> writes_;
  std::vector<Readers> readers_;  ///< Empty until one is needed.
  std::vector<RecentReads> recent_;
  std::uint64_t writes_made_ = 1;
  std::size_t unwritten_ = 0;                                     ///< Granules.
  std::array<std::uint32_t, kMaxWaves * kQueues> last_writes_{};  ///< The number of each stream's.

  friend void report_lds_race(Wave& wave, const Access& access, int lane, Word byte, Stamp now, Stamp earlier,
                              bool earlier_wrote);
};

}  // namespace wavemma::engine
