// Where the entries behind one output lie: in their matrices, and in an instruction's registers.
#pragma once

#include <map>

#include "wavemma/validation/explain/explanation.h"

namespace wavemma {

/// The row and column of an operand's entry number `k` behind an output.
[[nodiscard]] inline Cell cell_behind(Operand operand, Cell output, Index k) {
  if (operand == Operand::kC || operand == Operand::kD) return output;
  return operand == Operand::kB || operand == Operand::kScaleB ? Cell{k, output.col} : Cell{output.row, k};
}

/// Where one instruction has the entries behind one output.
class SlotFinder {
 public:
  SlotFinder(const Operation& op, Element output, Layout (*layout)(const Operation&, Operand) = layout_of)
      : op_(op), output_(output) {
    for (const Operand operand : kAllOperands) {
      if (op.instruction->has(operand)) layouts_[operand] = layout(op, operand);
    }
  }

  /// The entry without its code.
  [[nodiscard]] OperandEntry entry(Operand operand, Index k) const {
    const Cell cell = cell_behind(operand, {output_.row, output_.col}, k);
    const Element element{output_.block, static_cast<int>(cell.row), static_cast<int>(cell.col)};
    // Where groups of 16 lanes have their own copy of A and B, an output reads its group's.
    const bool own_copy = (operand == Operand::kA || operand == Operand::kB) && layouts_.at(Operand::kA).copies() > 1 &&
                          !op_.instruction->is_virtual();
    const int copy = own_copy ? layouts_.at(Operand::kD).position_of(output_).lane / 16 : 0;
    return {operand, cell.row, cell.col, &op_.format(operand), 0, true, layouts_.at(operand).slot_of(element, copy)};
  }

 private:
  Operation op_;
  Element output_;
  std::map<Operand, Layout> layouts_;
};

}  // namespace wavemma
