#include "wavemma/render/layout_difference.h"

#include <fmt/core.h>

#include <algorithm>

#include "wavemma/io/catalog_json.h"
#include "wavemma/layouts/formulas.h"
#include "wavemma/render/layout_table.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

std::string verdict_of(const LayoutDifference& d) {
  const std::string name = to_upper(name_of(d.operand));
  if (d.same()) return name + " is the same.";
  if (d.common == 0) return name + " differs: only one of them has it.";
  if (d.same_shape)
    return fmt::format("{} differs: {} of {} elements are in different positions.", name, d.moved, d.common);
  return fmt::format("{} differs in shape or width; {} of the {} elements that both have start elsewhere.", name,
                     d.moved, d.common);
}

std::string side_text(const LayoutDifference& d, const Operation& op, int width) {
  if (!op.instruction->has(d.operand)) return "";
  const Layout layout = layout_of(op, d.operand);
  const std::vector<Formula> formulas = position_formulas(layout, index_names(*op.instruction, d.operand)).outputs;
  std::string lines =
      fmt::format("{} x {} {} in {}\nlane = {}\nitem = {}", layout.rows(), layout.cols(), op.format(d.operand).name,
                  quantity(layout.registers, "register"), formulas[0].expression, formulas[1].expression);
  if (d.example) {
    const std::vector<Slot> slots = layout.slots_of(*d.example);
    lines += fmt::format("\n{} is in {}", element_name(*op.instruction, d.operand, *d.example),
                         slots.empty() ? "no register" : slot_name(slots.front(), layout.width));
    for (std::size_t copy = 1; copy < slots.size(); ++copy) lines += fmt::format(", and lane {}", slots[copy].lane);
  }
  return wrap_words("  ", layout_title(op), width) + wrap_words("    ", lines, width);
}

Json side_json(const LayoutDifference& d, const Operation& op) {
  Json side = naming_json(op);
  if (!op.instruction->has(d.operand)) return side;
  const Layout layout = layout_of(op, d.operand);
  Json slots = Json::array();
  for (const Slot& slot : d.example ? layout.slots_of(*d.example) : std::vector<Slot>())
    slots.push(Json::array({slot.lane, slot.reg, slot.bit}));
  return side.set("shape", Json::array({layout.blocks(), layout.rows(), layout.cols()}))
      .set("width", layout.width)
      .set("registers", layout.registers)
      .set("example_slots", slots);
}

}  // namespace

LayoutDifference compare_layouts(const Operation& first, const Operation& second, Operand operand) {
  LayoutDifference difference{first, second, operand};
  if (first.instruction->has(operand) != second.instruction->has(operand)) return difference;
  const Layout x = layout_of(first, operand);
  const Layout y = layout_of(second, operand);
  difference.same_shape =
      x.blocks() == y.blocks() && x.rows() == y.rows() && x.cols() == y.cols() && x.width == y.width;
  bool example_is_disjoint = false;
  for (const Element& element : x.elements()) {
    if (element.block >= y.blocks() || element.row >= y.rows() || element.col >= y.cols()) continue;
    ++difference.common;
    const std::vector<Slot> before = x.slots_of(element);
    const std::vector<Slot> after = y.slots_of(element);
    if (before == after) continue;
    ++difference.moved;
    const bool disjoint = std::ranges::find_first_of(before, after) == before.end();
    if (!difference.example || (disjoint && !example_is_disjoint)) difference.example = element;
    example_is_disjoint = example_is_disjoint || disjoint;
  }
  return difference;
}

std::string to_string(const LayoutDifference& difference, int width) {
  std::string verdict = wrap_words("", verdict_of(difference), width);
  if (difference.same()) return verdict;
  return verdict + side_text(difference, difference.first, width) + side_text(difference, difference.second, width);
}

Json to_json(const LayoutDifference& difference) {
  const std::optional<Element>& example = difference.example;
  return Json::object({{"operand", name_of(difference.operand)},
                       {"same", difference.same()},
                       {"same_shape", difference.same_shape},
                       {"common", difference.common},
                       {"moved", difference.moved},
                       {"example", example ? Json::array({example->block, example->row, example->col}) : Json()},
                       {"first", side_json(difference, difference.first)},
                       {"second", side_json(difference, difference.second)}});
}

}  // namespace wavemma
