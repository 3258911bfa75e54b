// A set of elements of the output, and the blocks of rows and columns that it falls into.
#pragma once

#include <bit>
#include <cstdint>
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
  Region(Index rows, Index cols)
      : size_{rows, cols}, row_words_((cols + kWordBits - 1) / kWordBits), words_(rows * row_words_) {}
  /// `flags` are row-major.
  Region(Index rows, Index cols, std::span<const std::uint8_t> flags);

  [[nodiscard]] Cell size() const { return size_; }
  [[nodiscard]] bool has(Cell cell) const { return (words_[word_of(cell)] & bit_of(cell)) != 0; }
  [[nodiscard]] Index count() const;
  /// Its elements on the grid.
  [[nodiscard]] Region within(const Grid& grid) const;
  template <class Visit>
  void for_each(const Visit& visit) const {
    for (Index row = 0; row < size_.row; ++row) {
      for_each_bit(words_of(row), [&](Index col) { visit(Cell{row, col}); });
    }
  }

  void add(Cell cell) { words_[word_of(cell)] |= bit_of(cell); }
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
  using Word = std::uint64_t;
  static constexpr Index kWordBits = 64;

  template <class Visit>
  static void for_each_bit(std::span<const Word> words, const Visit& visit) {
    for (Index i = 0; i < std::ssize(words); ++i) {
      for (Word rest = words[i]; rest != 0; rest &= rest - 1) visit(i * kWordBits + std::countr_zero(rest));
    }
  }
  [[nodiscard]] static Word bit_of(Cell cell) { return Word{1} << (cell.col & (kWordBits - 1)); }
  [[nodiscard]] Index word_of(Cell cell) const { return cell.row * row_words_ + cell.col / kWordBits; }
  [[nodiscard]] std::span<const Word> words_of(Index row) const {
    return std::span(words_).subspan(row * row_words_, row_words_);
  }
  /// The rows that have an element.
  [[nodiscard]] std::vector<Index> rows() const;
  /// The columns in which one of these rows has.
  [[nodiscard]] std::vector<Index> cols_in(std::span<const Index> rows) const;

  Cell size_;
  Index row_words_;
  std::vector<Word> words_;
};

/// Whether these of `count` lines recur so soon that the pattern is one within a workgroup's tile.
[[nodiscard]] bool recurs_in_each_workgroup(std::span<const Index> lines, Index count);

/// The largest power of two that divides the number of each line where the block starts or stops inside the output.
[[nodiscard]] Index alignment_of(const Grid& block, Cell size, int side);

}  // namespace wavemma::diagnosis
