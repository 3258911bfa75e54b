#pragma once

#include "wavemma/io/tensors/tensor.h"

namespace wavemma {

/// The operands of a GEMM on a GPU may borrow its memory, and those on the CPU may be pairs. Whatever reads their
/// entries first takes them through this, which copies those and leaves any other tensor as it is.
[[nodiscard]] Tensor on_host(Tensor tensor);

}  // namespace wavemma
