#include "wavemma/io/tensors/tensor.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>
#include <numeric>
#include <utility>

#include "wavemma/support/error.h"
#include "wavemma/support/memory_limit.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

/// `[2][5]`.
std::string position_text(std::span<const Index> shape, Index entry) {
  std::string text;
  for (; !shape.empty(); shape = shape.first(shape.size() - 1)) {
    text.insert(0, fmt::format("[{}]", entry % shape.back()));
    entry /= shape.back();
  }
  return text;
}

std::vector<Index> row_major_strides(std::span<const Index> shape) {
  std::vector<Index> strides(shape.size());
  std::exclusive_scan(shape.rbegin(), shape.rend(), strides.rbegin(), Index{1}, std::multiplies());
  return strides;
}

void swap_last_axes(Tensor& tensor) {
  if (tensor.strides.empty()) tensor.strides = row_major_strides(tensor.shape);
  std::swap(tensor.shape.back(), tensor.shape.rbegin()[1]);
  std::swap(tensor.strides.back(), tensor.strides.rbegin()[1]);
}

}  // namespace

Index entries_in(std::span<const Index> shape) {
  return std::accumulate(shape.begin(), shape.end(), Index{1}, std::multiplies());
}

Index Tensor::offset_of(Index position, std::size_t axes) const {
  Index offset = 0;
  for (; axes > 1; --axes) {
    offset += position % shape[axes - 1] * strides[axes - 1];
    position /= shape[axes - 1];
  }
  return axes == 0 ? 0 : offset + position * strides[0];
}

Index Tensor::batches() const {
  Index count = 1;
  for (std::size_t axis = 0; axis + 2 < shape.size(); ++axis) count *= shape[axis];
  return count;
}

MatrixView Tensor::matrix(Index batch) const {
  if (batch < 0 || batch >= batches()) {
    throw Error(fmt::format("a {} tensor has no matrix number {}", shape_text(shape), batch));
  }
  const Index cols = shape.empty() ? 1 : shape.back();
  const Index rows = shape.size() < 2 ? 1 : shape[shape.size() - 2];
  if (strides.empty()) return {format, data() + batch * rows * cols * format->storage_bytes(), rows, cols, cols, 1};
  if (shape.size() == 1) return {format, data(), 1, cols, 0, strides[0]};
  const std::size_t axis = shape.size() - 2;
  return {
      format, data() + offset_of(batch, axis) * format->storage_bytes(), rows, cols, strides[axis], strides[axis + 1],
      pairs};
}

Tensor compact(Tensor tensor) {
  if (tensor.is_compact()) return tensor;
  Bytes bytes = Bytes::uninitialized(tensor_bytes(*tensor.format, tensor.shape, "an array"));
  for (Index batch = 0; batch < tensor.batches() && !bytes.empty(); ++batch) {
    copy_codes(tensor.matrix(batch), &bytes[bytes.size() / tensor.batches() * batch]);
  }
  tensor.bytes = std::move(bytes);
  tensor.borrowed = nullptr;
  tensor.strides.clear();
  tensor.pairs = Pairs::kNone;
  return tensor;
}

Tensor to_tensor(Matrix matrix) {
  Tensor tensor{.format = &matrix.format(), .shape = {matrix.rows(), matrix.cols()}};
  tensor.bytes = std::move(matrix).release();
  return tensor;
}

std::string shape_text(std::span<const Index> shape) {
  return shape.empty() ? "scalar" : fmt::format("{}", fmt::join(shape, "x"));
}

std::vector<Index> parse_shape(std::string_view text) {
  std::vector<Index> shape;
  const std::string lower = to_lower(text);
  for (const std::string_view piece : split(lower, 'x')) {
    const auto size = parse_integer(piece);
    if (!size || *size < 0) throw Error(fmt::format("'{}' is not a shape; write one like 64x128", text));
    shape.push_back(*size);
  }
  return shape;
}

Index tensor_bytes(const Format& format, std::span<const Index> shape, std::string_view source) {
  if (shape.size() > kMaxDimensions) {
    throw Error(fmt::format("{}: {} dimensions are more than the limit of {}", source, shape.size(), kMaxDimensions));
  }
  // A zero excuses no other dimension: callers multiply them and loop over them.
  Index bytes = format.storage_bytes();
  for (const Index size : shape) {
    if (size < 0) throw Error(fmt::format("{}: the shape {} has a negative size", source, shape_text(shape)));
    if (size > kMaxTensorBytes / bytes) {
      throw Error(fmt::format("{}: a {} tensor of {} is larger than the limit of {} GiB", source, shape_text(shape),
                              format.name, kMaxTensorBytes >> 30));
    }
    bytes *= std::max<Index>(size, 1);
  }
  return std::ranges::count(shape, 0) == 0 ? bytes : 0;
}

bool is_stackable(const Tensor& tensor) { return tensor.strides.empty() || tensor.batches() == 1; }

MatrixView stacked(const Tensor& tensor) {
  if (!tensor.strides.empty()) return tensor.matrix();
  const Index cols = tensor.shape.empty() ? 1 : tensor.shape.back();
  return {tensor.format, tensor.data(), cols == 0 ? 0 : tensor.entries() / cols, cols, cols};
}

void check_memory(double bytes, std::string_view what) {
  constexpr double kGibibyte = 1 << 30;
  constexpr double kNotWorthAsking = 1 << 20;
  if (bytes < kNotWorthAsking) return;
  const auto memory = static_cast<double>(memory_limit());
  if (bytes <= memory) return;
  throw Error(fmt::format("{} would take {:.1f} GiB, and this process may use {:.1f} GiB of memory", what,
                          bytes / kGibibyte, memory / kGibibyte));
}

void check_tensor(const Tensor& tensor, std::string_view source) {
  const Format& format = *tensor.format;
  const Index needed = tensor_bytes(format, tensor.shape, source);
  if (std::ssize(tensor.bytes) != needed) {
    throw Error(fmt::format("{}: a {} tensor of {} takes {} bytes, not {}", source, shape_text(tensor.shape),
                            format.name, needed, tensor.bytes.size()));
  }
  if (codes_fit(stacked(tensor))) return;
  const auto* const wide = std::ranges::find_if(
      tensor.bytes, [mask = format.code_mask()](std::byte code) { return std::to_integer<Code>(code) > mask; });
  throw Error(fmt::format("{}: entry {} is {:#x}, too wide for the {} bits of {}; store one code per byte, not packed",
                          source, position_text(tensor.shape, wide - tensor.bytes.begin()), std::to_integer<int>(*wide),
                          format.width(), format.name));
}

Bytes unpack_nibbles(std::span<const std::byte> packed) {
  Bytes codes = Bytes::uninitialized(2 * packed.size());
  const auto spread = [](std::byte pair) {
    const auto bits = std::to_integer<std::uint16_t>(pair);
    return static_cast<std::uint16_t>((bits | bits << 4) & 0x0f0f);
  };
  // Compilers turn a loop of a known length over a copy into SIMD code.
  std::array<std::byte, 64> pairs{};
  std::byte* const out = codes.data();
  const Index whole = std::ssize(packed) / std::ssize(pairs) * std::ssize(pairs);
  for (Index first = 0; first < whole; first += std::ssize(pairs)) {
    std::memcpy(pairs.data(), &packed[first], pairs.size());
    for (Index i = 0; i < std::ssize(pairs); ++i) store_entry(out, first + i, spread(pairs[i]));
  }
  for (Index i = whole; i < std::ssize(packed); ++i) store_entry(out, i, spread(packed[i]));
  return codes;
}

Tensor as_pairs(Tensor bytes, const Format& format, Pairs pairs) {
  if (bytes.strides.empty()) bytes.strides = row_major_strides(bytes.shape);
  bytes.shape.rbegin()[pairs == Pairs::kInRows ? 0 : 1] *= 2;
  bytes.format = &format;
  bytes.pairs = pairs;
  return bytes;
}

Tensor unpack_pairs(Tensor tensor) {
  const bool in_columns = std::exchange(tensor.pairs, Pairs::kNone) == Pairs::kInColumns;
  if (in_columns) swap_last_axes(tensor);
  Tensor codes{tensor.format, tensor.shape};
  tensor.shape.back() /= 2;
  if (tensor.strides != row_major_strides(tensor.shape)) tensor = compact(std::move(tensor));
  codes.bytes = unpack_nibbles({tensor.data(), static_cast<std::size_t>(tensor.entries())});
  if (in_columns) swap_last_axes(codes);
  return codes;
}

Tensor widen_i4(Tensor tensor) {
  for (std::byte& code : tensor.bytes) {
    if (code >= std::byte{8}) code |= std::byte{0xf0};
  }
  tensor.format = &kI8;
  return tensor;
}

}  // namespace wavemma
