#pragma once

#include <functional>

#include "wavemma/layouts/matrix.h"

namespace wavemma {

/// `threads` if it is positive; otherwise the number of processors that this process may use.
[[nodiscard]] int thread_count(int threads);

/// Calls body(task, worker) for each task below `count`, on up to thread_count(threads) workers. Worker 0 is the
/// calling thread. After an exception no further task starts, and the first one is rethrown.
void parallel_for(Index count, int threads, const std::function<void(Index task, int worker)>& body);

}  // namespace wavemma
