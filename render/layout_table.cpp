#include "wavemma/render/layout_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "wavemma/io/catalog_json.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

using Row = std::vector<std::string>;

Json slots_json(const Layout& layout) {
  Json slots = Json::array();
  for (const Element& element : layout.elements()) {
    for (const Slot& slot : layout.slots_of(element))
      slots.push(Json::array({element.block, element.row, element.col, slot.lane, slot.reg, slot.bit}));
  }
  return slots;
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

LayoutPicture::Cell cell_of(const Layout& layout, Element first, int run) {
  const std::optional<Slot> slot = layout.slot_of(first);
  if (!slot) return {first, std::nullopt};
  const bool lighter = (32 * slot->reg + slot->bit) / std::max(32, run * layout.width) % 2 == 1;
  return {first, tint(lane_colour(slot->lane), lighter ? 50 : 0)};
}

void add_row(LayoutPicture& picture, Row row, std::vector<LayoutPicture::Cell> cells = {}) {
  picture.rows.push_back(std::move(row));
  picture.cells.push_back(std::move(cells));
}

/// Registers and bits head the columns. They are given again where they change, as in the lower half of a 32-row A.
void add_rows_with_items_across(LayoutPicture& picture, const Layout& layout, const Axes& axes, int run) {
  std::vector<Row> heading_shown;
  for (const Element& first : layout.elements()) {
    if (first.col != 0) continue;
    std::vector<Row> heading{start_row(layout, "", "register"), start_row(layout, "", "bits"),
                             start_row(layout, "block", fmt::format("{} \\ {}", axes.row, axes.col))};
    Row lanes = start_row(layout, std::to_string(first.block), std::to_string(first.row));
    std::vector<LayoutPicture::Cell> cells;
    for (Row& line : heading) line.emplace_back("|");
    lanes.emplace_back("|");
    for (Element element = first; element.col < layout.cols(); element.col += run) {
      const auto [registers, bits] = place_text(layout, element, run);
      heading[0].push_back(registers);
      heading[1].push_back(bits);
      heading[2].push_back(range_text(element.col, run));
      lanes.push_back(lane_text(layout, element));
      cells.push_back(cell_of(layout, element, run));
    }
    if (heading != heading_shown) {
      heading_shown = heading;
      for (const Row& line : heading) add_row(picture, line);
    }
    add_row(picture, lanes, cells);
  }
}

void add_rows_with_items_down(LayoutPicture& picture, const Layout& layout, const Axes& axes, int run) {
  Row heading = start_row(layout, "block", "register");
  heading.insert(heading.end(), {"bits", fmt::format("{} \\ {}", axes.row, axes.col), "|"});
  for (int col = 0; col < layout.cols(); ++col) heading.push_back(std::to_string(col));
  add_row(picture, heading);
  for (const Element& element : layout.elements()) {
    if (element.row % run != 0) continue;
    if (element.col == 0) {
      const auto [registers, bits] = place_text(layout, element, run);
      Row margin = start_row(layout, std::to_string(element.block), registers);
      margin.insert(margin.end(), {bits, range_text(element.row, run), "|"});
      add_row(picture, margin);
    }
    picture.rows.back().push_back(lane_text(layout, element));
    picture.cells.back().push_back(cell_of(layout, element, run));
  }
}

std::vector<std::string> caption_of(const Operation& op, Operand operand, const Layout& layout, int run) {
  const std::string blocks = layout.blocks() > 1 ? fmt::format("{} blocks of ", layout.blocks()) : "";
  std::vector<std::string> caption{fmt::format("{}: {}{} x {} {} in {}. Each cell is a lane.",
                                               to_upper(name_of(operand)), blocks, layout.rows(), layout.cols(),
                                               op.format(operand).name, quantity(layout.registers, "register"))};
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
  const Layout layout = layout_of(operation, operand);
  Json table = naming_json(operation).set("modifiers", given_modifiers(operation.modifiers));
  table.set("operand", name_of(operand)).set("width", layout.width).set("source", operation.instruction->layout_source);
  if (operand == Operand::kA && operation.broadcasts_in_part()) table.set("disputed", "partial cbsz broadcast");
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
  LayoutPicture picture{.caption = caption_of(operation, operand, layout, run), .blocks = layout.blocks()};
  (axes.items_across ? add_rows_with_items_across : add_rows_with_items_down)(picture, layout, axes, run);
  picture.margin = std::ranges::find(picture.rows.front(), "|") - picture.rows.front().begin();
  return picture;
}

std::string layout_title(const Operation& operation) {
  const Instruction& i = *operation.instruction;
  return fmt::format("{} on {}, wave{}", to_string(operation), i.target->name, i.wave);
}

std::string layout_evidence(const Operation& operation) {
  return fmt::format("{} ({})", name_of(operation.evidence.layout), operation.instruction->layout_source);
}

std::string element_name(const Instruction& instruction, Operand operand, Element element) {
  const std::string name = fmt::format("{}[{}][{}]", to_upper(name_of(operand)), element.row, element.col);
  return instruction.blocks > 1 || element.block != 0 ? fmt::format("{} of block {}", name, element.block) : name;
}

std::string slot_name(Slot slot, int width) {
  const int last = slot.bit + width - 1;
  if (width >= 32) return fmt::format("lane {}, v{}", slot.lane, range_text(slot.reg, width / 32));
  const std::string first = fmt::format("lane {}, v{} bits {}:{}", slot.lane, slot.reg, std::min(last, 31), slot.bit);
  return last < 32 ? first : fmt::format("{} and v{} bits {}:0", first, slot.reg + 1, last - 32);
}

}  // namespace wavemma
