// One operand's registers across a wave, and moving matrices in and out of them.
#pragma once

#include <cstdint>
#include <vector>

#include "wavemma/layouts/layout.h"
#include "wavemma/layouts/matrix.h"

namespace wavemma {

/// A default one stands for "absent".
struct Registers {
  int lanes = 0;
  std::vector<std::uint32_t> words;  ///< Register by register, lane 0 first.

  [[nodiscard]] static Registers zeros(int count, int lanes) {
    return {lanes, std::vector<std::uint32_t>(static_cast<std::size_t>(count) * lanes)};
  }

  [[nodiscard]] bool present() const { return !words.empty(); }
  [[nodiscard]] int count() const { return lanes == 0 ? 0 : static_cast<int>(words.size()) / lanes; }
  [[nodiscard]] std::uint32_t at(int reg, int lane) const { return words[reg * lanes + lane]; }
  [[nodiscard]] std::uint32_t& at(int reg, int lane) { return words[reg * lanes + lane]; }

  /// `width` bits from the slot on, which may run into the next register.
  [[nodiscard]] Code read(Slot slot, int width) const {
    Code bits = at(slot.reg, slot.lane);
    if (slot.bit + width > 32) bits |= Code{at(slot.reg + 1, slot.lane)} << 32;
    return (bits >> slot.bit) & (~Code{0} >> (64 - width));
  }
  void write(Slot slot, int width, Code code) {
    const Code change = (read(slot, width) ^ code) << slot.bit;
    at(slot.reg, slot.lane) ^= static_cast<std::uint32_t>(change);
    if (slot.bit + width > 32) at(slot.reg + 1, slot.lane) ^= static_cast<std::uint32_t>(change >> 32);
  }

  friend bool operator==(const Registers&, const Registers&) = default;
};

/// The operands of one instruction. For a sparse one, `c` is the destination's earlier content.
struct WaveOperands {
  Registers a;
  Registers b;
  Registers c;  ///< Zero if absent.
  Registers index;
  Registers scale_a;
  Registers scale_b;
  /// The destination's earlier content, which a dense instruction that writes half words leaves in the other halves.
  /// Zero if absent.
  Registers d_before;

  /// For Operand::kD, `d_before`.
  [[nodiscard]] const Registers& operator[](Operand operand) const;
  [[nodiscard]] Registers& operator[](Operand operand);
};

/// Writes each code to all its slots; other bits are zero. The blocks of the matrix are stacked, block 0 on top.
/// Throws Error for a wrong shape, a code wider than the layout's items, or a code other than zero that has no slot.
[[nodiscard]] Registers pack(const Layout& layout, const MatrixView& matrix);

/// The matrix that the registers hold, from the first copy of each element; blocks are stacked.
[[nodiscard]] Matrix unpack(const Layout& layout, const Format& format, const Registers& registers);

/// The same with the operand's format and its storage_layout_of.
[[nodiscard]] Registers pack(const Operation& operation, Operand operand, const MatrixView& matrix);
[[nodiscard]] Matrix unpack(const Operation& operation, Operand operand, const Registers& registers);

/// Throws Error unless there are as many registers and lanes as the operand has.
void check_registers(const Operation& operation, Operand operand, const Registers& registers);

}  // namespace wavemma
