#include "wavemma/sim/gemm/index_list.h"

#include <fmt/format.h>

#include <numeric>

#include "wavemma/sim/gemm/schedule.h"
#include "wavemma/support/error.h"
#include "wavemma/support/text.h"

namespace wavemma {

std::vector<Index> indices_below(Index count) {
  std::vector<Index> indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

std::vector<Index> selected_or_all(const std::optional<std::vector<Index>>& selection, Index count) {
  return selection ? *selection : indices_below(count);
}

std::vector<Index> parse_index_list(std::string_view text, Index limit, std::string_view what) {
  constexpr Index kMostEntries = Index{1} << 27;
  text = trim(text);
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  const std::string words = replace_all(text, ",", " ");
  std::vector<Index> list;
  for (const std::string_view word : split_words(words)) {
    const bool half_open = word.find(':') != std::string_view::npos;
    const std::vector<std::string_view> ends = split(word, half_open ? ':' : '-');
    const std::optional<Index> first = half_open && ends.front().empty() ? 0 : parse_integer(ends.front());
    const std::optional<Index> end = half_open && ends.back().empty() ? limit : parse_integer(ends.back());
    if (!first || !end || *first < 0 || *end < 0 || ends.size() > 2) {
      throw Error(fmt::format("cannot read '{}' in {}; write numbers and ranges, as in 5,8-11 or 16:32", word, what));
    }
    const Index last = half_open ? *end - 1 : *end;
    if (*first >= limit || last >= limit)
      throw Error(fmt::format("'{}' in {} goes beyond the last index, {}", word, what, limit - 1));
    if (last < *first) throw Error(fmt::format("the range '{}' in {} is empty", word, what));
    if (last - *first >= kMostEntries - std::ssize(list))
      throw Error(fmt::format("{} has more than {} entries", what, kMostEntries));
    for (Index index = *first; index <= last; ++index) list.push_back(index);
  }
  if (list.empty()) throw Error(fmt::format("{} is empty; write numbers and ranges, as in 5,8-11 or 16:32", what));
  return list;
}

std::string index_list_text(std::span<const Index> list) {
  std::vector<std::string> runs;
  for (std::size_t first = 0, end = 1; first < list.size(); first = end++) {
    while (end < list.size() && list[end] == list[end - 1] + 1) ++end;
    runs.push_back(end == first + 1 ? fmt::format("{}", list[first])
                                    : fmt::format("{}-{}", list[first], list[end - 1]));
  }
  return fmt::format("{}", fmt::join(runs, ","));
}

}  // namespace wavemma
