// Eigen's matrices in and out. It needs Eigen 3.4 or later.
//
//     const Eigen::MatrixXf d = to_eigen<float>(gemm(op, {.a = view_of(a), .b = view_of(b.transpose())}).d);
#pragma once

#include <Eigen/Core>
#include <algorithm>

#include "wavemma/views.h"

namespace wavemma {

template <>
inline constexpr const Format* kFormatOf<Eigen::half> = &kF16;
template <>
inline constexpr const Format* kFormatOf<Eigen::bfloat16> = &kBf16;

/// A matrix, array, map, block or transpose where it lies, in any storage order. Its storage must outlive the view.
/// With a format, the entries are raw codes, as for `strided`.
template <class Derived>
[[nodiscard]] MatrixView view_of(const Eigen::DenseBase<Derived>& matrix,
                                 const Format& format = format_of<typename Derived::Scalar>()) {
  static_assert((Derived::Flags & Eigen::DirectAccessBit) != 0, "this expression has no storage; use to_matrix");
  const Derived& stored = matrix.derived();
  return strided(stored.data(), stored.rows(), stored.cols(), stored.rowStride(), stored.colStride(), format);
}

/// Any expression, evaluated and converted to an operand's format.
template <class Derived>
[[nodiscard]] Matrix to_matrix(const Eigen::DenseBase<Derived>& expression,
                               const Format& format = format_of<typename Derived::Scalar>()) {
  return to_matrix(view_of(typename Derived::PlainObject(expression)), format);
}

template <class Scalar>
using EigenMatrix = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// A copy. If Scalar has the matrix's format, the bits are kept, NaNs included. Throws Error if a value would change.
template <class Scalar>
[[nodiscard]] EigenMatrix<Scalar> to_eigen(const MatrixView& source) {
  if (!source.present()) throw Error("to_eigen was given an absent matrix");
  const Format& format = format_of<Scalar>();
  const bool same_bits = format == container_format(*source.format);
  const Converted copy = same_bits ? Converted{Matrix(source), {}} : convert(source, format);
  if (copy.losses.changed != 0) {
    throw Error(std::string(format.name) + " cannot hold this " + std::string(source.format->name) +
                " matrix: " + to_string(copy.losses) + "; round it with convert first");
  }
  EigenMatrix<Scalar> result(source.rows, source.cols);
  std::ranges::copy(copy.matrix.bytes(), reinterpret_cast<std::byte*>(result.data()));
  return result;
}

}  // namespace wavemma
