// Where the lanes of a global, flat, scratch or buffer instruction point.
#pragma once

#include "wavemma/sim/launch/instructions/decoder.h"
#include "wavemma/sim/launch/memory/access.h"

namespace wavemma::engine {

// Where these instructions keep their sources.
inline constexpr std::size_t kLaneAddress = 0;   ///< In VGPRs: an address, an offset, or an index and an offset.
inline constexpr std::size_t kScalarBase = 1;    ///< Or a buffer's resource.
inline constexpr std::size_t kScalarOffset = 2;  ///< Of a buffer.
inline constexpr std::size_t kStoredData = 3;
inline constexpr std::size_t kLdsAddress = 4;

struct Addressing {
  enum class Kind : std::uint8_t { kGlobal, kFlat, kScratch, kBuffer };

  /// Reads the modifiers. `bytes` is what a lane moves.
  Addressing(Decoding& in, int bytes);

  /// Sets the addresses, from `skipped` bytes on, and takes from Access::lanes those that a range check drops. Returns
  /// false if the access has to go word by word: some words of a lane are dropped, or they lie apart.
  bool point(Wave& wave, const Args& args, Access& access, int skipped = 0) const;
  /// Also gives the dropped lanes a pointer. Returns the lanes whose bytes are in LDS.
  LaneMask locate(Wave& wave, Access& access) const;

  Kind kind;
  bool coherent;
  bool has_index;
  bool has_offset;
  int scale;  ///< Of an offset in a VGPR.
  std::int64_t offset;

 private:
  bool point_into_buffer(Wave& wave, const Args& args, Access& access, int skipped) const;
};

}  // namespace wavemma::engine
