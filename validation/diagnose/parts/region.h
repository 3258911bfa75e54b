// A set of elements of the output, and the blocks of rows and columns that it falls into.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "wavemma/validation/diagnose/grid.h"

namespace wavemma::diagnosis {

/// The smallest tile that is taken to have a fault of its own.
inline constexpr Index kRegionTile = 16;

class Region {
 public:
  /// Empty, in an output of this size.
  Region(Index rows, Index cols) : Region(rows, cols, std::vector<std::uint8_t>(rows * cols)) {}
  /// `flags` are row-major.
  Region(Index rows, Index cols, std::vector<std::uint8_t> flags) : size_{rows, cols}, flags_(std::move(flags)) {}

  [[nodiscard]] Cell size() const { return size_; }
  [[nodiscard]] bool has(Cell cell) const { return flags_[cell.row * size_.col + cell.col] != 0; }
  [[nodiscard]] Index count() const;
  /// Its elements on the grid.
  [[nodiscard]] Region within(const Grid& grid) const;
  template <class Visit>
  void for_each(const Visit& visit) const {
    for (Index row = 0; row < size_.row; ++row) {
      for (Index col = 0; col < size_.col; ++col) {
        if (has({row, col})) visit(Cell{row, col});
      }
    }
  }

  void add(Cell cell) { flags_[cell.row * size_.col + cell.col] = 1; }
  void add(const Region& other);
  void remove(const Region& other);

  /// Grids with different rows that cover it, from the top down. They include what is right only by chance.
  [[nodiscard]] std::vector<Grid> blocks() const;
  /// Where all their rows and columns cross.
  [[nodiscard]] Grid hull() const;
  /// Whether it is one block whose rows and columns each recur with at most this period.
  [[nodiscard]] bool recurs_within(Index period) const;
  /// `rows 32-63, columns 0-15`. Empty if it is all over the output.
  [[nodiscard]] std::string text() const;

 private:
  /// If that is what it is, nothing in it is right by chance.
  [[nodiscard]] std::optional<Grid> rectangle() const;

  Cell size_;
  std::vector<std::uint8_t> flags_;
};

/// Whether these of `count` lines recur so soon that the pattern is one within a workgroup's tile.
[[nodiscard]] bool recurs_in_each_workgroup(std::span<const Index> lines, Index count);

/// The largest power of two that divides the number of each line where the block starts or stops inside the output.
[[nodiscard]] Index alignment_of(const Grid& block, Cell size, int side);

}  // namespace wavemma::diagnosis
