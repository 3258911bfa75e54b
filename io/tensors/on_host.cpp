#include "wavemma/io/tensors/on_host.h"

#include <utility>

#include "wavemma/sim/gemm/gpu/gpu_gemm.h"

namespace wavemma {

Tensor on_host(Tensor tensor) {
  if (tensor.pairs != Pairs::kNone) return unpack_pairs(std::move(tensor));
  if (!std::exchange(tensor.on_gpu, false)) return tensor;
  // Arrays on a GPU have no negative strides.
  Index entries = tensor.strides.empty() ? tensor.entries() : 1;
  for (std::size_t axis = 0; axis < tensor.strides.size(); ++axis)
    entries += (tensor.shape[axis] - 1) * tensor.strides[axis];
  Bytes extent = Bytes::uninitialized(entries * tensor.format->storage_bytes());
  copy_from_gpu(extent.data(), tensor.borrowed, extent.size());
  if (!tensor.strides.empty()) {
    tensor.borrowed = extent.data();
    tensor = compact(std::move(tensor));
  } else {
    tensor.borrowed = nullptr;
    tensor.bytes = std::move(extent);
  }
  check_tensor(tensor, "an array");
  return tensor;
}

}  // namespace wavemma
