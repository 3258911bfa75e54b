#include "wavemma/support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <limits>
#include <numeric>
#include <set>
#include <utility>

namespace wavemma {
namespace {

constexpr std::string_view kWhiteSpace = " \t\r\n\f\v";

std::string shift_letters(std::string_view text, char from_a, char to_a) {
  std::string result(text);
  for (char& c : result) {
    if (c >= from_a && c < from_a + 26) c = static_cast<char>(c - from_a + to_a);
  }
  return result;
}

std::optional<std::uint64_t> parse_digits(std::string_view text, int base) {
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

int edit_distance(std::string_view a, std::string_view b) {
  std::vector<int> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : a) {
    int diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const int replaced = diagonal + (c == b[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replaced, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string to_lower(std::string_view text) { return shift_letters(text, 'A', 'a'); }
std::string to_upper(std::string_view text) { return shift_letters(text, 'a', 'A'); }

std::string_view trim(std::string_view text) {
  const std::size_t first = text.find_first_not_of(kWhiteSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kWhiteSpace) + 1 - first);
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (std::size_t at = text.find(from); !from.empty() && at != std::string_view::npos; at = text.find(from)) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return result.append(text);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (std::size_t at = text.find(separator); at != std::string_view::npos; at = text.find(separator)) {
    pieces.push_back(text.substr(0, at));
    text.remove_prefix(at + 1);
  }
  pieces.push_back(text);
  return pieces;
}

std::vector<std::string_view> split_words(std::string_view text) {
  std::vector<std::string_view> words;
  for (text = trim(text); !text.empty(); text = trim(text.substr(words.back().size()))) {
    words.push_back(text.substr(0, text.find_first_of(kWhiteSpace)));
  }
  return words;
}

std::string plural(std::string_view noun, std::int64_t count) { return std::string(noun) + (count == 1 ? "" : "s"); }

std::string quantity(std::int64_t count, std::string_view noun) {
  return std::to_string(count) + ' ' + plural(noun, count);
}

std::string wrap_words(std::string_view label, std::string_view text, int width) {
  std::string lines;
  std::string line(label);
  const auto end_line = [&] {
    lines.append(line, 0, line.find_last_not_of(' ') + 1).push_back('\n');
    line.assign(label.size(), ' ');
  };
  for (const std::string_view paragraph : split(text, '\n')) {
    for (const std::string_view word : split_words(paragraph)) {
      if (width > 0 && line.size() > label.size() && std::ssize(line) + std::ssize(word) > width) end_line();
      line.append(word).push_back(' ');
    }
    end_line();
  }
  return lines;
}

bool has_hex_prefix(std::string_view text) { return text.starts_with("0x") || text.starts_with("0X"); }

std::optional<std::int64_t> parse_integer(std::string_view text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  const auto magnitude = has_hex_prefix(text) ? parse_hex(text) : parse_digits(text, 10);
  const std::uint64_t limit = std::uint64_t{std::numeric_limits<std::int64_t>::max()} + (negative ? 1 : 0);
  if (!magnitude || *magnitude > limit) return std::nullopt;
  return static_cast<std::int64_t>(negative ? 0 - *magnitude : *magnitude);
}

std::optional<std::uint64_t> parse_hex(std::string_view text) {
  return parse_digits(text.substr(has_hex_prefix(text) ? 2 : 0), 16);
}

std::vector<std::string> nearest_names(std::string_view name, std::span<const std::string> candidates, int count) {
  constexpr std::size_t kLongestUsefulName = 200;
  const std::string wanted = to_lower(name.substr(0, kLongestUsefulName));
  std::set<std::pair<int, std::string>> ranked;
  for (const std::string& candidate : candidates) ranked.emplace(edit_distance(wanted, to_lower(candidate)), candidate);
  std::vector<std::string> nearest;
  for (const auto& [distance, candidate] : ranked) {
    if (std::cmp_less(nearest.size(), count)) nearest.push_back(candidate);
  }
  return nearest;
}

std::string excerpt(std::string_view text, std::size_t longest) {
  std::string shown;
  for (const char c : text.substr(0, longest)) {
    const auto byte = static_cast<std::uint8_t>(c);
    shown += byte < 0x20 || byte >= 0x7f ? fmt::format("\\x{:02x}", byte) : std::string(1, c);
  }
  return text.size() > longest ? shown + "..." : shown;
}

}  // namespace wavemma
