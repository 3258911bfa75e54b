#include "wavemma/validation/diagnose/pattern.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "wavemma/support/bits.h"
#include "wavemma/validation/diagnose/index_maps.h"

namespace wavemma::diagnosis {
namespace {

template <class Visit>
void for_each_wrong(const Confirmation& check, const Visit& visit) {
  for (Index row = 0; row < check.predicted.rows(); ++row) {
    for (Index col = 0; col < check.predicted.cols(); ++col) {
      if (check.wrong.flags[row * check.predicted.cols() + col]) visit(Cell{row, col});
    }
  }
}

/// How many wrong elements there are in each row, column and tile, and at each place of a tile.
struct Counts {
  Cell size;
  Cell tiles;  ///< Whole ones.
  std::vector<Index> by_row;
  std::vector<Index> by_col;
  std::vector<Index> by_tile;
  std::vector<Index> by_place;
};

Counts count_wrong(const GemmTest& test, const Confirmation& check) {
  const Cell size{test.tile(kSideA), test.tile(kSideB)};
  const Cell tiles{check.predicted.rows() / size.row, check.predicted.cols() / size.col};
  Counts counts{size,
                tiles,
                std::vector<Index>(check.predicted.rows()),
                std::vector<Index>(check.predicted.cols()),
                std::vector<Index>(tiles.row * tiles.col),
                std::vector<Index>(size.row * size.col)};
  const Cell bits{bits_for(size.row), bits_for(size.col)};
  for_each_wrong(check, [&](Cell cell) {
    ++counts.by_row[cell.row];
    ++counts.by_col[cell.col];
    ++counts.by_place[(cell.row & (size.row - 1)) * size.col + (cell.col & (size.col - 1))];
    const Cell tile{cell.row >> bits.row, cell.col >> bits.col};
    if (tile.row < tiles.row && tile.col < tiles.col) ++counts.by_tile[tile.row * tiles.col + tile.col];
  });
  return counts;
}

std::vector<std::string> describe_places(const Counts& wrong, Index count) {
  const auto occupied = [](const std::vector<Index>& counts) {
    return std::ssize(counts) - std::ranges::count(counts, 0);
  };
  const auto text = [](const std::vector<Index>& counts, int side) {
    std::vector<Index> lines;
    for (Index line = 0; line < std::ssize(counts); ++line) {
      if (counts[line] != 0) lines.push_back(line);
    }
    return lines_text(lines, std::ssize(counts), line_name(side));
  };
  const bool solid = count == occupied(wrong.by_row) * occupied(wrong.by_col);
  std::vector<std::string> sentences{fmt::format("They {} {} and {}.", solid && count > 1 ? "fill" : "lie in",
                                                 text(wrong.by_row, kSideA), text(wrong.by_col, kSideB))};
  const Index places = occupied(wrong.by_place);
  const Index all_places =
      std::min(wrong.size.row, std::ssize(wrong.by_row)) * std::min(wrong.size.col, std::ssize(wrong.by_col));
  if (!solid && 2 * places <= all_places && count >= 2 * places) {
    sentences.push_back(fmt::format(
        "They occur at only {} of the {} positions in a {}x{} tile, which points at certain lanes or registers.",
        places, all_places, wrong.size.row, wrong.size.col));
  }
  return sentences;
}

/// What the wrong elements hold.
struct Values {
  bool all_same = true;
  bool all_c = true;
  bool all_unwritten = true;
  bool all_rectified = true;  ///< They are zero, and should be negative.
  bool all_special_in_c = true;
  Index not_finite = 0;
  /// Over the finite ones. NaN if they, or the right values, are all zero.
  double relative_error = 0;
  double correlation = 0;
};

Values wrong_values(const GemmTest& test, const Confirmation& check) {
  const Cell first = check.wrong.examples.front();
  const Decoder decoder(check.predicted.format());
  Values values;
  double got_squares = 0;
  double right_squares = 0;
  double products = 0;
  double errors = 0;
  for_each_wrong(check, [&](Cell cell) {
    const double got = test.got_at(cell);
    const double right = decoder(check.predicted.at(cell.row, cell.col));
    values.all_same = values.all_same && test.got.at(cell.row, cell.col) == test.got.at(first.row, first.col);
    values.all_c = values.all_c && test.intended.c.present() && got == test.intended.c.value({cell.row, cell.col});
    values.all_unwritten = values.all_unwritten && test.is_unwritten(cell);
    values.all_rectified = values.all_rectified && got == 0 && right < 0;
    values.all_special_in_c = values.all_special_in_c && std::isnan(got) && test.intended.c.present() &&
                              !std::isfinite(test.intended.c.value({cell.row, cell.col}));
    values.not_finite += std::isfinite(got) ? 0 : 1;
    if (!std::isfinite(got - right)) return;
    errors += (got - right) * (got - right);
    got_squares += got * got;
    right_squares += right * right;
    products += got * right;
  });
  values.correlation = products / std::sqrt(got_squares) / std::sqrt(right_squares);
  values.relative_error = std::sqrt(errors / right_squares);
  return values;
}

std::optional<std::string> describe_values(const Values& values, std::string_view first_value) {
  if (values.all_special_in_c)
    return "All of them are NaN where C is not finite, as if C were read although beta is 0.";
  if (values.all_rectified) return "All of them hold 0 and should be negative, as after a ReLU.";
  if (values.all_c) return "All of them still hold C, as if nothing had been added there.";
  if (values.all_same) return fmt::format("All of them hold {}, as if they had never been written.", first_value);
  if (values.not_finite != 0) return fmt::format("{} of them are NaN or infinite.", values.not_finite);
  if (!std::isfinite(values.correlation)) return std::nullopt;
  return fmt::format(
      "Their errors are {:.2g} times the right values (root mean square), and their correlation with these is {:.2f}.",
      values.relative_error, values.correlation);
}

/// A workgroup's tile of D, cut into its waves' tiles. Sizes count the instruction's tiles.
struct Waves {
  Cell wave;
  Cell count;
};

bool only_first_waves_are_right(const Waves& waves, const std::vector<Index>& wrong, Cell tiles, Index tile_size) {
  for (Index row = 0; row < tiles.row; ++row) {
    for (Index col = 0; col < tiles.col; ++col) {
      const bool first = row / waves.wave.row % waves.count.row == 0 && col / waves.wave.col % waves.count.col == 0;
      const Index count = wrong[row * tiles.col + col];
      if (first ? count != 0 : 2 * count < tile_size) return false;
    }
  }
  return true;
}

/// If the right tiles form one corner of D, many faults could have left them, such as a grid that is too small.
bool is_telling(const Waves& waves, Cell tiles, const Values& values) {
  constexpr double kPartlyRight = 0.3;  // A correlation that unrelated values do not reach on a tile.
  const auto repeats = [&](int side) {
    return line_of(waves.count, side) > 1 &&
           line_of(tiles, side) > line_of(waves.count, side) * line_of(waves.wave, side);
  };
  if (repeats(kSideA) || repeats(kSideB)) return true;
  if (!values.all_unwritten && waves.count.row > 1 && waves.count.col > 1) return true;
  const bool one_workgroup = tiles.row * tiles.col == waves.count.row * waves.count.col;
  return waves.wave.row * waves.wave.col == 1 &&
         (one_workgroup || values.not_finite != 0 || values.correlation > kPartlyRight);
}

/// What other waves would give depends on the memory around the operands, so no replay can confirm a cause.
std::optional<std::string> describe_waves(const GemmTest& test, const Counts& counts, const Values& values) {
  constexpr Index kMostWaves = 16;  // A workgroup of 1024 threads in wave64.
  const Cell size = counts.size;
  const Cell tiles = counts.tiles;
  std::vector<Waves> shapes;
  for (const Cell wave : {Cell{1, 1}, {2, 2}, {1, 2}, {2, 1}, {4, 4}, {2, 4}, {4, 2}}) {
    for (Index down = 1; down <= kMostWaves && down * wave.row <= tiles.row; down *= 2) {
      for (Index across = 1; down * across <= kMostWaves && across * wave.col <= tiles.col; across *= 2) {
        if (down * across > 1) shapes.push_back({wave, {down, across}});
      }
    }
  }
  for (const Waves& waves : shapes) {
    if (!is_telling(waves, tiles, values)) continue;
    if (!only_first_waves_are_right(waves, counts.by_tile, tiles, size.row * size.col)) continue;
    return fmt::format(
        "Of every {}x{} tiles of {}x{}, the first is right and the others are wrong, as if only each workgroup's first "
        "wave worked. Many faults leave this pattern: threadIdx.x where threadIdx.x % {} is meant, a tile that is read "
        "before it is loaded, or a store that is missing.",
        waves.count.row, waves.count.col, waves.wave.row * size.row, waves.wave.col * size.col,
        test.instruction().wave);
  }
  return std::nullopt;
}

}  // namespace

std::vector<std::string> describe_errors(const GemmTest& test, const Confirmation& check) {
  const Cell first = check.wrong.examples.front();
  const std::string first_value = to_decimal(*test.got.format, test.got.at(first.row, first.col));
  const Values values = wrong_values(test, check);
  const Counts counts = count_wrong(test, check);
  std::vector<std::string> sentences{fmt::format("{} of {} elements {} further off than rounding can explain.",
                                                 check.wrong.count, check.wrong.flags.size(),
                                                 check.wrong.count == 1 ? "is" : "are")};
  if (check.wrong.count > 1) {
    std::ranges::move(describe_places(counts, check.wrong.count), std::back_inserter(sentences));
    if (const auto sentence = describe_values(values, first_value)) sentences.push_back(*sentence);
    if (const auto sentence = describe_waves(test, counts, values)) sentences.push_back(*sentence);
  }
  sentences.push_back(fmt::format("The first is D[{}][{}] = {}, which should be {}.", first.row, first.col, first_value,
                                  to_decimal(check.predicted.format(), check.predicted.at(first.row, first.col))));
  return sentences;
}

std::optional<std::string> describe_waves(const GemmTest& test, const Confirmation& check) {
  return describe_waves(test, count_wrong(test, check), wrong_values(test, check));
}

}  // namespace wavemma::diagnosis
