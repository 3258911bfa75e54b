// A layout's formulas in the calculator's words.

#include <fmt/core.h>

#include <algorithm>

#include "wavemma/isa/catalog/calculator_facts.h"
#include "wavemma/layouts/formulas.h"
#include "wavemma/render/calculator/notation.h"
#include "wavemma/support/text.h"

namespace wavemma::calculator {
namespace {

using enum Operand;

struct Described {
  std::string name;
  IndexNames indices;
  Layout layout;
};

std::vector<Described> matrices_of(const Operation& operation) {
  const Instruction& instruction = *operation.instruction;
  std::vector<Described> matrices;
  const auto add = [&](Operand operand, std::string_view name, IndexNames indices) {
    if (!instruction.has(operand)) return;
    matrices.push_back({std::string(name), std::move(indices), Notation(operation, operand).layout()});
  };
  const bool one_accumulator = !instruction.sparse && instruction.c->width() == instruction.d->width();
  add(kA, "A", {"i", "k"});
  add(kIndex, "compression", {"i", "k"});
  add(kB, "B", {"k", "j"});
  if (!one_accumulator && !instruction.sparse) add(kC, "C", {"i", "j"});
  add(kD, one_accumulator ? "C or D" : "D", {"i", "j"});
  add(kScaleA, letter_of(kScaleA), {"i", "k"});
  add(kScaleB, letter_of(kScaleB), {"k", "j"});
  return matrices;
}

/// Writes each `name / 4` as `floor(name / 4)`.
std::string with_floors(std::string text) {
  for (std::size_t slash = text.find(" / "); slash != std::string::npos; slash = text.find(" / ", slash + 7)) {
    text.insert(std::min(text.find_first_not_of("0123456789", slash + 3), text.size()), ")");
    text.insert(text.find_last_of(" (", slash - 1) + 1, "floor(");
  }
  return text;
}

std::string output_of(const Formulas& formulas, std::string_view name) {
  const auto output = std::ranges::find(formulas.outputs, name, &Formula::name);
  return output == formulas.outputs.end() ? "0" : output->expression;
}

/// Where the formula has several values, its last input is called `n`, and its range follows.
std::string with_range(const std::string& text, const Formulas& formulas) {
  const Formulas::Input& last = formulas.inputs.back();
  if ((last.name != "copy" && last.name != "reader") || text.find(last.name) == std::string::npos) return text;
  return fmt::format("{}, for n = 0 to {}", replace_all(text, last.name, "n"), last.count - 1);
}

std::string register_text(const Formulas& formulas, int width) {
  const bool straddles = 32 % width != 0 && width < 32;
  const std::string first_bit = fmt::format("{} * ({})", width, with_floors(output_of(formulas, "item")));
  const std::string reg =
      straddles ? fmt::format("floor({} / 32)", first_bit) : with_floors(output_of(formulas, "reg"));
  const std::string bit = straddles ? first_bit + " % 32" : with_floors(output_of(formulas, "bit"));
  const auto plus = [](const std::string& text, int more) {
    return text == "0" ? std::to_string(more) : fmt::format("{} + {}", text, more);
  };
  if (width == 64) return fmt::format("[{} : {}]", plus(reg, 1), reg);
  return width == 32 ? reg : fmt::format("({}).[{} : {}]", reg, plus(bit, width - 1), bit);
}

/// Replaces the item's number by its register and its lowest bit.
std::string without_item(const std::string& expression, const Layout& layout) {
  const int width = layout.width;
  const std::string text = with_floors(expression);
  if (width >= 32) return replace_all(text, "item", width == 32 ? "GPR_num" : "floor(GPR_num / 2)");
  if (32 % width != 0) return replace_all(text, "item", fmt::format("floor((32 * GPR_num + GPR_bits) / {})", width));
  const int per_register = 32 / width;
  const std::string within = fmt::format("floor(GPR_bits / {})", width);
  if (layout.registers == 1) return replace_all(text, "item", within);
  std::string result = replace_all(text, fmt::format("floor(item / {})", per_register), "GPR_num");
  result = replace_all(result, fmt::format("item % {} ", per_register), within + " ");
  return replace_all(result, "item", fmt::format("({} * GPR_num + {})", per_register, within));
}

/// Drops the brackets around a single name or `floor`, and around a whole term of a sum.
std::string tidied(std::string text) {
  struct Group {
    std::size_t start;
    bool compound = false;
  };
  std::vector<Group> open;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '(') open.push_back({at});
    if (text[at] == ' ' && !open.empty()) open.back().compound = true;
    if (text[at] != ')') continue;
    const Group group = open.back();
    open.pop_back();
    const std::string before = "+ " + text.substr(0, group.start);
    const std::string after = text.substr(at + 1) + " +";
    if (before.ends_with("floor") || (group.compound && !(before.ends_with("+ ") && after.starts_with(" +")))) continue;
    text.erase(at, 1).erase(group.start, 1);
    at -= 2;
    if (!open.empty()) open.back().compound |= group.compound;
  }
  return text;
}

}  // namespace

std::vector<std::string> position_lines(const Operation& operation) {
  std::vector<std::string> lines;
  for (const auto& [name, indices, layout] : matrices_of(operation)) {
    const Formulas formulas = position_formulas(layout, indices);
    const std::string element =
        fmt::format("{}[{}][{}]{}", name, indices.row, indices.col, is_mai(*operation.instruction) ? ".block" : "");
    lines.push_back(fmt::format("{} GPR: {}", element, tidied(register_text(formulas, layout.width))));
    lines.push_back(
        fmt::format("{} Lane: {}", element, with_range(tidied(with_floors(output_of(formulas, "lane"))), formulas)));
  }
  return lines;
}

std::vector<std::string> element_lines(const Operation& operation) {
  std::vector<std::string> lines;
  for (const auto& [name, indices, layout] : matrices_of(operation)) {
    const Formulas formulas = element_formulas(layout, indices);
    std::vector<std::string> outputs{std::min(indices.row, indices.col), std::max(indices.row, indices.col)};
    if (is_mai(*operation.instruction)) outputs.emplace_back("block");
    for (const std::string& output : outputs) {
      const std::string text = tidied(without_item(output_of(formulas, output), layout));
      lines.push_back(fmt::format("{} {}: {}", name, output, with_range(text, formulas)));
    }
    if (formulas.condition.empty()) continue;
    lines.push_back(fmt::format("{} is only where: {}", name,
                                replace_all(tidied(without_item(formulas.condition, layout)), "&&", "and")));
  }
  return lines;
}

}  // namespace wavemma::calculator
