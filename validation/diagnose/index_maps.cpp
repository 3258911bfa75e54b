#include "wavemma/validation/diagnose/index_maps.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include <utility>
#include "wavemma/support/text.h"

namespace wavemma::diagnosis {

std::string map_text(const std::function<Index(Index)>& source, Index count) {
  constexpr std::size_t kMostWords = 16;
  constexpr Index kShortestRun = 3;
  std::vector<std::string> words;
  for (Index at = 0; at < count;) {
    if (words.size() == kMostWords) return fmt::format("{}, ...", fmt::join(words, ", "));
    const Index first = source(at);
    Index run = 1;
    while (first >= 0 && at + run < count && source(at + run) == first + run) ++run;
    if (run < kShortestRun) run = 1;
    words.push_back(first < 0 ? "-" : run == 1 ? std::to_string(first) : fmt::format("{}-{}", first, first + run - 1));
    at += run;
  }
  return fmt::format("{}", fmt::join(words, ", "));
}

std::string list_text(std::span<const Index> numbers) {
  return map_text([&](Index i) { return numbers[i]; }, std::ssize(numbers));
}

Index period_of(std::span<const Index> lines, Index count) {
  std::vector<std::uint8_t> has(count);
  for (const Index line : lines) has[line] = 1;
  for (Index period = 1; 2 * period <= count; ++period) {
    if (std::equal(has.begin() + period, has.end(), has.begin())) return period;
  }
  return count;
}

std::string lines_text(std::span<const Index> lines, Index count, std::string_view noun) {
  if (std::ssize(lines) == count) return fmt::format("every {}", noun);
  const Index period = period_of(lines, count);
  const std::span<const Index> first(lines.begin(), std::ranges::lower_bound(lines, period));
  return fmt::format("{} {}{}", plural(noun, std::ssize(first)), list_text(first),
                     period == count ? "" : fmt::format(" of every {}", period));
}

Coord BitMap::operator()(Coord at) const {
  const Index low_mask = (Index{1} << low_bits) - 1;
  const Index high_mask = (Index{1} << (targets.size() - low_bits)) - 1;
  Index moved = 0;
  for (Code bits = (at.x & high_mask) << low_bits | (at.q & low_mask); bits != 0; bits &= bits - 1)
    moved |= Index{1} << targets[std::countr_zero(bits)];
  return {(at.x & ~high_mask) | moved >> low_bits, (at.q & ~low_mask) | (moved & low_mask)};
}

std::string BitMap::text(std::string_view high_name, std::string_view low_name) const {
  const auto name = [&](int bit) {
    return bit < low_bits ? fmt::format("{} bit {}", low_name, bit)
                          : fmt::format("{} bit {}", high_name, bit - low_bits);
  };
  std::vector<std::string> moves;
  for (int bit = 0; bit < std::ssize(targets); ++bit) {
    const int target = targets[bit];
    if (targets[target] != bit) {
      moves.push_back(fmt::format("{} is used as {}", name(bit), name(target)));
    } else if (bit < target) {
      moves.push_back(fmt::format("{} and {} are exchanged", name(bit), name(target)));
    }
  }
  return fmt::format("{}", fmt::join(moves, ", "));
}

OutputMap repeating_lines(int side, std::vector<Index> map) {
  return [side, map = std::move(map)](Cell cell) -> std::optional<Cell> {
    Index& line = line_of(cell, side);
    const Index period = std::ssize(map);
    // This runs for every element of D, so it avoids dividing where it can.
    const Index place = std::has_single_bit(map.size()) ? line & (period - 1) : line % period;
    if (map[place] < 0) return std::nullopt;
    line += map[place] - place;
    return cell;
  };
}

}  // namespace wavemma::diagnosis
