// Small text helpers for parsers and messages. ASCII only, and independent of the locale.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace wavemma {

[[nodiscard]] constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

[[nodiscard]] std::string to_lower(std::string_view text);
[[nodiscard]] std::string to_upper(std::string_view text);
[[nodiscard]] std::string_view trim(std::string_view text);
[[nodiscard]] std::string replace_all(std::string_view text, std::string_view from, std::string_view to);

/// The pieces between separators, empty ones included.
[[nodiscard]] std::vector<std::string_view> split(std::string_view text, char separator);
/// The runs of characters between white space.
[[nodiscard]] std::vector<std::string_view> split_words(std::string_view text);

/// The noun, with an `s` unless the count is 1.
[[nodiscard]] std::string plural(std::string_view noun, std::int64_t count);
/// `1 register`, `4 registers`.
[[nodiscard]] std::string quantity(std::int64_t count, std::string_view noun);

/// The columns that prose for a terminal fills.
inline constexpr int kTextWidth = 100;

/// The label, then the text in lines of at most `width` columns, the further ones indented as far as the label is long.
/// Every line is ended. A width of 0 sets no limit.
[[nodiscard]] std::string wrap_words(std::string_view label, std::string_view text, int width = kTextWidth);

/// A piece of the input, made safe for a message: cut short, and with all but printable ASCII escaped.
[[nodiscard]] std::string excerpt(std::string_view text, std::size_t longest = 40);

/// Starts with `0x` or `0X`.
[[nodiscard]] bool has_hex_prefix(std::string_view text);
/// The whole text as a decimal or `0x` integer with an optional sign; nothing if it is not one or does not fit.
[[nodiscard]] std::optional<std::int64_t> parse_integer(std::string_view text);
/// The whole text as hex digits, with or without `0x`; nothing if it is not that or does not fit.
[[nodiscard]] std::optional<std::uint64_t> parse_hex(std::string_view text);

/// Up to `count` candidates, the closest to `name` by edit distance first.
[[nodiscard]] std::vector<std::string> nearest_names(std::string_view name, std::span<const std::string> candidates,
                                                     int count = 3);

}  // namespace wavemma
