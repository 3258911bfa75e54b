// Arrays of any number of dimensions, as files hold them.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "wavemma/isa/formats/format.h"
#include "wavemma/layouts/matrix.h"

namespace wavemma {

inline constexpr Index kMaxTensorBytes = Index{64} << 30;
inline constexpr int kMaxDimensions = 64;

[[nodiscard]] Index entries_in(std::span<const Index> shape);

/// Little-endian, one code per entry. The library makes only *compact* tensors, whose `bytes` are their codes in
/// row-major order, and expects those. The exceptions are a GEMM's operands and the sources of quantizers.
struct Tensor {
  const Format* format = nullptr;
  std::vector<Index> shape;
  Bytes bytes;
  /// The file gave raw codes and no number type. `format` is then the unsigned integer format of their size.
  bool untyped = false;
  /// It was read from numbers in text that names no type, so its format is only the widest.
  bool format_is_default = false;
  /// If not null, the first entry is here, in someone else's memory.
  const std::byte* borrowed = nullptr;
  /// In entries, for each dimension. Empty for row-major order.
  std::vector<Index> strides;
  /// Of its matrices, which then have strides. See on_host.
  Pairs pairs = Pairs::kNone;
  /// The borrowed memory is a GPU's. See on_host.
  bool on_gpu = false;

  [[nodiscard]] bool is_compact() const { return borrowed == nullptr && strides.empty(); }
  [[nodiscard]] const std::byte* data() const { return borrowed != nullptr ? borrowed : bytes.data(); }
  [[nodiscard]] Index entries() const {
    return is_compact() ? std::ssize(bytes) / format->storage_bytes() : entries_in(shape);
  }
  /// The code at a row-major position.
  [[nodiscard]] Code at(Index entry) const {
    const Index offset = strides.empty() ? entry : offset_of(entry, shape.size());
    return with_storage_type(*format, [&]<class T>(T) -> Code { return load_entry<T>(data(), offset); });
  }
  /// For a compact tensor.
  void set(Index entry, Code code) {
    with_storage_type(*format, [&]<class T>(T) { store_entry(bytes.data(), entry, static_cast<T>(code)); });
  }

  /// The product of all dimensions but the last two.
  [[nodiscard]] Index batches() const;
  /// The last two dimensions. A vector is one row, and a scalar 1x1. Throws Error if there is no such batch.
  [[nodiscard]] MatrixView matrix(Index batch = 0) const;

 private:
  /// By the strides, for a row-major position within the first `axes` dimensions.
  [[nodiscard]] Index offset_of(Index position, std::size_t axes) const;
};

/// The tensor with its own codes in row-major order. It copies only if it must.
[[nodiscard]] Tensor compact(Tensor tensor);

[[nodiscard]] Tensor to_tensor(Matrix matrix);

/// Whether the tensor is one matrix, or in row-major order.
[[nodiscard]] bool is_stackable(const Tensor& tensor);
/// All the rows of such a tensor as one matrix.
[[nodiscard]] MatrixView stacked(const Tensor& tensor);

/// `2x64x64`, or `scalar`.
[[nodiscard]] std::string shape_text(std::span<const Index> shape);
/// Reads `2x64x64`. Throws Error for anything else.
[[nodiscard]] std::vector<Index> parse_shape(std::string_view text);

/// The storage that a tensor takes. Throws Error, naming `source`, if the shape is negative or beyond the limits.
[[nodiscard]] Index tensor_bytes(const Format& format, std::span<const Index> shape, std::string_view source);

/// Throws Error, naming `what`, if that is more than the machine has. The system may grant it, then kill the process.
void check_memory(double bytes, std::string_view what);

/// Throws Error, naming `source`, unless the storage fits the shape and every code fits the format's width.
void check_tensor(const Tensor& tensor, std::string_view source);

/// Two 4-bit codes of each byte, the low one first.
[[nodiscard]] Bytes unpack_nibbles(std::span<const std::byte> packed);

/// A view of a tensor's bytes as pairs of 4-bit codes. It has at least two dimensions, and some entries.
[[nodiscard]] Tensor as_pairs(Tensor bytes, const Format& format, Pairs pairs);
/// A copy with a byte for each code. Codes that were pairs are adjacent.
[[nodiscard]] Tensor unpack_pairs(Tensor tensor);

/// The values of an i4 tensor as i8, for files that have no narrower integer.
[[nodiscard]] Tensor widen_i4(Tensor tensor);

}  // namespace wavemma
