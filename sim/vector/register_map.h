// Moves part of an operand between a wave's registers and a panel, by a table made once from its layout.
#pragma once

#include <cstdint>
#include <span>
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
  bool folded = false;  ///< Of accumulators: see Panel::folded.
};

/// Neighbouring entries that lie in neighbouring lanes.
struct RegisterRun {
  int entry;
  int word;
  int bit;
};

struct RegisterRuns {
  std::vector<RegisterRun> runs;
  int length = 0;
  int lanes = 0;
  int width = 32;  ///< Of an item, in bits.
};

class RegisterMap {
 public:
  /// Moves nothing.
  RegisterMap() = default;
  RegisterMap(const Layout& layout, const MapRegion& region, int lanes, int copy = 0);

  /// The registers are laid out as in Registers. Entries whose element is in none keep their value.
  void read(const std::uint32_t* registers, CodeArray& codes) const;
  /// For a result, whose items never cross from one register to the next unless they fill both.
  void write(const CodeArray& codes, std::uint32_t* registers) const;

 private:
  RegisterRuns map_;
};

}  // namespace wavemma
