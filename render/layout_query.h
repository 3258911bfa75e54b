// Questions to a layout: where is this element, and what is in this lane or register?
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "wavemma/layouts/layout.h"
#include "wavemma/support/json.h"

namespace wavemma {

/// An element in one of its places.
struct Location {
  Operand operand = Operand::kA;
  Element element;
  std::optional<Slot> slot;  ///< None if the element is in no register.
  std::string note;          ///< Which k a stored value or a scale serves.
};

/// Reads `A[3][70]`, `a(3, 70)`, or `3,70` if `operand` says of what. A block is written `A[2][3][1]`, `A[3][1].B2` or
/// `A[3][1] of block 2`; without one, all blocks are meant. The column of a sparse A or index can mean a stored value
/// or a k, and both are answered; `A[3][s=5]` and `A[3][k=70]` ask for one. Throws Error for anything else.
[[nodiscard]] std::vector<Location> locate_element(const Operation& operation, std::string_view text,
                                                   std::optional<Operand> operand = std::nullopt);

/// Everything that has a bit in this lane and register, by lane, register and bit. Either may be left open. With both
/// open it is the whole layout, in the order of its elements.
[[nodiscard]] std::vector<Location> locations_in(const Operation& operation, Operand operand,
                                                 std::optional<int> lane = std::nullopt,
                                                 std::optional<int> reg = std::nullopt);

/// `A[3][70] is in lane 19, v5 bits 23:16`, and the note.
[[nodiscard]] std::string to_string(const Operation& operation, const Location& location);

/// The columns of location_row, and the keys of location_json.
[[nodiscard]] std::vector<std::string> location_columns();
[[nodiscard]] std::vector<std::string> location_row(const Operation& operation, const Location& location);
[[nodiscard]] Json location_json(const Operation& operation, const Location& location);

}  // namespace wavemma
