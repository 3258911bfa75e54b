// Tables: finds the separator, and sets titles, a header and an index column aside. What could be data never is.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <span>
#include <string>
#include <utility>

#include "wavemma/io/text/text_cells.h"
#include "wavemma/support/text.h"

namespace wavemma::text_cells {
namespace {

using Pieces = std::span<const std::string_view>;

constexpr std::string_view kPadding = " \t\f\v,;\"";

bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

bool has_no_values(std::string_view line) { return line.find_first_not_of(kPadding) == std::string_view::npos; }

/// Like trim, but an empty result keeps its place in the text.
std::string_view trim_in_place(std::string_view text) { return trim(text).empty() ? text.substr(0, 0) : trim(text); }

std::string_view unquote(std::string_view cell) {
  cell = trim_in_place(cell);
  const bool quoted = cell.size() >= 2 && (cell.front() == '"' || cell.front() == '\'') && cell.back() == cell.front();
  return quoted ? trim_in_place(cell.substr(1, cell.size() - 2)) : cell;
}

std::size_t find_unquoted(std::string_view line, char wanted) {
  bool quoted = false;
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (line[at] == '"') quoted = !quoted;
    if (line[at] == wanted && !quoted) return at;
  }
  return std::string_view::npos;
}

/// A line's cells. Empty ones at its end are left out; a space stands for any run of white space.
std::vector<std::string_view> cut_row(std::string_view line, char separator) {
  std::vector<std::string_view> cells;
  if (separator == ' ') {
    cells = split_words(line);
  } else {
    for (auto at = find_unquoted(line, separator); at != std::string_view::npos; at = find_unquoted(line, separator)) {
      cells.push_back(line.substr(0, at));
      line.remove_prefix(at + 1);
    }
    cells.push_back(line);
  }
  std::ranges::transform(cells, cells.begin(), unquote);
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

/// From the first to the last line with something in it, blank lines left out.
std::vector<std::string_view> filled_lines(std::string_view text) {
  std::vector<std::string_view> lines = split(text, '\n');
  std::erase_if(lines, [](std::string_view line) { return trim(line).empty(); });
  while (!lines.empty() && has_no_values(lines.back())) lines.pop_back();
  lines.erase(lines.begin(), std::ranges::find_if_not(lines, has_no_values));
  return lines;
}

/// Whether `;` ends rows, as in `1 2; 3 4`, or separates cells, as in `1,5;2`.
bool semicolons_end_rows(const Source& source, Pieces lines) {
  if (find_unquoted(lines.back(), ';') == std::string_view::npos) return false;
  if (!contains(source.text, "\n")) return true;
  const std::vector<std::string_view> pieces = cut_row(lines.back(), ';');
  if (lines.size() > 1 && pieces.size() > 1) return false;
  if (std::ranges::all_of(pieces, has_decimal_comma)) {
    source.fail(lines.back(), fmt::format("'{}' may be pairs of numbers or have decimal commas; write decimal points, "
                                          "or put each row on a line without ';'",
                                          excerpt(trim(lines.back()))));
  }
  return std::ranges::all_of(pieces, [](std::string_view piece) { return piece.find_first_of(" \t,") < piece.size(); });
}

char find_separator(std::string_view line) {
  const auto has = [&](char c) { return find_unquoted(line, c) != std::string_view::npos; };
  if (has(';')) return ';';
  if (contains(trim(line), "\t") && !contains(line, ",\t") && !contains(line, "\t,")) return '\t';
  return has(',') ? ',' : ' ';
}

/// The last line's. If a CSV file is cut off before that line's first comma, its other rows must not pass for one
/// column with decimal commas.
char table_separator(Pieces lines) {
  const auto is_csv_row = [](std::string_view line) {
    return find_separator(line) == ',' && std::ranges::all_of(cut_row(line, ','), resembles_value);
  };
  const char last = find_separator(lines.back());
  return last == ' ' && split_words(lines.back()).size() == 1 && std::ranges::any_of(lines, is_csv_row) ? ',' : last;
}

/// Whether the cells are 0, 1, 2... or 1, 2, 3...
bool counts_from(Pieces cells, Index first) {
  return std::ranges::all_of(cells, [&](std::string_view cell) { return cell == std::to_string(first++); });
}

bool counts(Pieces cells) { return !cells.empty() && (counts_from(cells, 0) || counts_from(cells, 1)); }

bool has_letters(std::string_view word, int count) {
  const std::string lower = to_lower(word);
  return std::ranges::count_if(lower, [](char c) { return (c >= 'a' && c <= 'z') || (c & 0x80) != 0; }) >= count;
}

class TableReader {
 public:
  TableReader(const Source& source, Pieces lines, bool hex)
      : source_(source), lines_(lines), hex_(hex), separator_(table_separator(lines)) {
    // Columns that are empty at the left of every line are a margin.
    margin_ = lines.back().size();
    for (const std::string_view line : lines) {
      const std::vector<std::string_view> cells = cut_row(line, separator_);
      const auto filled = std::ranges::find_if_not(cells, &std::string_view::empty);
      if (filled != cells.end()) margin_ = std::min<std::size_t>(margin_, filled - cells.begin());
      if (margin_ == 0) break;
    }
    last_row_ = row(lines.back());
  }

  Cells read() {
    std::string_view header;
    for (; lines_.size() > 1 && is_heading(lines_.front()); lines_ = lines_.subspan(1)) {
      if (!has_no_values(lines_.front())) header = lines_.front();
    }
    if (lines_.size() > 1 && numbers_the_columns(lines_.front())) {
      header = lines_.front();
      for (lines_ = lines_.subspan(1); has_no_values(lines_.front());) lines_ = lines_.subspan(1);
    }
    const std::vector<std::string_view> names = row(header);
    const std::size_t index_columns = has_index_column(names) ? 1 : 0;
    const std::size_t width = row(lines_.front()).size();
    if (names.size() > width && separator_ != ' ' && std::cmp_greater_equal(separators_in(lines_.front()), width)) {
      source_.fail(lines_.front(),
                   fmt::format("column '{}' has no value; write nan for one that is missing", excerpt(names[width])));
    }

    Cells cells{.shape = {std::ssize(lines_), static_cast<Index>(width - index_columns)}, .separator = separator_};
    for (const std::string_view line : lines_) {
      const std::vector<std::string_view> values = row(line);
      check_row(line, values, width);
      cells.values.insert(cells.values.end(), values.begin() + static_cast<Index>(index_columns), values.end());
    }
    // What is typed on one line has neither header nor index.
    if (lines_.size() < 2 || !contains(source_.text, "\n")) return cells;
    if (header.empty()) check_first_row_is_data(cells);
    if (index_columns == 0 && names.size() != width) {
      check_first_column_is_data(cells);
      check_commas_separate(cells);
    }
    return cells;
  }

 private:
  [[nodiscard]] std::vector<std::string_view> row(std::string_view line) const {
    std::vector<std::string_view> cells = cut_row(line, separator_);
    cells.erase(cells.begin(), cells.begin() + static_cast<Index>(std::min(margin_, cells.size())));
    return cells;
  }

  [[nodiscard]] Index separators_in(std::string_view line) const {
    return std::ranges::count(line, separator_) - static_cast<Index>(margin_);
  }

  /// `c0 bc` could be names, but not above codes of the same length.
  [[nodiscard]] bool is_value(std::string_view word) const {
    const auto is_like = [&](std::string_view cell) { return cell.size() == word.size() && is_hex_digits(cell); };
    if (is_hex_digits(word) && (hex_ || (word.size() % 2 == 0 && std::ranges::all_of(last_row_, is_like)))) return true;
    return resembles_value(word);
  }

  /// Words only, or a title such as "Layer 3 weights" that is too short of numbers to be a mistyped row.
  [[nodiscard]] bool is_heading(std::string_view line) const {
    std::vector<std::string_view> cells = row(line);
    std::erase(cells, std::string_view());
    if (cells.empty()) return true;
    const Index values = std::ranges::count_if(cells, [&](std::string_view cell) { return is_value(cell); });
    if (last_row_.size() == 1 && cells.size() == 1 && !has_letters(cells[0], 2)) {
      return values == 0 && std::ranges::none_of(cells[0], is_digit);  // Not l.5 for 1.5.
    }
    if (values == 0) return true;
    const bool starts_with_word = !is_value(cells[0]) && has_letters(cells[0], 2);
    const bool ends_in_a_row = values >= std::ssize(last_row_) && is_value(cells.back());
    return starts_with_word && !ends_in_a_row && cells.size() != last_row_.size() && 2 * values <= std::ssize(cells);
  }

  /// pandas' default header, with a gap above the index.
  [[nodiscard]] bool numbers_the_columns(std::string_view line) const {
    const std::vector<std::string_view> cells = row(line);
    if (cells.size() + 1 == last_row_.size()) return counts_from(cells, 0) && first_column_counts(lines_.subspan(1));
    return cells.size() == last_row_.size() && (cells[0].empty() || cells[0] == "Unnamed: 0") &&
           counts_from(Pieces(cells).subspan(1), 0) &&
           (first_column_counts(lines_.subspan(1)) || !is_value(last_row_[0]));
  }

  [[nodiscard]] bool first_column_counts(Pieces lines) const {
    std::vector<std::string_view> column;
    for (const std::string_view line : lines) {
      if (const std::vector<std::string_view> cells = row(line); !cells.empty()) column.push_back(cells[0]);
    }
    return counts(column);
  }

  /// The header must show it: by a gap or a usual name above it. A column that merely counts may well be data.
  [[nodiscard]] bool has_index_column(Pieces names) const {
    constexpr auto kIndexNames = std::to_array<std::string_view>({"unnamed: 0", "index", "idx", "id", "row", "#"});
    if (names.empty() || last_row_.size() < 2) return false;
    if (names.size() + 1 == last_row_.size()) return is_printed_frame(names);
    if (names.size() != last_row_.size()) return false;
    if (!names[0].empty() && std::ranges::count(kIndexNames, to_lower(names[0])) == 0) return false;
    if (first_column_counts(lines_) || !is_value(last_row_[0])) return true;
    fail_on_first_column(names[0]);
  }

  /// A printed table has no name above its index. But a title, too, can be a word shorter than the rows.
  [[nodiscard]] bool is_printed_frame(Pieces names) const {
    if (counts(names)) return true;
    if (names.size() < 2 || !first_column_counts(lines_)) return false;
    const std::string_view before = source_.text.substr(0, names[0].data() - source_.text.data());
    if (before.ends_with(' ') || before.ends_with('"')) return true;
    if (std::ranges::none_of(Pieces(last_row_).subspan(1), is_whole_number)) fail_on_first_column(names[0]);
    return false;
  }

  [[noreturn]] void fail_on_first_column(std::string_view header) const {
    source_.fail(header,
                 "under this header, the first column may be an index or data; delete the column if it is an index, or "
                 "this line if not");
  }

  void check_row(std::string_view line, Pieces values, std::size_t width) const {
    if (values.empty())
      source_.fail(line, "this row has no values; delete it, or write nan for those that are missing");
    if (values.size() == width) return;
    for (const std::string_view first : {row(lines_.front())[0], values[0]}) {
      if (!first.empty() && !is_value(first)) reject_cell(source_, first);
    }
    source_.fail(line, fmt::format("this row has {} values, but the first row ('{}') has {}", values.size(),
                                   excerpt(trim(lines_.front())), width));
  }

  /// Without its index, pandas heads the columns 0,1,2. That shows only if no other row has whole numbers.
  void check_first_row_is_data(const Cells& cells) const {
    const auto cols = static_cast<std::size_t>(cells.shape[1]);
    if (separator_ == ' ' && cols > 1) return;
    const Pieces values(cells.values);
    if (counts_from(values.first(cols), 0) && std::ranges::none_of(values.subspan(cols), is_whole_number)) {
      source_.fail(
          lines_.front(),
          fmt::format("'{}' may be data or the column numbers of pandas; write 0.0 for data, or delete the line",
                      excerpt(trim(lines_.front()))));
    }
  }

  /// Without its header, an index shows only by counting in whole numbers beside values that have a decimal point. Two
  /// rows count by chance too often, unless they start at 0 and there is no other whole number.
  void check_first_column_is_data(const Cells& cells) const {
    const auto rows = std::ssize(lines_);
    if (cells.shape[1] < 2 || !first_column_counts(lines_)) return;
    const Index whole = std::ranges::count_if(cells.values, is_whole_number);
    if (rows > 2 ? whole == std::ssize(cells.values) : whole > rows || cells.values[0] != "0") return;
    source_.fail(lines_.front(),
                 fmt::format("the first column counts the rows, so it may be an index or data; delete it, "
                             "or write {}.0 for data",
                             cells.values[0]));
  }

  /// One column with decimal commas looks like two of integers, but no integer is written `-0` or `05`.
  void check_commas_separate(const Cells& cells) const {
    if (separator_ != ',' || cells.shape[1] != 2 || hex_ ||
        !std::ranges::all_of(lines_, [](std::string_view line) { return has_decimal_comma(trim(line)); })) {
      return;
    }
    for (std::size_t at = 0; at < cells.values.size(); at += 2) {
      const std::string_view fraction = cells.values[at + 1];
      if (cells.values[at] != "-0" && (fraction.size() < 2 || !fraction.starts_with('0'))) continue;
      source_.fail(fraction, fmt::format("'{},{}' may be two numbers or have a decimal comma; write decimal points",
                                         excerpt(cells.values[at]), excerpt(fraction)));
    }
  }

  const Source& source_;
  Pieces lines_;
  bool hex_;
  char separator_;
  std::size_t margin_ = 0;
  std::vector<std::string_view> last_row_;  ///< The surest sample of the data.
};

}  // namespace

Cells cut_table(const Source& source, bool hex) {
  std::vector<std::string_view> lines = filled_lines(source.text);
  if (!lines.empty() && semicolons_end_rows(source, lines)) {
    std::vector<std::string_view> rows;
    for (const std::string_view line : lines) {
      for (const std::string_view row : split(line, ';')) {
        if (!has_no_values(row)) rows.push_back(row);
      }
    }
    lines = std::move(rows);
  }
  if (lines.empty()) return {};
  if (cut_row(lines.back(), find_separator(lines.back())).empty()) reject_cell(source, lines.back());
  // What is typed on one line has no title, so a word there is a mistake.
  if (!contains(source.text, "\n")) {
    for (const std::string_view word : cut_row(lines.front(), find_separator(lines.front()))) {
      if (!resembles_value(word) && !is_hex_digits(word)) reject_cell(source, word);
    }
  }
  return TableReader(source, lines, hex).read();
}

}  // namespace wavemma::text_cells
