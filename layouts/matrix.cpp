#include "wavemma/layouts/matrix.h"

#include <fmt/core.h>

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

}  // namespace

double MatrixView::value(Index row, Index col) const { return to_double(*format, at(row, col)); }

MatrixView MatrixView::block(Index row, Index col, Index row_count, Index col_count) const {
  if (row < 0 || col < 0 || row_count < 0 || col_count < 0 || row_count > rows - row || col_count > cols - col) {
    throw Error(fmt::format("a {}x{} part at [{}][{}] does not lie within a {}x{} matrix", row_count, col_count, row,
                            col, rows, cols));
  }
  const Index offset = row_count == 0 || col_count == 0 ? 0 : row * row_stride + col * col_stride;
  return {format, data + offset * format->storage_bytes(), row_count, col_count, row_stride, col_stride};
}

MatrixView MatrixView::as(const Format& other) const {
  if (other.storage_bytes() != format->storage_bytes()) {
    throw Error(fmt::format("{} entries cannot be read as {}: their sizes differ", format->name, other.name));
  }
  return {&other, data, rows, cols, row_stride, col_stride};
}

Matrix::Matrix(const Format& format, Index rows, Index cols)
    : format_(&format), rows_(rows), cols_(cols), bytes_(byte_count(format, rows, cols)) {}

Matrix::Matrix(const Format& format, Index rows, Index cols, std::vector<std::byte> bytes)
    : format_(&format), rows_(rows), cols_(cols), bytes_(std::move(bytes)) {
  const std::size_t needed = byte_count(format, rows, cols);
  if (bytes_.size() != needed) {
    throw Error(
        fmt::format("a {}x{} {} matrix takes {} bytes, not {}", rows, cols, format.name, needed, bytes_.size()));
  }
}

Matrix::Matrix(const MatrixView& source) {
  if (!source.present()) return;
  *this = Matrix(*source.format, source.rows, source.cols);
  with_storage_type(*format_, [&]<class T>(T) {
    for (Index row = 0; row < rows_; ++row) {
      for (Index col = 0; col < cols_; ++col) {
        const T entry = load_entry<T>(source.data, row * source.row_stride + col * source.col_stride);
        store_entry(bytes_.data(), row * cols_ + col, entry);
      }
    }
  });
}

Matrix Matrix::from_values(const Format& format, Index rows, Index cols, std::span<const double> values) {
  Matrix matrix(format, rows, cols);
  if (std::cmp_not_equal(values.size(), rows * cols)) {
    throw Error(fmt::format("a {}x{} matrix takes {} values, not {}", rows, cols, rows * cols, values.size()));
  }
  for (Index i = 0; i < rows * cols; ++i) matrix.set(i / cols, i % cols, encode(format, values[i]));
  return matrix;
}

std::vector<std::byte> Matrix::release() && { return std::exchange(*this, Matrix()).bytes_; }

bool operator==(const Matrix& a, const Matrix& b) {
  if (!a.present() || !b.present()) return a.present() == b.present();
  return a.format() == b.format() && a.rows_ == b.rows_ && a.cols_ == b.cols_ && a.bytes_ == b.bytes_;
}

}  // namespace wavemma
