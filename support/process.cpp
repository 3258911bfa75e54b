#include "wavemma/support/process.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <optional>
#include <sstream>
#include <system_error>
#include <vector>

#include "wavemma/support/error.h"
#include "wavemma/support/text.h"

extern char** environ;

namespace wavemma {
namespace {

std::string cause(int error) { return std::generic_category().message(error); }

bool is_program(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0;
}

std::optional<std::string> locate(const Tool& tool) {
  const std::string_view chosen = environment(tool.variable);
  const std::filesystem::path program = chosen.empty() ? tool.program : chosen;
  if (program.has_parent_path()) return is_program(program) ? std::optional(program.string()) : std::nullopt;
  for (const std::string_view folder : split(environment("PATH"), ':')) {
    if (!folder.empty() && is_program(folder / program)) return folder / program;
  }
  return std::nullopt;
}

[[noreturn]] void fail_missing(const Tool& tool) {
  const std::string_view chosen = environment(tool.variable);
  if (!chosen.empty()) {
    throw MissingPart(
        fmt::format("{} names '{}', which is not a program; it should name {}", tool.variable, chosen, tool.program));
  }
  throw MissingPart(fmt::format("{} is not installed. Install it (Debian's package is {}), or set {} to its path",
                                tool.program, tool.package, tool.variable));
}

/// Starts the program with no input, and with all its output going to the file `log`.
pid_t start(std::vector<std::string> words, const std::string& log) {
  std::vector<char*> argv;
  argv.reserve(words.size() + 1);
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, log.c_str(), O_WRONLY | O_CREAT, S_IRUSR | S_IWUSR);
  posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
  pid_t child = 0;
  const int error = posix_spawn(&child, argv.front(), &files, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) throw Error(fmt::format("cannot run {}: {}", words.front(), cause(error)));
  return child;
}

}  // namespace

std::string_view environment(std::string_view name) {
  const char* value = std::getenv(std::string(name).c_str());
  return value != nullptr ? value : "";
}

std::string path_of(const Tool& tool) {
  std::optional<std::string> program = locate(tool);
  if (!program) fail_missing(tool);
  return std::move(*program);
}

bool is_replaced(const Tool& tool) { return !environment(tool.variable).empty(); }

bool is_installed(const Tool& tool) { return locate(tool).has_value(); }

ToolResult run_tool(const Tool& tool, std::span<const std::string> arguments) {
  const std::string program = path_of(tool);
  std::vector<std::string> words{program};
  words.insert(words.end(), arguments.begin(), arguments.end());

  const TemporaryFolder folder;
  const pid_t child = start(std::move(words), folder.path("log"));
  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) throw Error(fmt::format("cannot wait for {}: {}", program, cause(errno)));
  }
  ToolResult result{.succeeded = WIFEXITED(status) && WEXITSTATUS(status) == 0, .output = folder.read("log")};
  if (WIFSIGNALED(status)) result.output += fmt::format("{} was ended by signal {}\n", program, WTERMSIG(status));
  return result;
}

TemporaryFolder::TemporaryFolder() {
  const std::string_view parent = environment("TMPDIR").empty() ? "/tmp" : environment("TMPDIR");
  std::string name = std::filesystem::absolute(parent) / "wavemma-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    throw Error(fmt::format("cannot make a temporary folder in {}: {}. Set TMPDIR to another", parent, cause(errno)));
  }
  folder_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

std::string TemporaryFolder::write(std::string_view name, std::string_view content) {
  const std::filesystem::path file = folder_ / name;
  std::filesystem::create_directories(file.parent_path());
  std::ofstream stream(file, std::ios::binary);
  if (!(stream << content).flush()) throw Error(fmt::format("{}: cannot write: {}", file.string(), cause(errno)));
  return file;
}

std::string TemporaryFolder::read(std::string_view name) const {
  const std::ifstream stream(folder_ / name, std::ios::binary);
  if (!stream) throw Error(fmt::format("{}: cannot read: {}", path(name), cause(errno)));
  std::ostringstream content;
  content << stream.rdbuf();
  return std::move(content).str();
}

}  // namespace wavemma
