#include "tools/hip/runtime/verdict.h"

#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <set>
#include <string>

namespace wavemma::hip {
namespace {

/// Not a flag, so that a forked child does not answer for its parent.
std::atomic<pid_t> failed_process = 0;

void change_exit_status(int status, void* /*unused*/) {
  if (status % 256 != 0 || failed_process != getpid()) return;
  say("the exit status is 1 because of the errors above");
  std::exit(1);  // glibc goes on with the remaining handlers.
}

/// Handlers run in reverse, so this one follows the program's own destructors, which may launch kernels.
[[gnu::constructor]] void watch_exit() { on_exit(change_exit_status, nullptr); }

}  // namespace

void say(std::string_view message) {
  std::fflush(stdout);
  std::fprintf(stderr, "wavemma: %s\n", std::string(message).c_str());
}

void fail(std::string_view message) {
  static std::mutex mutex;
  static std::set<std::string> said;
  const std::scoped_lock lock(mutex);
  if (said.emplace(message).second) say(message);
  count_error();
}

void count_error() { failed_process = getpid(); }

/// The linker puts this in the place of __cxa_atexit. No static object of this library is then ever destroyed, so a
/// program's destructors may call HIP whenever they run.
int never_destroy(void (*)(void*), void*, void*) asm("__wrap___cxa_atexit");
int never_destroy(void (* /*destructor*/)(void*), void* /*object*/, void* /*library*/) { return 0; }

}  // namespace wavemma::hip
