// Finding things in source text and in the tools' messages, without parsing either.
#pragma once

#include <string_view>

namespace wavemma {

[[nodiscard]] inline bool has_text(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

/// What follows the first `start`, up to one of the characters of `ends`. Empty if there is no `start`.
[[nodiscard]] inline std::string_view text_after(std::string_view text, std::string_view start, std::string_view ends) {
  const std::size_t at = text.find(start);
  if (at == std::string_view::npos) return {};
  text.remove_prefix(at + start.size());
  return text.substr(0, text.find_first_of(ends));
}

}  // namespace wavemma
