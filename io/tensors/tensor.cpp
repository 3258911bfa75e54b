#include "wavemma/io/tensors/tensor.h"

#include <fmt/format.h>

#include <algorithm>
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

}  // namespace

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
  return {format, bytes.data() + batch * rows * cols * format->storage_bytes(), rows, cols, cols, 1};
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

MatrixView stacked(const Tensor& tensor) {
  const Index cols = tensor.shape.empty() ? 1 : tensor.shape.back();
  return {tensor.format, tensor.bytes.data(), cols == 0 ? 0 : tensor.entries() / cols, cols, cols};
}

void check_memory(double bytes, std::string_view what) {
  constexpr double kGibibyte = 1 << 30;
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
  if (format.width() >= 8) return;
  const auto wide = std::ranges::find_if(
      tensor.bytes, [mask = format.code_mask()](std::byte code) { return std::to_integer<Code>(code) > mask; });
  if (wide != tensor.bytes.end()) {
    throw Error(
        fmt::format("{}: entry {} is {:#x}, too wide for the {} bits of {}; store one code per byte, not packed",
                    source, position_text(tensor.shape, wide - tensor.bytes.begin()), std::to_integer<int>(*wide),
                    format.width(), format.name));
  }
}

Tensor widen_i4(Tensor tensor) {
  for (std::byte& code : tensor.bytes) {
    if (code >= std::byte{8}) code |= std::byte{0xf0};
  }
  tensor.format = &kI8;
  return tensor;
}

}  // namespace wavemma
