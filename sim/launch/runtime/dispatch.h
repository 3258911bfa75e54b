// What the threads of one launch share.
#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <set>

#include "wavemma/sim/launch/runtime/global_memory.h"

namespace wavemma {

/// Hands out workgroups in ascending order.
class WorkgroupQueue {
 public:
  explicit WorkgroupQueue(std::int64_t count) : count_(count) {}

  [[nodiscard]] std::optional<std::int64_t> take() {
    const std::scoped_lock lock(mutex_);
    if (next_ == count_ || last_ != kAll) return std::nullopt;
    running_.insert(next_);
    return next_++;
  }

  void finish(std::int64_t workgroup) {
    const std::scoped_lock lock(mutex_);
    running_.erase(workgroup);
    finished_.notify_all();
  }

  void wait_for_all_before(std::int64_t workgroup) {
    std::unique_lock lock(mutex_);
    finished_.wait(lock, [&] { return *running_.begin() == workgroup; });
  }

  /// Those up to `workgroup` run to their end, so the first failure is the same in every run. -1 stops all.
  void stop_after(std::int64_t workgroup) {
    const std::scoped_lock lock(mutex_);
    last_ = std::min(last_.load(), workgroup);
  }
  [[nodiscard]] bool is_stopped(std::int64_t workgroup) const { return workgroup > last_; }
  [[nodiscard]] bool completes() const { return last_ == kAll; }

  [[nodiscard]] double fraction_done() {
    const std::scoped_lock lock(mutex_);
    return static_cast<double>(next_ - std::ssize(running_)) / static_cast<double>(count_);
  }

 private:
  static constexpr std::int64_t kAll = INT64_MAX;

  std::mutex mutex_;
  std::condition_variable finished_;
  std::int64_t count_;
  std::int64_t next_ = 0;
  std::set<std::int64_t> running_;
  std::atomic<std::int64_t> last_ = kAll;
};

struct Dispatch {
  const Program& program;
  const LaunchOptions& options;
  GlobalMemory memory;
  WorkgroupQueue queue;
};

}  // namespace wavemma
