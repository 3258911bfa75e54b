#include "wavemma/render/calculator/notation.h"

#include <fmt/core.h>

#include <array>

#include "wavemma/support/error.h"

namespace wavemma::calculator {
namespace {

// In the order of Operand.
constexpr std::array<std::string_view, kAllOperands.size()> kLetters{"A", "B", "C", "D", "K", "SA", "SB"};
constexpr std::array<std::string_view, kAllOperands.size()> kSourceFields{"Src0", "Src1",      "Src2",     "Vdst",
                                                                          "Src2", "ScaleSrc0", "ScaleSrc1"};

bool is_set(const Operation& operation, Role role, int bit) {
  const ModifierRule* rule = operation.instruction->rule_for(role);
  return rule != nullptr && (operation.modifiers[rule->modifier] & bit) != 0;
}

std::string_view sign_of_factor(const Operation& operation, int bit, int k) {
  if (is_set(operation, Role::kNegate, bit)) return "-";
  const bool even = is_set(operation, Role::kNegateEven, bit);
  const bool odd = is_set(operation, Role::kNegateOdd, bit);
  if (!operation.instruction->sparse) return (k % 2 == 0 ? even : odd) ? "-" : "";
  // A group's first stored value makes the even product. Its first k can only be that, and its last only the other.
  if (even != odd && (k % 4 == 1 || k % 4 == 2)) return "+/-";
  return (k % 4 == 0 ? even : odd) ? "-" : "";
}

}  // namespace

std::string_view letter_of(Operand operand) { return kLetters[static_cast<std::size_t>(operand)]; }
std::string_view source_field_of(Operand operand) { return kSourceFields[static_cast<std::size_t>(operand)]; }

const ModifierRule* effective_rule(const Instruction& instruction, Modifier modifier) {
  const ModifierRule* rule = instruction.rule_for(modifier);
  return rule != nullptr && rule->role != Role::kIgnored && rule->legal != 0 ? rule : nullptr;
}

Layout expanded(const Layout& layout, const Instruction& instruction, Operand operand) {
  if (!instruction.sparse || (operand != Operand::kA && operand != Operand::kIndex)) return layout;
  Layout pairs = layout;
  pairs.width *= 2;
  pairs.offset.item /= 2;
  pairs.required_item_bits /= 2;
  for (std::vector<Position>* bases : {&pairs.block_bases, &pairs.row_bases, &pairs.col_bases}) {
    for (Position& base : *bases) base.item /= 2;
  }
  // The bit that told the two stored values apart now leads nowhere; k has one more such bit.
  pairs.col_bases.insert(pairs.col_bases.begin(), Position{});
  return pairs;
}

std::map<int, std::map<int, std::vector<Element>>> elements_by_item(const Layout& layout) {
  std::map<int, std::map<int, std::vector<Element>>> contents;
  for (const Element element : layout.elements()) {
    for (const Slot slot : layout.slots_of(element)) {
      contents[(32 * slot.reg + slot.bit) / layout.width][slot.lane].push_back(element);
    }
  }
  return contents;
}

Notation::Notation(const Operation& operation, Operand operand)
    : operand_(operand), layout_(expanded(layout_of(operation, operand), *operation.instruction, operand)) {
  if (operand == Operand::kC && operation.instruction->sparse) {
    throw Error(fmt::format("{} has no C matrix: it adds to D; ask for -D", operation.instruction->mnemonic));
  }
}

std::string Notation::name(Element element) const {
  const std::string block = layout_.blocks() > 1 ? fmt::format(".B{}", element.block) : "";
  return fmt::format("{}[{}][{}]{}", letter_of(operand_), element.row, element.col, block);
}

std::vector<std::string> Notation::positions(Element element) const {
  if (!layout_.slot_of(element)) return {"zero"};
  std::vector<std::string> texts(layout_.copies());
  for (int copy = 0; copy < layout_.copies(); ++copy) texts[copy] = position(layout_.position_of(element, copy));
  return texts;
}

std::string Notation::position(Position position) const {
  return spell(position.item, fmt::format("{{{}}}", position.lane));
}

std::string Notation::spell(int item, std::string_view lane) const {
  const int reg = item * layout_.width / 32;
  const int low = item * layout_.width % 32;
  const int high = low + layout_.width - 1;
  return fmt::format("v{}{}{}", high < 32 ? std::to_string(reg) : fmt::format("[{}:{}]", reg + 1, reg), lane,
                     layout_.width < 32 ? fmt::format(".[{}:{}]", high, low) : "");
}

std::string with_sign(const Operation& operation, Operand operand, Element element, std::string_view text) {
  const auto spell = [&](std::string_view sign, bool absolute) {
    return fmt::format("{0}{1}{2}{1}", sign, absolute ? "|" : "", text);
  };
  const Signs& signs = operation.signs;
  if (operand == Operand::kA) return spell(sign_of_factor(operation, kBitA, element.col), signs.absolute_a);
  if (operand == Operand::kB) return spell(sign_of_factor(operation, kBitB, element.row), signs.absolute_b);
  return operand == Operand::kC ? spell(signs.negate_c ? "-" : "", signs.absolute_c) : std::string(text);
}

}  // namespace wavemma::calculator
