#include "tools/hip/driver/programs.h"

#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <system_error>

#include "wavemma/support/error.h"

namespace wavemma {
namespace {

std::vector<char*> argv_of(std::vector<std::string>& words) {
  std::vector<char*> argv(words.size() + 1);
  for (std::size_t at = 0; at < words.size(); ++at) argv[at] = words[at].data();
  return argv;
}

[[noreturn]] void fail_to_run(const std::string& program, int error) {
  throw Error(fmt::format("cannot run {}: {}", program, std::generic_category().message(error)));
}

}  // namespace

void become_program(std::vector<std::string> words) {
  std::signal(SIGXFSZ, SIG_DFL);  // `main` ignores it, which the program would inherit.
  execvp(words.front().c_str(), argv_of(words).data());
  fail_to_run(words.front(), errno);
}

int wait_for_program(std::vector<std::string> words) {
  pid_t child = 0;
  if (const int error = posix_spawnp(&child, words.front().c_str(), nullptr, nullptr, argv_of(words).data(), environ))
    fail_to_run(words.front(), error);
  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) fail_to_run(words.front(), errno);
  }
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

}  // namespace wavemma
