#include "wavemma/sim/gemm/gpu/memory.h"

#include <algorithm>

namespace wavemma::gpu {
namespace {

/// The bytes from a matrix's lowest entry to its highest. It must not be empty.
std::span<const std::byte> extent_of(const MatrixView& matrix) {
  const Index down = (matrix.rows - 1) * matrix.row_stride;
  const Index across = (matrix.cols - 1) * matrix.col_stride;
  const Index size = matrix.format->storage_bytes();
  return {matrix.data + (std::min<Index>(down, 0) + std::min<Index>(across, 0)) * size,
          static_cast<std::size_t>((std::abs(down) + std::abs(across) + 1) * size)};
}

bool is_same_view(const MatrixView& x, const MatrixView& y) {
  return x.data == y.data && x.row_stride == y.row_stride && x.col_stride == y.col_stride;
}

}  // namespace

FormatTable::FormatTable(Queue& queue) {
  std::vector<Format> formats;
  for (const Format* format : all_formats()) formats.push_back(*format);
  formats_ = upload<Format>(queue, formats);
}

const Format* FormatTable::operator()(const Format* format) const {
  if (format == nullptr) return nullptr;
  const std::span<const Format* const> all = all_formats();
  return formats_.get() + (std::ranges::find(all, *format, [](const Format* one) { return *one; }) - all.begin());
}

Buffer<std::byte> upload_operand(Queue& queue, std::span<Product> products, MatrixView Product::* operand,
                                 LineSpan rows, LineSpan cols) {
  const MatrixView first = products.front().*operand;
  const Index row_count = std::min(rows.end, first.rows) - rows.first;
  const Index col_count = std::min(cols.end, first.cols) - cols.first;
  if (row_count <= 0 || col_count <= 0) return {};
  const Index size = first.format->storage_bytes();

  std::vector<Matrix> copies;
  std::vector<std::span<const std::byte>> pieces;
  std::vector<Index> origins;  // Where each product's entry (0, 0) would be in the buffer.
  Index total = 0;
  MatrixView previous;
  for (std::size_t number = 0; number < products.size(); ++number) {
    MatrixView& view = products[number].*operand;
    if (number != 0 && is_same_view(view, previous)) {
      view = products[number - 1].*operand;
      origins.push_back(origins.back());
      continue;
    }
    previous = view;
    MatrixView part = view.block(rows.first, cols.first, row_count, col_count);
    if (std::ssize(extent_of(part)) > 2 * row_count * col_count * size) part = copies.emplace_back(part);
    const std::span<const std::byte> extent = extent_of(part);
    if (!pieces.empty() && std::to_address(pieces.back().end()) == extent.data()) {
      pieces.back() = {pieces.back().data(), pieces.back().size() + extent.size()};
    } else {
      pieces.push_back(extent);
    }
    view.row_stride = part.row_stride;
    view.col_stride = part.col_stride;
    origins.push_back(total + (part.data - extent.data()) -
                      (rows.first * part.row_stride + cols.first * part.col_stride) * size);
    total += std::ssize(extent);
  }

  Buffer<std::byte> buffer = allocate_buffer<std::byte>(queue, total);
  std::byte* to = buffer.get();
  for (const std::span<const std::byte> piece : pieces) {
    queue.upload(to, piece.data(), piece.size());
    to += piece.size();
  }
  for (std::size_t number = 0; number < products.size(); ++number)
    (products[number].*operand).data = buffer.get() + origins[number];
  return buffer;
}

MatrixView download_matrix(Queue& queue, MatrixView matrix, Bytes& storage) {
  const std::span<const std::byte> extent = extent_of(matrix);
  storage = Bytes::uninitialized(extent.size());
  queue.download(storage.data(), extent.size(), extent.data(), extent.size(), 1);
  matrix.data = storage.data() + (matrix.data - extent.data());
  return matrix;
}

}  // namespace wavemma::gpu
