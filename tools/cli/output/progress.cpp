#include "tools/cli/output/progress.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <string_view>

#include "tools/cli/usage/command_line.h"
#include "wavemma/support/progress.h"

namespace wavemma {
namespace {

// A signal handler can reach nothing but globals.
std::atomic<bool> bar_is_shown = false;
std::atomic<bool> is_writing = false;
std::atomic<bool> interrupted = false;

/// Safe in a signal handler.
void write_to_stderr(std::string_view text) {
  [[maybe_unused]] const auto written = write(STDERR_FILENO, text.data(), text.size());
}

void erase_bar() {
  if (bar_is_shown.exchange(false)) write_to_stderr("\r\033[K");
}

void on_interrupt(int /*signal*/) {
  if (is_writing && !interrupted.exchange(true)) return;
  erase_bar();
  write_to_stderr("wavemma: interrupted\n");
  _exit(static_cast<int>(Exit::kInterrupted));
}

std::string duration_text(double seconds) {
  return seconds < 100 ? fmt::format("{:.0f} s", seconds) : fmt::format("{:.0f} min", seconds / 60);
}

}  // namespace

ProgressBar::~ProgressBar() { erase_bar(); }

std::function<bool(double)> ProgressBar::callback() {
  if (isatty(STDERR_FILENO) == 0) return {};
  return [this](double done) {
    show(done);
    return true;
  };
}

double ProgressBar::seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

void ProgressBar::show(double done) {
  constexpr int kWidth = 30;
  const double now = seconds();
  if (now < next_drawing_ || !(done > 0)) return;
  next_drawing_ = now + 0.1;
  done = std::min(done, 1.0);
  bar_is_shown = true;
  write_to_stderr(fmt::format("\r[{:{}}] {:3.0f}%  {} left\033[K", std::string(static_cast<int>(done * kWidth), '#'),
                              kWidth, 100 * done, duration_text(now / done - now)));
}

void stop_on_interrupt() {
  // A shell's background jobs ignore Ctrl-C, and must go on doing so.
  if (std::signal(SIGINT, on_interrupt) == SIG_IGN) std::signal(SIGINT, SIG_IGN);
}

bool was_interrupted() { return interrupted; }

WritingFiles::WritingFiles() {
  is_writing = true;
  std::signal(SIGTERM, on_interrupt);
}

WritingFiles::~WritingFiles() {
  std::signal(SIGTERM, SIG_DFL);
  is_writing = false;
}

void WritingFiles::before_commit() {
  if (interrupted) throw Cancelled();
}

}  // namespace wavemma
