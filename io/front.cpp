#include "wavemma/io/front.h"

#include <fmt/core.h>

#include "wavemma/support/text.h"

namespace wavemma {

std::string Front::option(std::string_view keyword, std::string_view value) const {
  const bool is_flag = spelling == Spelling::kFlags;
  std::string name = is_flag ? "--" + replace_all(keyword, "_", "-") : std::string(keyword);
  if (value.empty()) return name;
  return is_flag ? fmt::format("{} {}", name, value) : fmt::format("{}=\"{}\"", name, value);
}

void Front::note(std::string_view text) const {
  if (on_note) on_note(text);
}

void Front::note(const Evidence& evidence) const {
  if (evidence.arithmetic == Grade::kAssumed) {
    note("the arithmetic is assumed: it was not checked against silicon, whose bits may differ");
  }
  for (const std::string& text : evidence.notes) note(text);
}

}  // namespace wavemma
