#include "wavemma/io/layout_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <iterator>

#include "wavemma/isa/text.h"
#include "wavemma/layouts/layout.h"

namespace wavemma {
namespace {

using Row = std::vector<std::string>;

Json slots_json(const Layout& layout) {
  std::string text;
  for (const Element& element : layout.elements()) {
    for (const Slot& slot : layout.slots_of(element)) {
      fmt::format_to(std::back_inserter(text), "{}[{},{},{},{},{},{}]", text.empty() ? "" : ",", element.block,
                     element.row, element.col, slot.lane, slot.reg, slot.bit);
    }
  }
  return Json::verbatim("[" + text + "]");
}

/// Zeros too, so that a table has the modifiers that it was asked for with.
std::string given_modifiers(const Modifiers& modifiers) {
  std::vector<std::string> settings;
  for (int number = 0; number < kModifierCount; ++number) {
    const auto modifier = static_cast<Modifier>(number);
    const std::string setting = to_string(modifier, modifiers[modifier]);
    const bool cleared_flag = modifiers[modifier] == 0 && setting == name_of(modifier);
    if (modifiers.has(modifier) && !cleared_flag) settings.push_back(setting);
  }
  return fmt::format("{}", fmt::join(settings, " "));
}

struct Axes {
  std::string_view row;
  std::string_view col;
  /// Whether a lane's items run along a row of the matrix, as in A, rather than down a column.
  bool items_across;
};

Axes axes_of(const Instruction& instruction, Operand operand) {
  switch (operand) {
    case Operand::kA:
    case Operand::kIndex:
      return {.row = "m", .col = instruction.sparse ? "stored value" : "k", .items_across = true};
    case Operand::kScaleA:
      return {.row = "m", .col = "K block", .items_across = true};
    case Operand::kB:
      return {.row = "k", .col = "n", .items_across = false};
    case Operand::kScaleB:
      return {.row = "K block", .col = "n", .items_across = false};
    default:
      return {.row = "m", .col = "n", .items_across = false};
  }
}

/// How many elements share a cell: one if the index has at most `most` values, else enough to leave half as many cells,
/// as far as they lie side by side.
int run_length(const std::vector<Position>& bases, int most) {
  const int count = 1 << bases.size();
  int run = 1;
  for (const Position& basis : bases) {
    if (count <= most || count / run <= most / 2 || basis != Position{.item = run}) break;
    run *= 2;
  }
  return run;
}

std::string range_text(int first, int count) {
  return count == 1 ? std::to_string(first) : fmt::format("{}-{}", first, first + count - 1);
}

std::string lane_text(const Layout& layout, Element element) {
  const std::optional<Slot> slot = layout.slot_of(element);
  return slot ? std::to_string(slot->lane) : "-";
}

/// The registers of the run that starts at `element`, and its bits, counted from the first of them.
std::array<std::string, 2> place_text(const Layout& layout, Element element, int run) {
  const std::optional<Slot> slot = layout.slot_of(element);
  if (!slot) return {"-", "-"};
  const int last_bit = slot->bit + run * layout.width - 1;
  return {"v" + range_text(slot->reg, last_bit / 32 + 1), fmt::format("{}:{}", last_bit, slot->bit)};
}

/// A row of the picture starts with its block, if there are several.
Row start_row(const Layout& layout, const std::string& block, const std::string& label) {
  return layout.blocks() > 1 ? Row{block, label} : Row{label};
}

/// Registers and bits head the columns. They are given again where they change, as in the lower half of a 32-row A.
std::vector<Row> rows_with_items_across(const Layout& layout, const Axes& axes, int run) {
  std::vector<Row> rows;
  std::vector<Row> heading_shown;
  for (const Element& first : layout.elements()) {
    if (first.col != 0) continue;
    std::vector<Row> heading{start_row(layout, "", "register"), start_row(layout, "", "bits"),
                             start_row(layout, "block", fmt::format("{} \\ {}", axes.row, axes.col))};
    Row lanes = start_row(layout, std::to_string(first.block), std::to_string(first.row));
    for (Row& line : heading) line.emplace_back("|");
    lanes.emplace_back("|");
    for (Element element = first; element.col < layout.cols(); element.col += run) {
      const auto [registers, bits] = place_text(layout, element, run);
      heading[0].push_back(registers);
      heading[1].push_back(bits);
      heading[2].push_back(range_text(element.col, run));
      lanes.push_back(lane_text(layout, element));
    }
    if (heading != heading_shown) std::ranges::copy(heading_shown = heading, std::back_inserter(rows));
    rows.push_back(lanes);
  }
  return rows;
}

std::vector<Row> rows_with_items_down(const Layout& layout, const Axes& axes, int run) {
  Row heading = start_row(layout, "block", "register");
  heading.insert(heading.end(), {"bits", fmt::format("{} \\ {}", axes.row, axes.col), "|"});
  for (int col = 0; col < layout.cols(); ++col) heading.push_back(std::to_string(col));
  std::vector<Row> rows{heading};
  for (const Element& element : layout.elements()) {
    if (element.row % run != 0) continue;
    if (element.col == 0) {
      const auto [registers, bits] = place_text(layout, element, run);
      rows.push_back(start_row(layout, std::to_string(element.block), registers));
      rows.back().insert(rows.back().end(), {bits, range_text(element.row, run), "|"});
    }
    rows.back().push_back(lane_text(layout, element));
  }
  return rows;
}

std::vector<std::string> caption_of(const Operation& op, Operand operand, const Layout& layout, int run) {
  const std::string blocks = layout.blocks() > 1 ? fmt::format("{} blocks of ", layout.blocks()) : "";
  std::vector<std::string> caption{fmt::format(
      "{}: {}{} x {} {} in {} register{}. Each cell is a lane.", to_upper(name_of(operand)), blocks, layout.rows(),
      layout.cols(), op.format(operand).name, layout.registers, layout.registers > 1 ? "s" : "")};
  if (run > 1) caption.push_back(fmt::format("A range lies side by side, {} bits each, lowest first.", layout.width));
  std::vector<int> copies;
  for (int copy = 1; copy < layout.copies(); ++copy)
    copies.push_back((layout.position_of({}, copy) ^ layout.offset).lane);
  if (!copies.empty()) caption.push_back(fmt::format("Each element is also in lane + {}.", fmt::join(copies, ", + ")));
  if (op.instruction->sparse && (operand == Operand::kA || operand == Operand::kIndex)) {
    caption.emplace_back("Stored value s belongs at k = 4 * (s / 2) + its index.");
  }
  if (layout.required_item_bits != 0) caption.emplace_back("Elements marked - are in no register, and read as 0.");
  return caption;
}

}  // namespace

Json layout_json(const Operation& operation, Operand operand) {
  const Instruction& i = *operation.instruction;
  const Layout layout = layout_of(operation, operand);
  Json table = Json::object({{"target", i.target->name},
                             {"instruction", i.mnemonic},
                             {"wave", i.wave},
                             {"modifiers", given_modifiers(operation.modifiers)},
                             {"operand", name_of(operand)},
                             {"width", layout.width},
                             {"source", i.layout_source}});
  const bool broadcast = operand == Operand::kA && operation.placement.broadcast_size > 0;
  if (broadcast && operation.evidence.layout == Grade::kAssumed) table.set("disputed", "partial cbsz broadcast");
  if (layout.required_item_bits != 0) table.set("partial", true);
  set_evidence(table, operation.evidence);
  return table.set("slots", slots_json(layout));
}

LayoutPicture layout_picture(const Operation& operation, Operand operand) {
  constexpr int kMostColumns = 16;
  constexpr int kMostRows = 32;
  const Layout layout = layout_of(operation, operand);
  const Axes axes = axes_of(*operation.instruction, operand);
  const int run =
      axes.items_across ? run_length(layout.col_bases, kMostColumns) : run_length(layout.row_bases, kMostRows);
  return {
      .caption = caption_of(operation, operand, layout, run),
      .rows = axes.items_across ? rows_with_items_across(layout, axes, run) : rows_with_items_down(layout, axes, run)};
}

}  // namespace wavemma
