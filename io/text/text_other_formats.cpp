// Text formats that would pass for a table under a heading, though their rows are not the matrix's.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string>

#include "wavemma/io/text/text_cells.h"
#include "wavemma/support/text.h"

namespace wavemma::text_cells {
namespace {

/// The rest of each line that starts with `key`.
std::vector<std::string_view> header_fields(std::string_view text, std::string_view key) {
  std::vector<std::string_view> values;
  for (auto at = text.find(key); at != std::string_view::npos; at = text.find(key, at + 1)) {
    const std::string_view rest = text.substr(at + key.size());
    if (at == 0 || text[at - 1] == '\n') values.push_back(rest.substr(0, rest.find('\n')));
  }
  return values;
}

void refuse_matrix_market(const Source& source) {
  constexpr std::string_view kBanner = "matrixmarket";
  for (const std::string_view comment : header_fields(source.text, "%")) {
    const std::string_view words = comment.substr(comment.starts_with('%') ? 1 : 0);
    if (!to_lower(trim(words)).starts_with(kBanner)) continue;
    source.fail(comment,
                "this is a MatrixMarket file, whose lines are entries and not rows; read it with scipy.io.mmread, "
                "and save the dense array as npy");
  }
}

/// Octave's `save` puts comments above each variable. Only a full matrix of two dimensions is written row by row.
void refuse_octave_variables(const Source& source) {
  constexpr auto kPlainTypes = std::to_array<std::string_view>({"matrix", "scalar", "bool"});
  const std::vector<std::string_view> names = header_fields(source.text, "# name:");
  const std::vector<std::string_view> types = header_fields(source.text, "# type:");
  if (names.empty() || types.empty()) return;
  if (names.size() > 1) {
    source.fail(names[1],
                fmt::format("this Octave file holds several variables ('{}', '{}'{}); save each to its own",
                            excerpt(trim(names[0])), excerpt(trim(names[1])), names.size() > 2 ? ", ..." : ""));
  }
  const std::string type = replace_all(replace_all(trim(types[0]), "global ", ""), "float ", "");
  const bool is_plain = std::ranges::count(kPlainTypes, type) > 0 || type.ends_with(" scalar");
  if (is_plain && header_fields(source.text, "# ndims:").empty()) return;
  source.fail(types[0], fmt::format("Octave does not save '{0}' ({1}) row by row; write it with "
                                    "dlmwrite(FILE, full({0}), 'precision', 17)",
                                    excerpt(trim(names[0])), excerpt(trim(types[0]))));
}

}  // namespace

void refuse_other_formats(const Source& source) {
  refuse_matrix_market(source);
  refuse_octave_variables(source);
}

}  // namespace wavemma::text_cells
