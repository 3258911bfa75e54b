// A GEMM's memory on the GPU, and the copies to and from it.
#pragma once

#include <span>
#include <vector>

#include "wavemma/sim/gemm/gpu/queue.h"

namespace wavemma::gpu {

template <class T>
[[nodiscard]] Buffer<T> upload(Queue& queue, std::span<const T> entries) {
  Buffer<T> buffer = allocate_buffer<T>(queue, std::ssize(entries));
  if (buffer != nullptr) queue.upload(buffer.get(), entries.data(), entries.size_bytes());
  return buffer;
}

/// Every format, on the GPU.
class FormatTable {
 public:
  explicit FormatTable(Queue& queue);
  /// Null stays null.
  [[nodiscard]] const Format* operator()(const Format* format) const;

 private:
  Buffer<Format> formats_;
};

/// The lines from `first` to below `end`; by default, all.
struct LineSpan {
  Index first = 0;
  Index end = INT64_MAX;
};

/// Copies a part of each product's `operand` from the host, and points the view at that. Only that part may be read.
[[nodiscard]] Buffer<std::byte> upload_operand(Queue& queue, std::span<Product> products, MatrixView Product::* operand,
                                               LineSpan rows, LineSpan cols);

/// Copies a matrix from the GPU to `storage`, and returns its view there.
[[nodiscard]] MatrixView download_matrix(Queue& queue, MatrixView matrix, Bytes& storage);

}  // namespace wavemma::gpu
