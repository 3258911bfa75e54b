// Finds two waves that touch one byte of LDS, one of them writing, with no barrier between.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "wavemma/sim/launch/call_site.h"

namespace wavemma {

/// How far a wave has come through the workgroup's barriers. Only a split barrier makes the two differ.
struct BarrierClock {
  std::uint32_t signalled = 0;
  std::uint32_t waited = 0;
};

struct LdsAccess {
  const CallSite* site = nullptr;  ///< Null for none.
  std::uint32_t signalled = 0;     ///< By its wave, before it.
  std::uint8_t wave = 0;
  bool writes = false;
  bool atomic = false;
};

class RaceDetector {
 public:
  void reset(std::size_t lds_bytes) { bytes_.assign(lds_bytes, {}); }

  /// Records an access to one byte, by a wave that has passed `waited` barriers, and gives one that it races with.
  /// Atomics do not race with each other, nor do writes of the same value, which compilers make for replicated data.
  [[nodiscard]] std::optional<LdsAccess> touch(std::size_t byte, const LdsAccess& access, std::uint32_t waited,
                                               bool changes) {
    History& history = bytes_[byte];
    const auto races_with = [&](const LdsAccess& earlier) {
      return earlier.signalled >= waited && earlier.wave != access.wave && earlier.site != nullptr &&
             !(earlier.atomic && access.atomic);
    };
    std::optional<LdsAccess> race;
    if (races_with(history.write)) race = history.write;
    if (!access.writes) {
      if (history.read.wave != access.wave) history.other_read = history.read;
      history.read = access;
      return race;
    }
    if (race && !changes) {
      race.reset();
    } else if (!race && races_with(history.read)) {
      race = history.read;
    } else if (!race && races_with(history.other_read)) {
      race = history.other_read;
    }
    history.write = access;
    return race;
  }

 private:
  struct History {
    LdsAccess write;
    LdsAccess read;
    LdsAccess other_read;  ///< The latest by another wave than `read`'s.
  };

  std::vector<History> bytes_;
};

}  // namespace wavemma
