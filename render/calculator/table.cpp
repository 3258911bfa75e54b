#include "wavemma/render/calculator/table.h"

#include <fmt/format.h>

#include <algorithm>

#include "wavemma/support/text.h"

namespace wavemma::calculator {
namespace {

using Row = Table::value_type;

struct Column {
  std::size_t width = 0;
  bool numeric = true;
};

Table transposed(const Table& table) {
  Table result(table.front().size());
  for (const Row& row : table) {
    for (std::size_t col = 0; col < row.size(); ++col) result[col].push_back(row[col]);
  }
  return result;
}

/// Puts each cell's entries on one line. `bar` is how the style writes the bar of an absolute value.
Table flattened(Table table, std::string_view separator, std::string_view bar) {
  for (Row& row : table) {
    for (TableCell& cell : row) cell = {replace_all(fmt::to_string(fmt::join(cell, separator)), "|", bar)};
  }
  return table;
}

std::vector<Column> columns_of(const Table& table) {
  std::vector<Column> columns;
  for (const TableCell& heading : table.front()) columns.push_back({.width = heading.front().size() + 2});
  for (std::size_t row = 1; row < table.size(); ++row) {
    for (std::size_t col = 0; col < columns.size(); ++col) {
      for (const std::string& entry : table[row][col]) {
        columns[col].width = std::max(columns[col].width, entry.size());
        columns[col].numeric &= parse_integer(entry).has_value();
      }
      columns[col].numeric &= !table[row][col].empty();
    }
  }
  return columns;
}

/// A line for each entry of the row's fullest cell.
std::string row_text(const Row& row, const std::vector<Column>& columns, std::string_view end) {
  std::string text;
  const std::size_t lines = std::ranges::max(row, {}, &TableCell::size).size();
  for (std::size_t line = 0; line < lines; ++line) {
    for (std::size_t col = 0; col < row.size(); ++col) {
      const std::string entry = line < row[col].size() ? row[col][line] : "";
      const std::string padding(columns[col].width - entry.size(), ' ');
      text += fmt::format("| {} ", columns[col].numeric ? padding + entry : entry + padding);
    }
    text += end;
  }
  return text;
}

std::string rule(const std::vector<Column>& columns, char joint, char line) {
  std::string text;
  for (const Column& column : columns) text += joint + std::string(column.width + 2, line);
  return text + joint + '\n';
}

std::string grid_text(const Table& table) {
  const std::vector<Column> columns = columns_of(table);
  std::string text = rule(columns, '+', '-');
  for (const Row& row : table)
    text += row_text(row, columns, "|\n") + rule(columns, '+', &row == &table.front() ? '=' : '-');
  return text;
}

std::string csv_text(const Table& table) {
  std::string text;
  for (const Row& row : table) {
    for (const TableCell& cell : row) text += cell.front() + (&cell == &row.back() ? '\n' : ',');
  }
  return text;
}

std::string markdown_text(const Table& table) {
  const std::vector<Column> columns = columns_of(table);
  std::string text;
  for (const Row& row : table)
    text += row_text(row, columns, "|\n") + (&row == &table.front() ? rule(columns, '|', '-') : "");
  return text;
}

std::string asciidoc_text(const Table& table) {
  const std::vector<Column> columns = columns_of(table);
  std::vector<std::string> specifiers(columns.size());
  std::ranges::transform(columns, specifiers.begin(), [](Column column) {
    return fmt::format("{}{}", column.numeric ? '>' : '<', column.width + 2);
  });
  std::string text = fmt::format("[cols=\"{}\",options=\"header\"]\n|====\n", fmt::join(specifiers, ","));
  for (const Row& row : table) text += row_text(row, columns, "\n");
  return text + "|====\n";
}

}  // namespace

std::string table_text(const Table& table, TableOptions options) {
  const Table shown = options.transpose ? transposed(table) : table;
  switch (options.style) {
    case TableStyle::kCsv:
      return csv_text(flattened(shown, " ", "|"));
    case TableStyle::kMarkdown:
      return markdown_text(flattened(shown, "<br />", "\\|"));
    case TableStyle::kAsciiDoc:
      return asciidoc_text(flattened(shown, " ", "\\|"));
    default:
      return grid_text(shown);
  }
}

}  // namespace wavemma::calculator
