#include "wavemma/validation/explain/bit_picture.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <functional>
#include <ranges>
#include <set>
#include <vector>

#include "wavemma/support/text.h"
#include "wavemma/validation/explain/wording.h"

namespace wavemma {
namespace {

/// One character of each row.
struct Column {
  enum class Kind { kBit, kBar, kGap };
  Kind kind;
  int exponent;  ///< A bar's grid; the highest exponent of a gap.
};

using Exponents = std::set<int, std::greater<>>;

/// The exponents of a row's first and last digit. It must have bits.
std::pair<int, int> extent_of(const BitRow& row) {
  const int lowest = row.value.lowest_exponent();
  return {row.value.leading_exponent(), std::min(lowest, row.lowest.value_or(lowest))};
}

std::vector<Column> columns_for(const Exponents& shown, const Exponents& grids, int lowest) {
  std::vector<Column> columns;
  for (auto at = shown.begin(); at != shown.end(); ++at) {
    columns.push_back({Column::Kind::kBit, *at});
    if (grids.contains(*at)) columns.push_back({Column::Kind::kBar, *at});
    const int next = std::next(at) == shown.end() ? lowest - 1 : *std::next(at);
    if (next != *at - 1) columns.push_back({Column::Kind::kGap, *at - 1});
  }
  return columns;
}

/// Every power of two if they fit; otherwise those that say most.
std::vector<Column> choose_columns(std::span<const BitRow> rows, int width) {
  Exponents grids;
  Exponents leading;
  Exponents digits;
  for (const BitRow& row : rows) {
    if (row.grid) grids.insert(*row.grid);
    if (!row.value.has_bits()) continue;
    const auto [first, last] = extent_of(row);
    leading.insert(first);
    for (int exponent = first; exponent >= last; --exponent) digits.insert(exponent);
  }
  if (digits.empty()) return {};
  const int highest = std::max(*digits.begin(), grids.empty() ? *digits.begin() : *grids.begin());
  const int lowest = std::min(*digits.rbegin(), grids.empty() ? *digits.rbegin() : *grids.rbegin());

  std::vector<int> wanted{highest};
  const auto want_below = [&](int first, int count) {
    for (int exponent = first; exponent > first - count; --exponent) wanted.push_back(exponent);
  };
  // The last rows lead to the result: first what decides its rounding.
  for (const BitRow& row : std::views::reverse(rows)) {
    if (row.grid) want_below(*row.grid + 1, 6);
  }
  for (const int exponent : leading) want_below(exponent, 1);
  if (rows.back().value.has_bits()) want_below(rows.back().value.leading_exponent(), 24);
  for (const int exponent : leading) want_below(exponent, 4);
  wanted.insert(wanted.end(), digits.begin(), digits.end());
  want_below(highest, std::min(highest - lowest + 1, 4 * width));

  Exponents shown;
  if (highest - lowest + 1 + std::ssize(grids) <= width) {
    for (int exponent = highest; exponent >= lowest; --exponent) shown.insert(exponent);
  }
  for (const int exponent : wanted) {
    if (exponent > highest || exponent < lowest || !shown.insert(exponent).second) continue;
    if (std::ssize(columns_for(shown, grids, lowest)) > width) shown.erase(exponent);
  }
  return columns_for(shown, grids, lowest);
}

/// Two lines: powers of two, and under each a mark on its column. They are the last before each bar, the first of all,
/// the first after each gap, and 2^0, as far as there is room.
std::array<std::string, 2> ruler(std::span<const Column> columns) {
  std::string powers(columns.size() + 8, ' ');
  std::string marks(columns.size(), ' ');
  const auto label_where = [&](const auto& wanted) {
    for (std::size_t at = 0; at < columns.size(); ++at) {
      if (columns[at].kind != Column::Kind::kBit || !wanted(at)) continue;
      const std::string power = fmt::format("2^{}", columns[at].exponent);
      const std::size_t start = at < power.size() ? at : at + 1 - power.size();
      if (powers.find_first_not_of(' ', start == 0 ? 0 : start - 1) <= start + power.size()) continue;
      powers.replace(start, power.size(), power);
      marks[at] = 'v';
    }
  };
  label_where([&](std::size_t at) { return at == 0; });
  label_where([&](std::size_t at) { return at + 1 < columns.size() && columns[at + 1].kind == Column::Kind::kBar; });
  label_where([&](std::size_t at) { return at > 0 && columns[at - 1].kind == Column::Kind::kGap; });
  label_where([&](std::size_t at) { return columns[at].exponent == 0; });
  powers.erase(powers.find_last_not_of(' ') + 1);
  return {powers, marks};
}

/// Dots lead the eye from a row's last digit to its bar; if it has none, to the first bar of the picture.
char character_of(const BitRow& row, Column column, std::optional<int> first_bar) {
  if (column.kind == Column::Kind::kBar) return row.grid == column.exponent ? '|' : ' ';
  const std::optional<int> bar = row.grid ? row.grid : first_bar;
  const bool past_bar = !bar || column.exponent < *bar;
  if (!row.value.has_bits()) return past_bar ? ' ' : '.';
  const auto [first, last] = extent_of(row);
  if (column.exponent < last && past_bar) return ' ';
  if (column.kind == Column::Kind::kGap) return '~';
  if (column.exponent > first || column.exponent < last) return '.';
  return row.value.bit(column.exponent) ? '1' : '0';
}

std::string digits_of(const BitRow& row, std::span<const Column> columns) {
  if (!row.value.is_finite()) return row.value.is_nan() ? "  nan" : row.value.is_negative() ? "- inf" : "+ inf";
  if (columns.empty() || (row.value.is_zero() && !row.grid)) return "  0";
  std::string text = row.value.is_zero() ? "  " : row.value.is_negative() ? "- " : "+ ";
  const auto bar = std::ranges::find(columns, Column::Kind::kBar, &Column::kind);
  for (const Column column : columns)
    text += character_of(row, column, bar == columns.end() ? std::nullopt : std::optional(bar->exponent));
  return text;
}

/// What follows each bar in red, up to the words after it.
std::string with_colour(std::string_view picture) {
  std::string text;
  for (std::size_t bar = picture.find('|'); bar != std::string_view::npos; bar = picture.find('|')) {
    const std::size_t end = picture.find_first_not_of("01.~ ", bar + 1);
    text += fmt::format("{}\x1b[31m{}\x1b[0m", picture.substr(0, bar + 1), picture.substr(bar + 1, end - bar - 1));
    picture.remove_prefix(end);
  }
  return text.append(picture);
}

}  // namespace

std::string bit_picture(std::span<const BitRow> rows, std::string_view change_heading, bool colour) {
  const auto widest = [&](std::string BitRow::* member, std::size_t least = 0) {
    for (const BitRow& row : rows) least = std::max(least, (row.*member).size());
    return static_cast<int>(least);
  };
  if (widest(&BitRow::change) == 0) change_heading = "";
  constexpr int kSpaceAndSign = 4 * 2 + 2;
  const int words = widest(&BitRow::label) + widest(&BitRow::action) + widest(&BitRow::change, change_heading.size());
  const std::vector<Column> columns = choose_columns(rows, kTextWidth - kSpaceAndSign - words);

  std::vector<wording::Row> lines;
  if (!columns.empty()) {
    const auto [powers, marks] = ruler(columns);
    lines = {{"", "  " + powers}, {"", "  " + marks, "", std::string(change_heading)}};
  }
  for (const BitRow& row : rows) lines.push_back({row.label, digits_of(row, columns), row.action, row.change});
  const std::string picture = wording::table(lines, "<<<<");
  return colour ? with_colour(picture) : picture;
}

}  // namespace wavemma
