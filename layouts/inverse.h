// A layout read backwards, as compilers state it: from a lane and an item to the element there.
#pragma once

#include <vector>

#include "wavemma/layouts/layout.h"

namespace wavemma {

[[nodiscard]] constexpr Element operator^(Element a, Element b) {
  return {a.block ^ b.block, a.row ^ b.row, a.col ^ b.col};
}

struct InverseLayout {
  /// What each bit of the lane and of the item contributes by XOR, lowest first. It is nothing for a bit that tells
  /// copies apart, and for a fixed bit.
  std::vector<Element> lane_bases;
  std::vector<Element> item_bases;
  /// Every combination of these leads to another element that reads the same place, as under a broadcast.
  std::vector<Element> reader_bases;
  Element offset;
  /// A position holds an element only if these of its bits are as in `fixed_value`.
  Position fixed_bits;
  Position fixed_value;
};

/// Throws Error unless the positions in use are all those with some bits fixed, as in every layout of the catalogue.
[[nodiscard]] InverseLayout inverse_of(const Layout& layout);

/// How many items a lane's registers have room for.
[[nodiscard]] inline int items_per_lane(const Layout& layout) { return 32 * layout.registers / layout.width; }

}  // namespace wavemma
