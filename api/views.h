// A caller's own arrays as matrices.
//
//     gemm(op, {.a = row_major(a, m, k, kBf16), .b = col_major(b, k, n, kBf16)});
//
// A view copies nothing, so the array must outlive it.
#pragma once

#include <cstdint>
#include <string>
#include <type_traits>

#include "wavemma/sim/convert.h"
#include "wavemma/support/error.h"

namespace wavemma {

/// The format of a C++ type. Specialise it for others, such as `__half`; eigen.h does for Eigen's.
template <class T>
inline constexpr const Format* kFormatOf = nullptr;
// clang-format off
template <> inline constexpr const Format* kFormatOf<double> = &kF64;
template <> inline constexpr const Format* kFormatOf<float> = &kF32;
template <> inline constexpr const Format* kFormatOf<std::int8_t> = &kI8;
template <> inline constexpr const Format* kFormatOf<std::uint8_t> = &kU8;
template <> inline constexpr const Format* kFormatOf<std::int16_t> = &kI16;
template <> inline constexpr const Format* kFormatOf<std::uint16_t> = &kU16;
template <> inline constexpr const Format* kFormatOf<std::int32_t> = &kI32;
template <> inline constexpr const Format* kFormatOf<std::uint32_t> = &kU32;
template <> inline constexpr const Format* kFormatOf<std::int64_t> = &kI64;
template <> inline constexpr const Format* kFormatOf<std::uint64_t> = &kU64;
// clang-format on

template <class T>
[[nodiscard]] constexpr const Format& format_of() {
  static_assert(!std::is_same_v<std::integral_constant<const Format*, kFormatOf<T>>,
                                std::integral_constant<const Format*, nullptr>>,
                "this type's format is unknown: pass one, or specialise wavemma::kFormatOf");
  return *kFormatOf<T>;
}

/// Throws Error unless entries of this size can hold codes of `format`. Their `own` format must be that one, an
/// unsigned integer's, or null.
inline void check_entry_type(const Format* own, Index bytes, const Format& format) {
  using std::to_string;
  const std::string name(format.name);
  if (own != nullptr && own->is_signed && *own != container_format(format)) {
    throw Error("an array of " + std::string(own->name) + " does not hold " + name +
                " codes; to_matrix converts values");
  }
  if (bytes != format.storage_bytes()) {
    throw Error("a code of " + name + " takes an entry of " + to_string(format.storage_bytes()) + " byte(s), not of " +
                to_string(bytes));
  }
}

/// Entries that are `row_stride` and `col_stride` entries apart, each holding one code of `format`. Throws Error for a
/// negative size, or a type that cannot hold such codes.
template <class T>
[[nodiscard]] MatrixView strided(const T* data, Index rows, Index cols, Index row_stride, Index col_stride,
                                 const Format& format = format_of<T>()) {
  check_entry_type(kFormatOf<T>, sizeof(T), format);
  if (rows < 0 || cols < 0) throw Error("a matrix cannot be " + std::to_string(rows) + "x" + std::to_string(cols));
  return {&format, reinterpret_cast<const std::byte*>(data), rows, cols, row_stride, col_stride};
}

template <class T>
[[nodiscard]] MatrixView row_major(const T* data, Index rows, Index cols, const Format& format = format_of<T>()) {
  return strided(data, rows, cols, cols, 1, format);
}

template <class T>
[[nodiscard]] MatrixView col_major(const T* data, Index rows, Index cols, const Format& format = format_of<T>()) {
  return strided(data, rows, cols, 1, rows, format);
}

/// A copy in an operand's format, by the rules of to_operand: values are rounded to nearest even, and must fit.
[[nodiscard]] inline Matrix to_matrix(const MatrixView& source, const Format& format) {
  return Matrix(to_operand(source, format).view());
}

}  // namespace wavemma
