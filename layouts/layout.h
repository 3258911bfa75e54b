// Where each element of an operand lives.
//
// A lane's registers for one operand form a little-endian string of bits, cut into *items* of the element's width.
// Every layout sends each bit of (block, row, col) to some bits of (lane, item), and combines them by XOR. D of
// v_mfma_f32_16x16x16_f16, where lane = col + 16 * (row / 4) and item = row % 4, is
//
//     col bits 0..3 -> lanes 1, 2, 4, 8        row bits 0..3 -> item 1, item 2, lane 16, lane 32
//
// so D[6][5] is at (item 2) ^ (lane 16) ^ (lane 1) ^ (lane 4): lane 21, register 2. Modifiers add a constant, or
// send a bit nowhere so that several elements read one place.
#pragma once

#include <optional>
#include <vector>

#include "wavemma/isa/operation.h"

namespace wavemma {

/// A is m x k, B is k x n, C and D are m x n. The columns of a sparse A and of its index count stored values.
/// A's scales are m x (K blocks), and B's are (K blocks) x n.
struct Element {
  int block = 0;
  int row = 0;
  int col = 0;

  friend bool operator==(const Element&, const Element&) = default;
};

struct Position {
  int lane = 0;
  int item = 0;

  friend Position operator^(Position a, Position b) { return {a.lane ^ b.lane, a.item ^ b.item}; }
  friend bool operator==(const Position&, const Position&) = default;
};

/// Where an element's lowest bit is. It runs on into the next register if it does not fit (f64, 6-bit formats).
struct Slot {
  int lane = 0;
  int reg = 0;  ///< Counted from the operand's first register.
  int bit = 0;

  friend bool operator==(const Slot&, const Slot&) = default;
};

struct Layout {
  int lanes = 0;
  int registers = 0;
  int width = 0;  ///< Of an item, in bits.

  /// What each bit of an index contributes, lowest bit first.
  std::vector<Position> block_bases;
  std::vector<Position> row_bases;
  std::vector<Position> col_bases;
  /// Every combination of these leads to another copy of the element.
  std::vector<Position> copy_bases;
  Position offset;
  /// An element whose item lacks one of these bits is in no register, and reads as zero.
  int required_item_bits = 0;

  [[nodiscard]] int blocks() const { return 1 << block_bases.size(); }
  [[nodiscard]] int rows() const { return 1 << row_bases.size(); }
  [[nodiscard]] int cols() const { return 1 << col_bases.size(); }
  [[nodiscard]] int copies() const { return 1 << copy_bases.size(); }

  /// Throws Error for an element outside the operand.
  [[nodiscard]] Position position_of(Element element, int copy = 0) const;
  [[nodiscard]] std::optional<Slot> slot_of(Element element, int copy = 0) const;
  /// A slot for each copy, in ascending lanes.
  [[nodiscard]] std::vector<Slot> slots_of(Element element) const;

  /// Every element, ordered by block, row and column.
  [[nodiscard]] std::vector<Element> elements() const;
  /// The elements that read this bit of a register: none if it is unused, several under a broadcast.
  [[nodiscard]] std::vector<Element> elements_at(Slot slot) const;
};

/// Where the instruction reads the operand from (D: writes it to). Throws Error if it has no such operand.
[[nodiscard]] Layout layout_of(const Operation& operation, Operand operand);

/// Where a kernel puts the operand: layout_of without the broadcasts and lane patterns of `cbsz`, `abid` and `blgp`.
[[nodiscard]] Layout storage_layout_of(const Operation& operation, Operand operand);

}  // namespace wavemma
