// Many products of one shape.
#pragma once

#include <functional>
#include <span>

#include "wavemma/sim/gemm/gemm.h"

namespace wavemma {

/// Gets ever longer starts of D's bytes that are final, while the rest is computed: on any of the threads, but on one
/// at a time. It may never get all of them, or any.
using ResultWatcher = std::function<void(std::span<const std::byte>)>;

/// gemm for each entry, with their D stacked by rows. Threads are shared out over the batch. Throws Error for an empty
/// batch, or if the entries' operands differ in shape or format.
[[nodiscard]] GemmResult gemm_batch(const Datapath& datapath, std::span<const GemmOperands> batch,
                                    const GemmOptions& options = {}, const ResultWatcher& watcher = {});

}  // namespace wavemma
