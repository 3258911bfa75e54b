// Moves part of an operand between a wave's registers and a panel, by a table made once from its layout.
#pragma once

#include <cstdint>
#include <vector>

#include "wavemma/layouts/registers.h"
#include "wavemma/sim/vector/panel.h"

namespace wavemma {

/// A rectangle of one block. The code of line j at depth k goes to entry k * stride + j.
struct MapRegion {
  Element corner;
  bool lines_are_rows = false;
  int lines = 0;
  int depth = 0;
  int stride = 0;
};

class RegisterMap {
 public:
  /// Moves nothing.
  RegisterMap() = default;
  RegisterMap(const Layout& layout, const MapRegion& region, int copy = 0);

  /// Entries whose element is in no register keep their value.
  void read(const Registers& registers, CodeArray& codes) const;
  void write(const CodeArray& codes, Registers& registers) const;

 private:
  /// `run_length_` neighbouring entries, which lie in neighbouring lanes.
  struct Run {
    int entry;
    Slot slot;
  };

  void copy_run(const std::uint32_t* from, std::uint32_t* to) const;

  /// Calls move_four(entry, word, bit) for every four entries; or, for items that can cross registers, move_one(entry,
  /// slot).
  template <class MoveFour, class MoveOne>
  void for_each_run(int lanes, const MoveFour& move_four, const MoveOne& move_one) const;

  [[nodiscard]] std::uint32_t word_mask() const { return static_cast<std::uint32_t>(~Code{0} >> (64 - width_)); }

  int run_length_ = 0;
  std::vector<Run> runs_;
  int width_ = 32;
};

}  // namespace wavemma
