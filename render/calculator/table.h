// The calculator's tables. Its script draws them with Python's tabulate, whose spacing these follow.
#pragma once

#include <string>
#include <vector>

namespace wavemma::calculator {

enum class TableStyle { kGrid, kCsv, kMarkdown, kAsciiDoc };

struct TableOptions {
  TableStyle style = TableStyle::kGrid;
  bool transpose = false;
};

/// A cell holds any number of entries. The first row and the first column are headings.
using TableCell = std::vector<std::string>;
using Table = std::vector<std::vector<TableCell>>;

[[nodiscard]] std::string table_text(const Table& table, TableOptions options);

}  // namespace wavemma::calculator
