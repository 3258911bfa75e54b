// An operand as the calculator sees and spells it.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "wavemma/layouts/layout.h"

namespace wavemma::calculator {

/// `A`, `K` for the index, `SA` for A's scales.
[[nodiscard]] std::string_view letter_of(Operand operand);
/// The field of the encoding that names the operand's first register, as in `Src0`.
[[nodiscard]] std::string_view source_field_of(Operand operand);

/// The modifier's rule if some value of it has an effect, and otherwise null.
[[nodiscard]] const ModifierRule* effective_rule(const Instruction& instruction, Modifier modifier);

/// The operand's layout, except that a sparse A and its index have a column for every k. Their item is a group's pair
/// of stored values, which all four k of the group share.
[[nodiscard]] Layout expanded(const Layout& layout, const Instruction& instruction, Operand operand);

/// For each item that some lane uses, each lane's elements.
[[nodiscard]] std::map<int, std::map<int, std::vector<Element>>> elements_by_item(const Layout& layout);

class Notation {
 public:
  /// Throws Error if the instruction has no such operand. To the calculator, a sparse one has no C.
  Notation(const Operation& operation, Operand operand);

  [[nodiscard]] const Layout& layout() const { return layout_; }

  /// `A[1][2]`, or `A[1][2].B4` where there are several blocks.
  [[nodiscard]] std::string name(Element element) const;
  /// `v1{17}.[15:0]` for each copy. An item that spans two registers is in `v[1:0]`.
  [[nodiscard]] std::vector<std::string> positions(Element element) const;
  [[nodiscard]] std::string position(Position position) const;
  /// A position without its lane.
  [[nodiscard]] std::string item_name(int item) const { return spell(item, ""); }

 private:
  [[nodiscard]] std::string spell(int item, std::string_view lane) const;

  Operand operand_;
  Layout layout_;
};

/// `text`, which stands for the element, as the modifiers present it to the multiplier: `-X`, `|X|` or `-|X|`. It is
/// `+/-X` where the sign depends on the sparse index.
[[nodiscard]] std::string with_sign(const Operation& operation, Operand operand, Element element,
                                    std::string_view text);

/// For each matrix, lines such as `A[i][k] GPR: 0` and `A[i][k] Lane: i + 16 * k`.
[[nodiscard]] std::vector<std::string> position_lines(const Operation& operation);

/// For each matrix, lines such as `A i: lane % 16`, in terms of `lane`, `GPR_num` and `GPR_bits`.
[[nodiscard]] std::vector<std::string> element_lines(const Operation& operation);

}  // namespace wavemma::calculator
