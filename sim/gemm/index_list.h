// Lists of rows, columns or k. Their parser is public, so schedule.h declares it.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "wavemma/layouts/matrix.h"

namespace wavemma {

/// 0, 1, ..., count - 1.
[[nodiscard]] std::vector<Index> indices_below(Index count);

/// The selection if there is one, and otherwise all indices below `count`.
[[nodiscard]] std::vector<Index> selected_or_all(const std::optional<std::vector<Index>>& selection, Index count);

/// Ascending runs as ranges, as parse_index_list reads them: `0-3,8,4-7`.
[[nodiscard]] std::string index_list_text(std::span<const Index> list);

}  // namespace wavemma
