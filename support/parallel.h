#pragma once

#include <cstdint>
#include <functional>

namespace wavemma {

/// `threads` if it is positive; otherwise the number of CPUs that this process may use.
[[nodiscard]] int thread_count(int threads);

/// Calls body(task, worker) for each task below `count`, on up to thread_count(threads) workers. Worker 0 is the
/// calling thread. After an exception no further task starts, and the first one is rethrown.
void parallel_for(std::int64_t count, int threads, const std::function<void(std::int64_t task, int worker)>& body);

}  // namespace wavemma
