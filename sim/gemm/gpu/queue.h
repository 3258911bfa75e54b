// The interface of the optional modules, which are built from module/ for CUDA and for HIP.
#pragma once

#include <cstddef>
#include <memory>

#include "wavemma/sim/gemm/gpu/jobs.h"

namespace wavemma::gpu {

/// A stream of the calling thread's current GPU. Work is done in the order of the calls, which need not wait for it.
/// Any of them may throw Error.
class Queue {
 public:
  Queue() = default;
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  virtual ~Queue() = default;

  /// Whether the address is in this GPU's memory, or in managed memory. Throws Error if it is in another's.
  [[nodiscard]] virtual bool holds(const void* address) const = 0;
  /// What `allocate` could still give.
  [[nodiscard]] virtual std::size_t available_bytes() const = 0;
  [[nodiscard]] virtual void* allocate(std::size_t bytes) = 0;
  virtual void release(void* memory) noexcept = 0;
  virtual void clear(void* memory, std::size_t bytes) = 0;
  /// The host's memory may be used again on return.
  virtual void upload(void* to, const void* from, std::size_t bytes) = 0;
  /// Copies `rows` rows of `bytes` each, which lie one after another on the GPU, and waits for them.
  virtual void download(void* to, std::size_t pitch, const void* from, std::size_t bytes, std::size_t rows) = 0;
  /// Waits for every stream of the GPU.
  virtual void wait_for_all() = 0;
  virtual void run(const RunJob& job) = 0;
  virtual void apply(const ElementJob& job) = 0;
};

struct Release {
  Queue* queue = nullptr;
  void operator()(void* memory) const { queue->release(memory); }
};

/// Work that is already in the queue may go on using it after its release.
template <class T>
using Buffer = std::unique_ptr<T, Release>;

template <class T>
[[nodiscard]] Buffer<T> allocate_buffer(Queue& queue, Index count) {
  return {count == 0 ? nullptr : static_cast<T*>(queue.allocate(count * sizeof(T))), {&queue}};
}

/// A module's one symbol has this name and type. It throws MissingPart if there is no GPU. The module keeps up to
/// `kept_bytes` of the memory that it is given back, so that the next GEMM need not map it again.
inline constexpr const char* kOpenQueueSymbol = "wavemma_open_queue_1";
using OpenQueue = Queue*(void* stream, std::size_t kept_bytes);

}  // namespace wavemma::gpu
