#include "wavemma/validation/diagnose/parts/region.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "wavemma/validation/diagnose/index_maps.h"

namespace wavemma::diagnosis {
namespace {

/// The marked lines. If they nearly fill their tiles, the rest of those is taken to be right by chance, which is the
/// likelier the fewer elements each line has.
std::vector<Index> marked_lines(std::span<const std::uint8_t> marks, Index elements_in_each) {
  constexpr Index kFewElements = 4;
  std::vector<Index> lines;
  std::vector<Index> filled;
  for (Index first = 0; first < std::ssize(marks); first += kRegionTile) {
    const Index end = std::min(first + kRegionTile, std::ssize(marks));
    const std::size_t before = lines.size();
    for (Index line = first; line < end; ++line) {
      if (marks[line] != 0) lines.push_back(line);
    }
    for (Index line = first; line < end && lines.size() != before; ++line) filled.push_back(line);
  }
  const std::size_t lines_per_hole = elements_in_each <= kFewElements ? 2 : 8;
  const bool by_chance = (filled.size() - lines.size()) * lines_per_hole < filled.size() &&
                         !recurs_in_each_workgroup(lines, std::ssize(marks));
  return by_chance ? filled : lines;
}

std::string block_text(const Grid& block, Cell size) {
  std::vector<std::string> words;
  for (const int side : kSides) {
    if (std::ssize(block.lines(side)) != line_of(size, side))
      words.push_back(lines_text(block.lines(side), line_of(size, side), line_name(side)));
  }
  return fmt::format("{}", fmt::join(words, ", "));
}

}  // namespace

Index Region::count() const { return std::ssize(flags_) - std::ranges::count(flags_, 0); }

Region Region::within(const Grid& grid) const {
  Region part(size_.row, size_.col);
  for (const Index row : grid.rows) {
    for (const Index col : grid.cols) {
      if (has({row, col})) part.add(Cell{row, col});
    }
  }
  return part;
}

void Region::add(const Region& other) { std::ranges::transform(flags_, other.flags_, flags_.begin(), std::bit_or()); }

void Region::remove(const Region& other) {
  std::ranges::transform(flags_, other.flags_, flags_.begin(), std::greater());
}

std::optional<Grid> Region::rectangle() const {
  const Index first = std::ranges::find(flags_, 1) - flags_.begin();
  if (first == std::ssize(flags_)) return std::nullopt;
  Grid grid;
  for (Index col = first % size_.col; col < size_.col && has({first / size_.col, col}); ++col) grid.cols.push_back(col);
  for (Index row = first / size_.col; row < size_.row; ++row) {
    if (!std::ranges::all_of(grid.cols, [&](Index col) { return has({row, col}); })) break;
    grid.rows.push_back(row);
  }
  return grid.size() == count() ? std::optional(grid) : std::nullopt;
}

std::vector<Grid> Region::blocks() const {
  if (std::optional<Grid> solid = rectangle()) return {std::move(*solid)};
  const auto flags_of = [&](Index row) { return std::span(flags_).subspan(row * size_.col, size_.col); };
  std::vector<std::uint8_t> rows(size_.row);
  for (Index row = 0; row < size_.row; ++row) rows[row] = std::ranges::max(flags_of(row));
  const std::vector<Index> lines = marked_lines(rows, size_.col);

  std::vector<Grid> blocks;
  for (auto first = lines.begin(); first != lines.end();) {
    const auto end = std::lower_bound(first, lines.end(), round_up(*first + 1, kRegionTile));
    std::vector<std::uint8_t> marks(size_.col);
    for (auto row = first; row != end; ++row)
      std::ranges::transform(marks, flags_of(*row), marks.begin(), std::bit_or());
    add_block(blocks, {{first, end}, marked_lines(marks, end - first)});
    first = end;
  }
  return blocks;
}

Grid Region::hull() const {
  Grid hull;
  for (const Grid& block : blocks()) {
    for (const int side : kSides) {
      std::vector<Index> both;
      std::ranges::set_union(hull.lines(side), block.lines(side), std::back_inserter(both));
      hull.lines(side) = std::move(both);
    }
  }
  return hull;
}

bool Region::recurs_within(Index period) const {
  const std::vector<Grid> all = blocks();
  return all.size() == 1 && period_of(all.front().rows, size_.row) <= period &&
         period_of(all.front().cols, size_.col) <= period;
}

std::string Region::text() const {
  constexpr std::size_t kMostBlocks = 3;
  const std::vector<Grid> all = blocks();
  std::vector<std::string> texts;
  for (const Grid& block : std::span(all).first(std::min(all.size(), kMostBlocks)))
    texts.push_back(block_text(block, size_));
  if (all.size() > kMostBlocks) texts.push_back(fmt::format("and further tiles, {} elements in all", size_of(all)));
  return fmt::format("{}", fmt::join(texts, "; "));
}

Index alignment_of(const Grid& block, Cell size, int side) {
  const std::vector<Index>& lines = block.lines(side);
  Index borders = Index{1} << 30;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (i == 0 || lines[i - 1] + 1 != lines[i]) borders |= lines[i];
    const Index next = i + 1 == lines.size() ? line_of(size, side) : lines[i + 1];
    if (lines[i] + 1 != next) borders |= lines[i] + 1;
  }
  return borders & -borders;
}

bool recurs_in_each_workgroup(std::span<const Index> lines, Index count) {
  constexpr Index kLongestPeriod = 64;
  return period_of(lines, count) <= std::min(kLongestPeriod, count - 1);
}

}  // namespace wavemma::diagnosis
