#include "wavemma/isa/assembly/register_range.h"

#include <fmt/core.h>

#include <array>
#include <vector>

#include "wavemma/support/text.h"

namespace wavemma {
namespace {

constexpr std::string_view kLetters = "vas";

/// Up to four digits and no leading zero, so that a hex word such as a0000001 is not a register.
std::optional<int> parse_register_number(std::string_view text) {
  text = trim(text);
  const bool digits = text.find_first_not_of("0123456789") == std::string_view::npos;
  if (!digits || text.empty() || text.size() > 4 || (text.size() > 1 && text.front() == '0')) return std::nullopt;
  return static_cast<int>(*parse_integer(text));
}

std::optional<std::string_view> inside_brackets(std::string_view text) {
  if (!text.starts_with('[') || !text.ends_with(']')) return std::nullopt;
  return text.substr(1, text.size() - 2);
}

std::optional<RegisterRange> parse_run(std::string_view text) {
  if (text.empty() || kLetters.find(text.front()) == std::string_view::npos) return std::nullopt;
  const auto kind = static_cast<RegisterKind>(kLetters.find(text.front()));
  text.remove_prefix(text.starts_with("acc") ? 3 : 1);
  const auto bounds = inside_brackets(text);
  const std::vector<std::string_view> ends = bounds ? split(*bounds, ':') : std::vector{text};
  const auto first = parse_register_number(ends.front());
  const auto last = parse_register_number(ends.back());
  if (ends.size() > 2 || !first || !last || *last < *first) return std::nullopt;
  return RegisterRange{kind, *first, *last - *first + 1};
}

std::optional<RegisterRange> parse_list(std::string_view text) {
  std::optional<RegisterRange> range;
  for (const std::string_view item : split(text, ',')) {
    const auto next = parse_run(trim(item));
    if (!next || (range && (next->kind != range->kind || next->first != range->end()))) return std::nullopt;
    range = range ? RegisterRange{range->kind, range->first, range->count + next->count} : next;
  }
  return range;
}

}  // namespace

std::string_view name_of(RegisterKind kind) {
  constexpr std::array<std::string_view, 3> kNames{"VGPR", "AGPR", "SGPR"};
  return kNames[static_cast<std::size_t>(kind)];
}

std::optional<RegisterRange> parse_register_range(std::string_view text) {
  const std::string lower = to_lower(trim(text));
  const auto list = inside_brackets(lower);
  return list ? parse_list(*list) : parse_run(lower);
}

std::string to_string(const RegisterRange& range) {
  const char letter = kLetters[static_cast<std::size_t>(range.kind)];
  if (range.count == 1) return fmt::format("{}{}", letter, range.first);
  return fmt::format("{}[{}:{}]", letter, range.first, range.end() - 1);
}

}  // namespace wavemma
