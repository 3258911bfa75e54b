// Inside check_layouts: one layout against the instruction's.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "wavemma/layouts/forms/import.h"
#include "wavemma/layouts/matrix.h"
#include "wavemma/validation/layout_check.h"

namespace wavemma {

struct LayoutFault {
  LayoutWitness witness;
  std::string explanation;
};

struct LayoutJudgement {
  std::optional<LayoutFault> fault;
  /// Without a fault: the layout's k at each of the ISA's, over all of its K. Empty for C and D.
  std::vector<Index> k_order;
  Element extent;  ///< The layout's blocks, rows and columns.
  bool waves_split_k = false;
};

[[nodiscard]] LayoutJudgement judge_layout(const Operation& operation, Operand operand,
                                           std::span<const PlacedElement> elements);

/// The member of Element that runs along K; null for C and D.
[[nodiscard]] int Element::* k_axis_of(Operand operand);
/// How many k one step along that axis stands for: 2 for stored values, and a block for scales.
[[nodiscard]] int k_per_element(const Instruction& instruction, Operand operand);

/// A fault at the place where the instruction reads entry `at` of a k order, whose value is `k`.
[[nodiscard]] LayoutFault fault_at_k(const Operation& operation, Operand operand, Index at, Index k,
                                     const std::string& why);

}  // namespace wavemma
