// How one operand's layout differs between two instructions, as when a kernel is ported.
#pragma once

#include <optional>
#include <string>

#include "wavemma/layouts/layout.h"
#include "wavemma/support/json.h"

namespace wavemma {

struct LayoutDifference {
  Operation first;
  Operation second;
  Operand operand = Operand::kA;

  bool same_shape = false;         ///< Both have the operand, with equal blocks, rows, columns and bits in an element.
  int common = 0;                  ///< Elements that both have.
  int moved = 0;                   ///< Those of them whose lanes, registers or bits differ.
  std::optional<Element> example;  ///< A moved one; if possible, one that shares no place with its old self.

  [[nodiscard]] bool same() const { return same_shape && moved == 0; }
};

/// Throws Error if neither has the operand.
[[nodiscard]] LayoutDifference compare_layouts(const Operation& first, const Operation& second, Operand operand);

/// One line if they are the same; otherwise also each one's size, formulas and place for the example. Lines are wrapped
/// at `width`, unless that is 0.
[[nodiscard]] std::string to_string(const LayoutDifference& difference, int width = 0);
[[nodiscard]] Json to_json(const LayoutDifference& difference);

}  // namespace wavemma
