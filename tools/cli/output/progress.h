// Long runs: a progress bar, and stopping them without leaving part of a file behind.
#pragma once

#include <chrono>
#include <functional>

namespace wavemma {

/// Appears on standard error after half a second, if that is a terminal, and is erased at the end.
class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  /// For GemmOptions::progress. It may be called as long as the bar lives.
  [[nodiscard]] std::function<bool(double)> callback();
  [[nodiscard]] double seconds() const;

 private:
  void show(double done);

  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  double next_drawing_ = 0.5;
};

/// From now on Ctrl-C ends the program at once with Exit::kInterrupted, unless a WritingFiles lives.
void stop_on_interrupt();

[[nodiscard]] bool was_interrupted();

/// While one lives, the first Ctrl-C or SIGTERM waits for before_commit(), so that temporary files can be removed.
class WritingFiles {
 public:
  WritingFiles();
  WritingFiles(const WritingFiles&) = delete;
  WritingFiles& operator=(const WritingFiles&) = delete;
  ~WritingFiles();

  /// Throws Cancelled if such a signal came.
  static void before_commit();
};

/// Returns work(), which may make temporary files and remove them. An interruption waits until it has.
auto with_temporary_files(const auto& work) {
  const WritingFiles writing;
  auto result = work();
  WritingFiles::before_commit();
  return result;
}

}  // namespace wavemma
