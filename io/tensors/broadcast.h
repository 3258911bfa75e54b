// Batch dimensions. They are broadcast as in NumPy: they are aligned at their ends, and a size of 1 stands for any.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "wavemma/io/tensors/tensor.h"

namespace wavemma {

/// The dimensions before the last `inner` ones.
[[nodiscard]] std::span<const Index> batch_dimensions(const Tensor& tensor, std::size_t inner = 2);

/// Widens `common` to cover `own`. Throws Error, which calls their owner `name`, if they contradict each other.
void broadcast_with(std::vector<Index>& common, std::span<const Index> own, std::string_view name);

/// Which of its own batches a tensor contributes to one of the common ones. Both count in row-major order.
[[nodiscard]] Index own_batch(std::span<const Index> own, std::span<const Index> common, Index batch);

/// Adds a batch's matrix to those before it, in a tensor that has its whole shape already.
void append_batch(Tensor& all, Matrix more);

}  // namespace wavemma
