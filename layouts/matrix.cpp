#include "wavemma/layouts/matrix.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <utility>

#include "wavemma/isa/formats/number.h"
#include "wavemma/support/error.h"

namespace wavemma {
namespace {

std::size_t byte_count(const Format& format, Index rows, Index cols) {
  const Index most_entries = std::numeric_limits<Index>::max() / format.storage_bytes();
  if (rows < 0 || cols < 0 || (cols != 0 && rows > most_entries / cols)) {
    throw Error(fmt::format("a matrix cannot be {}x{}", rows, cols));
  }
  return rows * cols * format.storage_bytes();
}

/// A few columns at a time, so that the cache lines of a transposed source are used up while they are at hand.
template <class T>
void copy_strided(const MatrixView source, std::byte* out) {
  constexpr Index kSide = 64;
  constexpr Index kFewColumns = 8;  // Columns a power of two apart compete for the ways of one cache set.
  for (Index top = 0; top < source.rows; top += kSide) {
    const Index bottom = std::min(top + kSide, source.rows);
    const Index step = source.is_column_major() ? kFewColumns : source.cols;
    for (Index left = 0; left < source.cols; left += step) {
      const Index right = std::min(left + step, source.cols);
      for (Index row = top; row < bottom; ++row) {
        for (Index col = left; col < right; ++col) {
          store_entry(out, row * source.cols + col,
                      load_entry<T>(source.data, row * source.row_stride + col * source.col_stride));
        }
      }
    }
  }
}

}  // namespace

Code MatrixView::paired_at(Index row, Index col) const {
  if (pairs == Pairs::kInColumns) return transposed().paired_at(col, row);
  return load_entry<std::uint8_t>(data, row * row_stride + col / 2 * col_stride) >> col % 2 * 4 & 15;
}

bool MatrixView::is_column_major() const {
  return rows > 1 && cols > 1 && row_stride != 0 && std::abs(row_stride) < std::abs(col_stride);
}

void copy_codes(const MatrixView& source, std::byte* out) {
  if (source.cols == 0) return;
  if (source.pairs != Pairs::kNone) {
    for (Index at = 0; at < source.rows * source.cols; ++at)
      out[at] = static_cast<std::byte>(source.at(at / source.cols, at % source.cols));
    return;
  }
  with_storage_type(*source.format, [&]<class T>(T) {
    if (source.col_stride != 1) return copy_strided<T>(source, out);
    constexpr Index kSize = sizeof(T);
    for (Index row = 0; row < source.rows; ++row) {
      std::memcpy(out + row * source.cols * kSize, source.data + row * source.row_stride * kSize, source.cols * kSize);
    }
  });
}

bool codes_fit(const MatrixView& matrix) {
  if (matrix.format->width() >= 8 || matrix.cols == 0 || matrix.pairs != Pairs::kNone) return true;
  const MatrixView lines = matrix.is_column_major() ? matrix.transposed() : matrix;
  constexpr Index kAtOnce = 64;
  const Index in_words = lines.col_stride == 1 ? lines.cols / kAtOnce * kAtOnce : 0;
  std::uint64_t bits = 0;
  for (Index row = 0; row < lines.rows; ++row) {
    const std::byte* const line = lines.data + row * lines.row_stride;
    for (Index col = 0; col < in_words; col += kAtOnce) {
#pragma GCC unroll 8
      for (Index word = 0; word < kAtOnce / 8; ++word) bits |= load_entry<std::uint64_t>(line + col, word);
    }
    for (Index col = in_words; col < lines.cols; ++col) bits |= load_entry<std::uint8_t>(line, col * lines.col_stride);
  }
  constexpr std::uint64_t kEachByte = 0x0101010101010101;
  return (bits & ~(kEachByte * matrix.format->code_mask())) == 0;
}

double MatrixView::value(Index row, Index col) const { return to_double(*format, at(row, col)); }

MatrixView MatrixView::block(Index row, Index col, Index row_count, Index col_count) const {
  if (row < 0 || col < 0 || row_count < 0 || col_count < 0 || row_count > rows - row || col_count > cols - col) {
    throw Error(fmt::format("a {}x{} part at [{}][{}] does not lie within a {}x{} matrix", row_count, col_count, row,
                            col, rows, cols));
  }
  if (pairs != Pairs::kNone) {
    Index& along = pairs == Pairs::kInRows ? col : row;
    if (along % 2 != 0) throw Error(fmt::format("a part at [{}][{}] starts within a pair of codes", row, col));
    along /= 2;
  }
  const Index offset = row_count == 0 || col_count == 0 ? 0 : row * row_stride + col * col_stride;
  return {format, data + offset * format->storage_bytes(), row_count, col_count, row_stride, col_stride, pairs};
}

MatrixView MatrixView::as(const Format& other) const {
  if (other.storage_bytes() != format->storage_bytes()) {
    throw Error(fmt::format("{} entries cannot be read as {}: their sizes differ", format->name, other.name));
  }
  return {&other, data, rows, cols, row_stride, col_stride, pairs};
}

Matrix::Matrix(const Format& format, Index rows, Index cols)
    : format_(&format), rows_(rows), cols_(cols), bytes_(byte_count(format, rows, cols)) {}

Matrix::Matrix(const Format& format, Index rows, Index cols, Bytes bytes)
    : format_(&format), rows_(rows), cols_(cols), bytes_(std::move(bytes)) {
  const std::size_t needed = byte_count(format, rows, cols);
  if (bytes_.size() != needed) {
    throw Error(
        fmt::format("a {}x{} {} matrix takes {} bytes, not {}", rows, cols, format.name, needed, bytes_.size()));
  }
}

Matrix::Matrix(const MatrixView& source) {
  if (!source.present()) return;
  *this = uninitialized(*source.format, source.rows, source.cols);
  copy_codes(source, bytes_.data());
}

Matrix Matrix::uninitialized(const Format& format, Index rows, Index cols) {
  return {format, rows, cols, Bytes::uninitialized(byte_count(format, rows, cols))};
}

Matrix Matrix::from_values(const Format& format, Index rows, Index cols, std::span<const double> values) {
  Matrix matrix(format, rows, cols);
  if (std::cmp_not_equal(values.size(), rows * cols)) {
    throw Error(fmt::format("a {}x{} matrix takes {} values, not {}", rows, cols, rows * cols, values.size()));
  }
  for (Index i = 0; i < rows * cols; ++i) matrix.set(i / cols, i % cols, encode(format, values[i]));
  return matrix;
}

Bytes Matrix::release() && { return std::exchange(*this, Matrix()).bytes_; }

bool operator==(const Matrix& a, const Matrix& b) {
  if (!a.present() || !b.present()) return a.present() == b.present();
  return a.format() == b.format() && a.rows_ == b.rows_ && a.cols_ == b.cols_ && a.bytes_ == b.bytes_;
}

}  // namespace wavemma
