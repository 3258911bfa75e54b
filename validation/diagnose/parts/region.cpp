#include "wavemma/validation/diagnose/parts/region.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <numeric>

#include "wavemma/validation/diagnose/index_maps.h"

namespace wavemma::diagnosis {
namespace {

/// These of `count` lines. If they nearly fill their tiles, the rest of those is taken to be right by chance, which is
/// the likelier the fewer elements each line has.
std::vector<Index> with_holes_filled(const std::vector<Index>& lines, Index count, Index elements_in_each) {
  constexpr Index kFewElements = 4;
  std::vector<Index> filled;
  for (const Index line : lines) {
    if (!filled.empty() && line <= filled.back()) continue;
    const Index first = line - line % kRegionTile;
    for (Index each = first; each < std::min(first + kRegionTile, count); ++each) filled.push_back(each);
  }
  const std::size_t lines_per_hole = elements_in_each <= kFewElements ? 2 : 8;
  const bool by_chance =
      (filled.size() - lines.size()) * lines_per_hole < filled.size() && !recurs_in_each_workgroup(lines, count);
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

Region::Region(Index rows, Index cols, std::span<const std::uint8_t> flags) : Region(rows, cols) {
  for (Index row = 0; row < rows; ++row) {
    for (Index first = 0; first < cols; first += kWordBits) {
      Word word = 0;
      for (Index col = std::min(first + kWordBits, cols); col-- > first;) word = 2 * word + flags[row * cols + col];
      words_[word_of({row, first})] = word;
    }
  }
}

Index Region::count() const {
  return std::transform_reduce(words_.begin(), words_.end(), Index{0}, std::plus(), std::popcount<Word>);
}

Region Region::within(const Grid& grid) const {
  Region cols(1, size_.col);
  for (const Index col : grid.cols) cols.add(Cell{0, col});
  Region part(size_.row, size_.col);
  for (const Index row : grid.rows)
    std::ranges::transform(words_of(row), cols.words_, part.words_.begin() + row * row_words_, std::bit_and());
  return part;
}

void Region::add(const Region& other) { std::ranges::transform(words_, other.words_, words_.begin(), std::bit_or()); }

void Region::remove(const Region& other) {
  std::ranges::transform(words_, other.words_, words_.begin(), [](Word own, Word gone) { return own & ~gone; });
}

std::vector<Index> Region::rows() const {
  std::vector<Index> rows;
  for (Index row = 0; row < size_.row; ++row) {
    if (std::ranges::max(words_of(row)) != 0) rows.push_back(row);
  }
  return rows;
}

std::vector<Index> Region::cols_in(std::span<const Index> rows) const {
  std::vector<Word> marks(row_words_);
  for (const Index row : rows) std::ranges::transform(marks, words_of(row), marks.begin(), std::bit_or());
  std::vector<Index> cols;
  for_each_bit(marks, [&](Index col) { cols.push_back(col); });
  return cols;
}

std::vector<Grid> Region::blocks() const {
  const std::vector<Index> marked = rows();
  if (marked.empty()) return {};
  // In a solid rectangle, nothing is right by chance.
  const std::vector<Index> all_cols = cols_in(marked);
  if ((marked.back() + 1 - marked.front()) * (all_cols.back() + 1 - all_cols.front()) == count())
    return {{marked, all_cols}};

  const std::vector<Index> lines = with_holes_filled(marked, size_.row, size_.col);
  std::vector<Grid> blocks;
  for (auto first = lines.begin(); first != lines.end();) {
    const auto end = std::lower_bound(first, lines.end(), round_up(*first + 1, kRegionTile));
    add_block(blocks, {{first, end}, with_holes_filled(cols_in({first, end}), size_.col, end - first)});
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
