#include "tools/hip/runtime/verdict.h"

#include <dlfcn.h>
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

int final_status(int status) {
  if (status % 256 != 0 || failed_process != getpid()) return status;
  say("the exit status is 1 because of the errors above");
  failed_process = 0;
  return 1;
}

void change_exit_status(int status, void* /*unused*/) {
  if (final_status(status) != status) std::exit(1);  // glibc goes on with the remaining handlers.
}

[[noreturn]] void exit_by(const char* function, int status) {
  reinterpret_cast<void (*)(int)>(dlsym(RTLD_NEXT, function))(final_status(status));
  std::abort();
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

// These ways out run no exit handler, so the runtime stands before the C library's.
[[gnu::visibility("default")]] void exit_at_once(int status) asm("_exit");
[[gnu::visibility("default")]] void exit_at_once_in_c(int status) asm("_Exit");
[[gnu::visibility("default")]] void exit_quickly(int status) asm("quick_exit");
void exit_at_once(int status) { exit_by("_exit", status); }
void exit_at_once_in_c(int status) { exit_by("_Exit", status); }
void exit_quickly(int status) { exit_by("quick_exit", status); }

}  // namespace wavemma::hip
