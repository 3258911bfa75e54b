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
  /// Neighbouring entries in neighbouring lanes. In every real instruction's layout they come in fours.
  static constexpr int kQuad = 4;
  struct Run {
    int entry;
    int length;
    Slot slot;
  };

  [[nodiscard]] bool crosses_registers() const { return 32 % width_ != 0; }

  std::vector<Run> runs_;
  int width_ = 32;
};

}  // namespace wavemma
