#include "wavemma/io/text/text_matrix.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <new>
#include <string>

#include "wavemma/io/files/input_file.h"
#include "wavemma/io/text/text_cells.h"
#include "wavemma/isa/formats/number.h"
#include "wavemma/support/error.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

/// Web pages and word processors print their own minus sign and spaces. A no-break space between digits groups them,
/// and stays to be refused.
void replace_typography(std::string& text) {
  constexpr std::string_view kMinus = "\xe2\x88\x92";
  constexpr std::string_view kNoBreakSpace = "\xc2\xa0";
  if (text.find(kMinus) != std::string::npos) text = replace_all(text, kMinus, "-");
  for (auto at = text.find(kNoBreakSpace); at != std::string::npos; at = text.find(kNoBreakSpace, at + 1)) {
    const bool groups = at > 0 && is_digit(text[at - 1]) && is_digit(text[at + 2]);
    if (!groups) text[at] = text[at + 1] = ' ';
  }
}

/// A spreadsheet's `#N/A`, or a column headed `#`, must not take its row with it.
bool starts_comment(std::string_view text, std::size_t at) {
  constexpr auto kCells =
      std::to_array<std::string_view>({"#N/A", "#DIV/0", "#NUM!", "#REF!", "#NAME?", "#NULL!", "#VALUE!", "#,", "#;"});
  if (std::ranges::any_of(kCells, [&](std::string_view cell) { return text.substr(at).starts_with(cell); })) {
    return false;
  }
  return at == 0 || text[at - 1] == '\n' || (text[at] == '#' && trim(text.substr(at - 1, 1)).empty());
}

/// Overwrites comments and Markdown's code fences with spaces, so that line numbers stay.
void blank_comments(std::string& text) {
  for (const std::string_view mark : {"#", "```"}) {
    for (auto at = text.find(mark); at != std::string::npos; at = text.find(mark, at + 1)) {
      if (!starts_comment(text, at)) continue;
      for (; at < text.size() && text[at] != '\n'; ++at) text[at] = ' ';
    }
  }
}

/// How many lists, the row itself included, begin at this row; or end just before it.
std::size_t lists_starting_at(std::span<const Index> shape, Index row) {
  std::size_t count = 1;
  for (; count < shape.size() && row % shape[shape.size() - 1 - count] == 0; ++count) {
    row /= shape[shape.size() - 1 - count];
  }
  return count;
}

}  // namespace

void text_cells::Source::fail(std::string_view place, std::string_view cause) const {
  if (text.find('\n') == std::string_view::npos) throw Error(fmt::format("{}: {}", name, cause));
  const std::string_view before = text.substr(0, place.data() - text.data());
  throw Error(fmt::format("{}, line {}: {}", name, 1 + std::ranges::count(before, '\n'), cause));
}

Tensor parse_text_matrix(std::string_view text, std::string_view source_name, ReadOptions options) try {
  std::string plain = decode_text(std::string(text), source_name);
  replace_typography(plain);
  text_cells::refuse_other_formats({source_name, plain});
  blank_comments(plain);
  const text_cells::Source source{source_name, plain};
  std::optional<text_cells::Cells> cells = cut_nested_list(source);
  if (!cells) cells = cut_table(source, options.hex);
  if (cells->values.empty()) throw Error(fmt::format("{}: there are no numbers in it", source_name));
  if (cells->dtype == nullptr) cells->dtype = options.stated;
  return read_numbers(source, *cells, options);
} catch (const std::bad_alloc&) {
  throw Error(fmt::format("{}: there is not enough memory to read it; npy takes much less", source_name));
}

void write_text_matrix(OutputFile& file, const Tensor& tensor, TextStyle style) {
  check_tensor(tensor, file.name());
  if (tensor.entries() == 0) throw Error(fmt::format("{}: an empty tensor has no text form; use npy", file.name()));
  const bool nested = tensor.shape.size() > 2;
  const std::string separator = nested ? ", " : std::string(1, style.separator);
  const Index cols = tensor.matrix().cols;
  const Index rows = tensor.entries() / cols;
  for (Index row = 0; row < rows; ++row) {
    std::string line;
    if (nested) {
      const std::size_t opened = lists_starting_at(tensor.shape, row);
      line.append(tensor.shape.size() - opened, ' ').append(opened, '[');
    }
    for (Index col = 0; col < cols; ++col) {
      const Code code = tensor.at(row * cols + col);
      const std::string value =
          style.hex || tensor.untyped ? "0x" + to_hex(*tensor.format, code) : to_decimal(*tensor.format, code);
      if (col > 0) line += separator;
      line += value;
      // A first row of 0,1,2 would pass for the column numbers that pandas writes.
      if (!tensor.format->is_integer() && text_cells::is_whole_number(value)) line += ".0";
    }
    if (nested) line.append(lists_starting_at(tensor.shape, row + 1), ']').append(row + 1 < rows ? "," : "");
    file.write(line + '\n');
  }
}

}  // namespace wavemma
