#include "wavemma/render/layout_svg.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "wavemma/render/layout_table.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

// In pixels. A character of a 12-pixel monospaced font is a little over 7 wide.
constexpr int kLine = 20;
constexpr int kBaseline = 14;
constexpr int kGap = 16;
constexpr int kPageWidth = 1100;
constexpr int kProseColumns = 80;

int width_of(std::string_view text) { return static_cast<int>(text.size() * 73 + 9) / 10; }

std::string escaped(std::string_view text) { return replace_all(replace_all(text, "&", "&amp;"), "<", "&lt;"); }

/// Elements of SVG, and the size of the box that they fill from (0, 0).
struct Drawing {
  std::string svg;
  int width = 0;
  int height = 0;

  void place(const Drawing& part, int x, int y) {
    if (part.svg.empty()) return;
    svg += fmt::format("<g transform=\"translate({} {})\">\n{}</g>\n", x, y, part.svg);
    width = std::max(width, x + part.width);
    height = std::max(height, y + part.height);
  }
  void add_below(const Drawing& part, int gap = 0) { place(part, 0, height + gap); }
};

std::string centred(std::string_view text, int x, int y, int width, std::string_view attributes = "") {
  return fmt::format(R"(<text x="{}" y="{}" text-anchor="middle"{}>{}</text>)", x + width / 2, y + kBaseline,
                     attributes, escaped(text));
}

std::string box(std::string_view text, int x, int y, int width, Colour colour) {
  return fmt::format(R"(<rect x="{}" y="{}" width="{}" height="{}" fill="{}"/>)", x, y, width - 1, kLine - 1,
                     to_string(colour)) +
         centred(text, x, y, width - 1);
}

Drawing prose(std::string_view text, std::string_view attributes = "") {
  Drawing drawing;
  const std::string lines = wrap_words("", text, kProseColumns);
  for (const std::string_view line : split(trim(lines), '\n')) {
    drawing.svg += fmt::format("<text y=\"{}\"{}>{}</text>\n", drawing.height + kBaseline, attributes, escaped(line));
    drawing.width = std::max(drawing.width, width_of(line));
    drawing.height += kLine - 3;
  }
  return drawing;
}

Drawing title_of(const Operation& op) {
  Drawing title = prose(layout_title(op), R"( font-weight="bold")");
  title.add_below(prose("Layout: " + layout_evidence(op)));
  for (const std::string& note : op.evidence.notes) title.add_below(prose("Note: " + note));
  Drawing key{.height = kLine};
  for (int lane = 0; lane < op.instruction->wave; lane += 16) {
    const std::string text = fmt::format("{}{}-{}", lane == 0 ? "lanes " : "", lane, lane + 15);
    key.svg += box(text, key.width, 0, width_of(text) + 12, lane_colour(lane)) + "\n";
    key.width += width_of(text) + 12;
  }
  key.place(prose("The shade alternates with the register."), key.width + 8, 0);
  title.add_below(key, 6);
  return title;
}

/// A block's rows, each after the heading that applies to it.
std::vector<int> rows_of_block(const LayoutPicture& picture, int block) {
  std::vector<int> rows;
  std::vector<int> heading;
  bool heading_shown = false;
  for (int row = 0; row < std::ssize(picture.rows); ++row) {
    if (picture.cells[row].empty()) {
      if (row > 0 && !picture.cells[row - 1].empty()) heading.clear();
      heading.push_back(row);
      heading_shown = false;
    } else if (picture.cells[row].front().first.block == block) {
      if (!heading_shown) rows.insert(rows.end(), heading.begin(), heading.end());
      heading_shown = true;
      rows.push_back(row);
    }
  }
  return rows;
}

/// The margin's columns are as wide as they need, and the cells all equally wide. The block and the bar take no room.
std::vector<int> cell_widths(const LayoutPicture& picture) {
  std::vector<int> widths(picture.rows.front().size());
  for (const std::vector<std::string>& row : picture.rows) {
    for (std::size_t col = 0; col < row.size(); ++col) widths[col] = std::max(widths[col], width_of(row[col]) + 8);
  }
  const std::span cells = std::span(widths).subspan(picture.margin + 1);
  std::ranges::fill(cells, std::ranges::max(cells));
  widths[picture.margin] = 0;
  if (picture.blocks > 1) widths.front() = 0;
  return widths;
}

std::string cell_of(const Operation& op, Operand operand, const Layout& layout, const LayoutPicture::Cell& cell,
                    const std::string& shape) {
  const std::optional<Slot> slot = layout.slot_of(cell.first);
  return fmt::format("<g><title>{}: {}</title>{}</g>", element_name(*op.instruction, operand, cell.first),
                     slot ? slot_name(*slot, layout.width) : "in no register", shape);
}

Drawing block_of(const Operation& op, Operand operand, const LayoutPicture& picture, int block) {
  constexpr Colour kNowhere{0xee, 0xee, 0xee};
  const Layout layout = layout_of(op, operand);
  const std::vector<int> widths = cell_widths(picture);
  Drawing drawing = picture.blocks > 1 ? prose(fmt::format("block {}", block), R"( font-weight="bold")") : Drawing();
  for (const int row : rows_of_block(picture, block)) {
    int x = 0;
    for (int col = 0; col < std::ssize(widths); x += widths[col++]) {
      const std::string& text = picture.rows[row][col];
      if (widths[col] == 0) continue;
      if (col < picture.margin || picture.cells[row].empty()) {
        drawing.svg += centred(text, x, drawing.height, widths[col], R"( fill="#555")");
        continue;
      }
      const LayoutPicture::Cell& cell = picture.cells[row][col - picture.margin - 1];
      drawing.svg +=
          cell_of(op, operand, layout, cell, box(text, x, drawing.height, widths[col], cell.colour.value_or(kNowhere)));
    }
    drawing.svg += "\n";
    drawing.height += kLine;
  }
  drawing.width = std::accumulate(widths.begin(), widths.end(), 0);
  return drawing;
}

/// Blocks go side by side, a power of two to a line.
Drawing operand_of(const Operation& op, Operand operand, const LayoutPicture& picture) {
  Drawing drawing;
  for (const std::string& line : picture.caption) drawing.add_below(prose(line));
  const int top = drawing.height + 6;
  for (int block = 0; block < picture.blocks; ++block) {
    const Drawing part = block_of(op, operand, picture, block);
    int across = picture.blocks;
    while (across > 1 && across * (part.width + kGap) > kPageWidth + kGap) across /= 2;
    drawing.place(part, block % across * (part.width + kGap), top + block / across * (part.height + kGap / 2));
  }
  return drawing;
}

/// The title, then a drawing for each operand; an empty one if the instruction lacks it.
std::vector<Drawing> column_of(const Operation& op, std::span<const Operand> operands) {
  std::vector<Drawing> column{title_of(op)};
  LayoutPicture c;
  for (const Operand operand : operands) {
    column.emplace_back();
    if (!op.instruction->has(operand)) continue;
    const LayoutPicture picture = layout_picture(op, operand);
    if (operand == Operand::kC) c = picture;
    column.back() =
        operand == Operand::kD && picture.rows == c.rows ? prose("D: as C.") : operand_of(op, operand, picture);
  }
  return column;
}

}  // namespace

std::string layout_svg(const Operation& operation, Operand operand) {
  static_cast<void>(operation.format(operand));  // Throws if there is no such operand.
  return layout_svg({&operation, 1}, {&operand, 1});
}

std::string layout_svg(std::span<const Operation> operations, std::span<const Operand> operands) {
  std::vector<Drawing> lines(operands.size() + 1);
  int x = 0;
  for (const Operation& op : operations) {
    const std::vector<Drawing> column = column_of(op, operands);
    for (std::size_t line = 0; line < lines.size(); ++line) lines[line].place(column[line], x, 0);
    x += std::ranges::max(column, {}, &Drawing::width).width + 2 * kGap;
  }
  Drawing page;
  for (const Drawing& line : lines) page.place(line, kGap, page.height + kGap);
  return fmt::format(
      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{0}\" height=\"{1}\" viewBox=\"0 0 {0} {1}\" role=\"img\" "
      "font-family=\"Menlo, Consolas, 'DejaVu Sans Mono', monospace\" font-size=\"12\" fill=\"#000\">\n"
      "<title>{2}</title>\n<rect width=\"{0}\" height=\"{1}\" fill=\"#fff\"/>\n{3}</svg>\n",
      page.width + kGap, page.height + kGap, operations.empty() ? "" : escaped(layout_title(operations.front())),
      page.svg);
}

}  // namespace wavemma
