#pragma once

#include <atomic>
#include <mutex>
#include <vector>

#include "wavemma/layouts/matrix.h"

namespace wavemma {

/// Follows how many of the first tasks are finished, while threads finish them in any order.
class FinishedStart {
 public:
  explicit FinishedStart(Index tasks) : finished_(tasks) {}

  /// Marks the task, and calls report(count of the first tasks that are finished), unless another thread is doing so.
  template <class Report>
  void finish(Index task, const Report& report) {
    finished_[task] = true;
    const std::unique_lock lock(reporting_, std::try_to_lock);
    if (!lock) return;
    while (count_ < std::ssize(finished_) && finished_[count_]) ++count_;
    report(count_);
  }

 private:
  std::vector<std::atomic<bool>> finished_;
  std::mutex reporting_;
  Index count_ = 0;
};

}  // namespace wavemma
