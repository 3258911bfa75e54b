// Nested lists: what NumPy and PyTorch print, JSON, C initialisers and MATLAB's [1 2; 3 4].
#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <utility>

#include "wavemma/io/text/text_cells.h"
#include "wavemma/support/text.h"

namespace wavemma::text_cells {
namespace {

constexpr std::string_view kSpace = " \t\n\f\v";
constexpr std::string_view kValueEnds = " \t\n\f\v,;[]{}";

class ListReader {
 public:
  ListReader(const Source& source, std::string_view text) : source_(source), rest_(text) {}

  /// Lists that follow one another with no list around them are stacked.
  Cells read() {
    Items lists;
    do {
      const std::string_view place = rest_;
      add(lists, read_list(1), place);
    } while (at_further_list());
    cells_.shape = lists.count == 1 ? lists.each : lists.shape();
    return std::move(cells_);
  }

  [[nodiscard]] std::string_view rest() const { return rest_; }

 private:
  using Shape = std::vector<Index>;

  struct Items {
    Index count = 0;
    Shape each;

    [[nodiscard]] Shape shape() const {
      Shape whole{count};
      for (const Index size : each) whole.push_back(size);
      return whole;
    }
  };

  void add(Items& items, Shape shape, std::string_view place) const {
    if (items.count++ > 0 && shape != items.each) {
      source_.fail(place, fmt::format("the lists are ragged: the size of this item is {}, but of the one before it {}",
                                      shape_text(shape), shape_text(items.each)));
    }
    items.each = std::move(shape);
  }

  void skip_space() { rest_.remove_prefix(std::min(rest_.find_first_not_of(kSpace), rest_.size())); }

  bool take(char c) {
    skip_space();
    if (!rest_.starts_with(c)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  bool at_list() {
    skip_space();
    return rest_.starts_with('[') || rest_.starts_with('{');
  }

  /// Takes a comma only if a list follows it.
  bool at_further_list() {
    skip_space();
    const std::string_view before_comma = rest_;
    take(',');
    if (at_list()) return true;
    rest_ = before_comma;
    return false;
  }

  Shape read_value() {
    std::string_view value = rest_.substr(0, rest_.find_first_of(kValueEnds));
    if (value.empty()) source_.fail(rest_, fmt::format("a number is missing before '{}'", rest_.front()));
    rest_.remove_prefix(value.size());
    if (value.size() > 2 && (value.front() == '"' || value.front() == '\'') && value.back() == value.front()) {
      value = value.substr(1, value.size() - 2);
    }
    if (value == "...") reject_cell(source_, value);
    cells_.values.push_back(value);
    return {};
  }

  Shape read_list(int depth) {
    const std::string_view opening = rest_;
    if (depth >= kMaxDimensions) source_.fail(opening, "the lists nest too deeply");
    const char closer = opening.front() == '[' ? ']' : '}';
    rest_.remove_prefix(1);
    Items rows;
    Items row;
    for (; !take(closer); take(',')) {
      const std::string_view place = rest_;
      if (place.empty()) source_.fail(opening, fmt::format("this '{}' is never closed", opening.front()));
      if (take(';')) {
        add(rows, std::exchange(row, {}).shape(), place);
      } else {
        add(row, at_list() ? read_list(depth + 1) : read_value(), place);
      }
    }
    if (rows.count == 0) return row.shape();
    if (row.count > 0) add(rows, row.shape(), rest_);
    return rows.shape();
  }

  const Source& source_;
  std::string_view rest_;
  Cells cells_;
};

/// A list may follow a caption such as `A = np.array(` or `Layer 3 weights:`, but no line that is mostly values.
bool is_caption(std::string_view text) {
  return std::ranges::all_of(split(text, '\n'), [](std::string_view line) {
    const std::string spaced = replace_all(replace_all(line, ",", " "), ";", " ");
    const std::vector<std::string_view> words = split_words(spaced);
    return words.empty() ||
           (!resembles_value(words.front()) && 2 * std::ranges::count_if(words, resembles_value) <= std::ssize(words));
  });
}

}  // namespace

std::optional<Cells> cut_nested_list(const Source& source) {
  const std::string_view text = trim(source.text);
  const std::size_t start = std::min(text.find('['), text.find('{'));
  if (start == std::string_view::npos || !is_caption(text.substr(0, start))) return std::nullopt;
  // A table may have brackets in its heading. A list ends with one, unless it was cut off.
  const std::size_t last = text.find_last_not_of(",; ");
  const bool closed = std::string_view("]})").find(text[last]) != std::string_view::npos;
  if (!closed && !text.substr(start).starts_with("[[") && text.find_first_of("]}") != std::string_view::npos) {
    return std::nullopt;
  }

  ListReader reader(source, text.substr(start));
  Cells cells = reader.read();
  cells.dtype = read_code_around(source, text.substr(0, start), reader.rest());
  return cells;
}

}  // namespace wavemma::text_cells
