// Matrices of codes in memory: one code per entry, in the narrowest of 1, 2, 4 and 8 bytes that holds it.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include "wavemma/isa/formats/format.h"
#include "wavemma/support/bytes.h"

namespace wavemma {

static_assert(std::endian::native == std::endian::little, "codes are kept in the GPU's byte order");

using Index = std::int64_t;

/// Calls `body` with a zero of the unsigned type that stores one code, so that a loop can be compiled for each size.
template <class Body>
inline decltype(auto) with_storage_type(const Format& format, Body&& body) {
  switch (format.storage_bytes()) {
    case 1:
      return body(std::uint8_t{});
    case 2:
      return body(std::uint16_t{});
    case 4:
      return body(std::uint32_t{});
    default:
      return body(std::uint64_t{});
  }
}

/// Entry `at` of an array of T that need not be aligned.
template <class T>
[[nodiscard]] T load_entry(const std::byte* data, Index at) {
  T entry;
  std::memcpy(&entry, data + at * Index{sizeof(T)}, sizeof(T));
  return entry;
}

template <class T>
void store_entry(std::byte* data, Index at, T entry) {
  std::memcpy(data + at * Index{sizeof(T)}, &entry, sizeof(T));
}

/// Two 4-bit codes may share a byte, the low one first. They are neighbours in a row or in a column, and the stride
/// between those leads from byte to byte.
enum class Pairs { kNone, kInRows, kInColumns };

/// Someone else's matrix. Strides count entries, and may be zero or negative. A default view stands for "absent".
struct MatrixView {
  const Format* format = nullptr;
  const std::byte* data = nullptr;
  Index rows = 0;
  Index cols = 0;
  Index row_stride = 0;
  Index col_stride = 1;
  Pairs pairs = Pairs::kNone;  ///< Only for A and B of a GEMM on the CPU, along k.

  [[nodiscard]] bool present() const { return format != nullptr; }

  [[nodiscard]] Code at(Index row, Index col) const {
    if (pairs != Pairs::kNone) [[unlikely]]
      return paired_at(row, col);
    return with_storage_type(
        *format, [&]<class T>(T) -> Code { return load_entry<T>(data, row * row_stride + col * col_stride); });
  }
  /// The entry's value.
  [[nodiscard]] double value(Index row, Index col) const;

  /// Whether a walk down the columns takes shorter steps through memory than one along the rows.
  [[nodiscard]] bool is_column_major() const;
  [[nodiscard]] MatrixView transposed() const {
    const Pairs turned = pairs == Pairs::kNone ? pairs : pairs == Pairs::kInRows ? Pairs::kInColumns : Pairs::kInRows;
    return {format, data, cols, rows, col_stride, row_stride, turned};
  }
  /// The part that starts at (row, col). It must lie within the view, and split no pair at its start.
  [[nodiscard]] MatrixView block(Index row, Index col, Index row_count, Index col_count) const;
  /// The same codes read as another format of the same storage size.
  [[nodiscard]] MatrixView as(const Format& other) const;

 private:
  [[nodiscard]] Code paired_at(Index row, Index col) const;
};

/// Writes the codes in row-major order.
void copy_codes(const MatrixView& source, std::byte* out);

/// Whether no entry has a bit beyond its format's width.
[[nodiscard]] bool codes_fit(const MatrixView& matrix);

/// A row-major matrix that owns its codes. A default one stands for "absent".
class Matrix {
 public:
  Matrix() = default;
  /// All codes zero. Throws Error if the size is negative or cannot be addressed.
  Matrix(const Format& format, Index rows, Index cols);
  /// Takes over row-major storage. Throws Error unless it has exactly the right size.
  Matrix(const Format& format, Index rows, Index cols, Bytes bytes);
  explicit Matrix(const MatrixView& source);

  /// For a caller that sets every code.
  [[nodiscard]] static Matrix uninitialized(const Format& format, Index rows, Index cols);
  /// Row-major values, each rounded to nearest even.
  [[nodiscard]] static Matrix from_values(const Format& format, Index rows, Index cols, std::span<const double> values);

  [[nodiscard]] bool present() const { return format_ != nullptr; }
  [[nodiscard]] const Format& format() const { return *format_; }
  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] Index cols() const { return cols_; }
  [[nodiscard]] std::span<const std::byte> bytes() const { return bytes_; }
  [[nodiscard]] std::span<std::byte> bytes() { return bytes_; }
  /// Gives up the storage.
  [[nodiscard]] Bytes release() &&;

  [[nodiscard]] Code at(Index row, Index col) const { return view().at(row, col); }
  [[nodiscard]] double value(Index row, Index col) const { return view().value(row, col); }
  void set(Index row, Index col, Code code) {
    with_storage_type(*format_,
                      [&]<class T>(T) { store_entry(bytes_.data(), row * cols_ + col, static_cast<T>(code)); });
  }

  [[nodiscard]] MatrixView view() const { return {format_, bytes_.data(), rows_, cols_, cols_, 1}; }
  operator MatrixView() const { return view(); }

  /// The same format, shape and bits.
  friend bool operator==(const Matrix& a, const Matrix& b);

 private:
  const Format* format_ = nullptr;
  Index rows_ = 0;
  Index cols_ = 0;
  Bytes bytes_;
};

}  // namespace wavemma
