// Inside the text reader: a table or a nested list is first cut into cells, and then the cells become numbers.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "wavemma/io/text/text_matrix.h"

namespace wavemma::text_cells {

/// Text, and what to call it in messages.
struct Source {
  std::string_view name;
  std::string_view text;

  /// Throws Error("NAME, line N: cause"). `place` is a piece of `text`.
  [[noreturn]] void fail(std::string_view place, std::string_view cause) const;
};

struct Cells {
  std::vector<std::string_view> values;  ///< Row-major pieces of the source's text.
  std::vector<Index> shape;
  const Format* dtype = nullptr;  ///< If the text states one.
  char separator = ' ';
};

/// Throws Error for MatrixMarket, and for Octave's files unless they hold one full matrix. It needs the comments,
/// which the other functions must not see.
void refuse_other_formats(const Source& source);
/// Nothing if the text is not a nested list.
[[nodiscard]] std::optional<Cells> cut_nested_list(const Source& source);
/// Checks what stands before and after a list, and gives the type that it states, if any.
[[nodiscard]] const Format* read_code_around(const Source& source, std::string_view before, std::string_view after);
[[nodiscard]] Cells cut_table(const Source& source, bool hex);
[[nodiscard]] Tensor read_numbers(const Source& source, const Cells& cells, ReadOptions options);

/// Throws the Error that says why this cell is not a number.
[[noreturn]] void reject_cell(const Source& source, std::string_view cell);

/// Whether a word stands for a value, even a mistyped or missing one, and so cannot be part of a heading.
[[nodiscard]] bool resembles_value(std::string_view word);
[[nodiscard]] bool is_whole_number(std::string_view word);
[[nodiscard]] bool is_hex_digits(std::string_view word);
/// Whether it has the form `-12,5` or `1,5e-3`.
[[nodiscard]] bool has_decimal_comma(std::string_view word);

}  // namespace wavemma::text_cells
