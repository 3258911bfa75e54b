#include "wavemma/render/layout_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "wavemma/render/layout_table.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

using Row = std::vector<std::string>;

/// Black on the nearest of the terminal's 6 x 6 x 6 colours, whose levels are 0, 95, 135, 175, 215 and 255.
std::string painted(const std::string& text, Colour colour) {
  const auto level = [](int channel) { return channel < 48 ? 0 : std::max((channel - 35) / 40, 1); };
  const int code = 16 + 36 * level(colour.red) + 6 * level(colour.green) + level(colour.blue);
  return fmt::format("\x1b[38;5;16;48;5;{}m{}\x1b[0m", code, text);
}

std::string colour_key(int lanes, int width) {
  std::string key = "Lanes:";
  for (int lane = 0; lane < lanes; lane += 16)
    key += painted(fmt::format(" {}-{} ", lane, lane + 15), lane_colour(lane));
  return key + "\n" + wrap_words("", "The shade alternates with the register.", width);
}

/// Each with the space before it.
std::vector<int> column_widths(const LayoutPicture& picture) {
  std::vector<int> widths(picture.rows.front().size());
  for (const Row& row : picture.rows) {
    for (std::size_t col = 0; col < row.size(); ++col) widths[col] = std::max<int>(widths[col], row[col].size() + 1);
  }
  return widths;
}

/// Cells in a panel: all, or else half of them, a quarter and so on, so that panels end where lane groups do.
int cells_per_panel(const std::vector<int>& widths, int first_cell, int limit) {
  const int margin = std::accumulate(widths.begin(), widths.begin() + first_cell, 0);
  int count = std::ssize(widths) - first_cell;
  const auto all_fit = [&] {
    for (auto first = widths.begin() + first_cell; first != widths.end(); first += count) {
      if (std::accumulate(first, first + count, margin) > limit) return false;
    }
    return true;
  };
  while (limit > 0 && count > 1 && !all_fit()) count /= 2;
  return count;
}

std::string picture_text(const LayoutPicture& picture, const TerminalStyle& style) {
  std::string text;
  for (const std::string& line : picture.caption) text += wrap_words("", line, style.width);
  const std::vector<int> widths = column_widths(picture);
  const int first_cell = picture.margin + 1;
  const int count = cells_per_panel(widths, first_cell, style.width);
  for (int first = first_cell; first < std::ssize(widths); first += count) {
    if (first != first_cell) text += "\n";
    for (std::size_t row = 0; row < picture.rows.size(); ++row) {
      const auto padded = [&](int col) { return fmt::format("{:>{}}", picture.rows[row][col], widths[col]); };
      for (int col = 0; col < first_cell; ++col) text += padded(col);
      for (int col = first; col < first + count; ++col) {
        const auto& cells = picture.cells[row];
        const auto colour = style.colour && !cells.empty() ? cells[col - first_cell].colour : std::nullopt;
        text += colour ? painted(padded(col), *colour) : padded(col);
      }
      text += "\n";
    }
  }
  return text;
}

/// Markdown has one heading row, so further headings and the margin are bold.
std::string picture_markdown(const LayoutPicture& picture) {
  std::vector<Row> rows = picture.rows;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    rows[row].erase(rows[row].begin() + picture.margin);
    const int bold = picture.cells[row].empty() ? std::ssize(rows[row]) : picture.margin;
    for (int col = 0; row > 0 && col < bold; ++col) {
      if (!rows[row][col].empty()) rows[row][col] = "**" + rows[row][col] + "**";
    }
  }
  const std::string caption = fmt::format("{}", fmt::join(picture.caption, " "));
  return replace_all(caption, "*", "\\*") + "\n\n" + markdown_table(rows);
}

/// The pictures, each after an empty line.
std::string pictures_of(const Operation& op, std::span<const Operand> operands, const auto& draw) {
  std::string text;
  LayoutPicture c;
  for (const Operand operand : operands) {
    const LayoutPicture picture = layout_picture(op, operand);
    if (operand == Operand::kC) c = picture;
    text += "\n" + (operand == Operand::kD && picture.rows == c.rows ? "D: as C.\n" : draw(picture));
  }
  return text;
}

}  // namespace

std::string layout_text(const Operation& operation, std::span<const Operand> operands, const TerminalStyle& style) {
  const int prose_width = style.width > 0 ? std::min(style.width, kTextWidth) : kTextWidth;
  return wrap_words("", layout_title(operation), style.width) +
         wrap_words("Layout: ", layout_evidence(operation), prose_width) +
         (style.colour ? colour_key(operation.instruction->wave, style.width) : "") +
         pictures_of(operation, operands, [&](const LayoutPicture& picture) { return picture_text(picture, style); });
}

std::string layout_markdown(const Operation& operation, std::span<const Operand> operands) {
  return fmt::format("### `{}`\n\nLayout: {}\n{}", layout_title(operation), layout_evidence(operation),
                     pictures_of(operation, operands, picture_markdown));
}

std::string markdown_table(std::span<const std::vector<std::string>> rows) {
  std::string text;
  for (const Row& row : rows) {
    for (const std::string& cell : row) text += "| " + replace_all(replace_all(cell, "\\", "\\\\"), "|", "\\|") + " ";
    text += "|\n";
    if (&row == &rows.front()) text += fmt::format("{}|\n", fmt::join(Row(row.size(), "| --: "), ""));
  }
  return text;
}

}  // namespace wavemma
