// Picks the command, and turns whatever goes wrong into a message and an exit status.
#include <fmt/format.h>

#include <csignal>
#include <cstdio>
#include <new>
#include <span>
#include <string>
#include <system_error>
#include <vector>

#include "tools/cli/commands.h"
#include "tools/cli/output/printing.h"
#include "tools/cli/output/progress.h"
#include "wavemma/support/error.h"
#include "wavemma/support/memory_limit.h"
#include "wavemma/support/text.h"
#include "wavemma/support/version.h"

namespace wavemma {
namespace {

/// Set when the reader of our output has gone. Dying of the signal would leave temporary files behind.
volatile std::sig_atomic_t pipe_closed = 0;

Exit run_command(std::span<const Command> commands, std::string_view name, std::span<const std::string> words) {
  std::vector<std::string> names;
  for (const Command& command : commands) {
    if (command.name == to_lower(name)) return CommandLine(command.name, command.declare).run(words);
    names.emplace_back(command.name);
  }
  if (name.starts_with('-')) {
    throw Error(fmt::format("a command must come before {}: one of {}", excerpt(name), fmt::join(names, ", ")));
  }
  throw Error(fmt::format("unknown command '{}'; the nearest is '{}'. The commands are {}", excerpt(name),
                          nearest_names(name, names).front(), fmt::join(names, ", ")));
}

void print_overview(std::span<const Command> commands) {
  fmt::print(
      "wavemma: where AMD's GPU matrix instructions keep each element, and which bits they compute\n\n"
      "Usage: wavemma COMMAND [OPTIONS]\n"
      "       wavemma COMMAND --help\n"
      "       wavemma --version\n\n"
      "Commands:\n");
  std::string examples;
  for (const auto& [name, declare] : commands) {
    const CommandLine line(name, declare);
    print_wrapped(fmt::format("  {:12}", name), line.summary());
    examples += line.first_example();
  }
  fmt::print("\nExamples:\n{}", examples);
  fmt::print("\nExit status: 0 success, 1 a comparison found a difference, 2 bad usage or input, 3 no GPU or LLVM.\n");
}

Exit dispatch(std::span<const std::string> words) {
  const std::vector<Command> commands = all_commands();
  if (words.empty()) {
    print_overview(commands);
    return Exit::kBadInput;
  }
  const std::string first = to_lower(words.front());
  const bool wants_help = first == "--help" || first == "-h" || first == "help";
  if (const std::size_t most = wants_help ? 2 : 1; (wants_help || first == "--version") && words.size() > most) {
    throw Error(fmt::format("unexpected argument '{}' after {}", excerpt(words[most]), first));
  }
  if (first == "--version") {
    fmt::print("wavemma {}\n", version());
  } else if (!wants_help) {
    return run_command(commands, words.front(), words.subspan(1));
  } else if (words.size() > 1) {
    return run_command(commands, words[1], {{"--help"}});
  } else {
    print_overview(commands);
  }
  return Exit::kSuccess;
}

Exit report_interruption() {
  print_error("interrupted");
  return Exit::kInterrupted;
}

Exit fail(std::string_view message) {
  if (pipe_closed != 0) return Exit::kClosedPipe;
  // Ctrl-C reaches a compiler too, whose failure is then not the cause.
  if (was_interrupted()) return report_interruption();
  print_error(message);
  return Exit::kBadInput;
}

Exit run_program(std::span<char*> words) try {
  const Exit status = dispatch(std::vector<std::string>(words.begin(), words.end()));
  flush_output();
  return status;
} catch (const Cancelled&) {
  return report_interruption();
} catch (const std::bad_alloc&) {
  return fail(
      fmt::format("out of memory: this needs more than the {} MiB that the process may use", memory_limit() >> 20));
} catch (const std::system_error& error) {
  return fail(std::ferror(stdout) != 0 ? "standard output: cannot write: " + error.code().message() : error.what());
} catch (const MissingPart& error) {
  print_error(error.what());
  return Exit::kMissingPart;
} catch (const Error& error) {
  return fail(error.what());
} catch (const std::exception& error) {
  return fail(fmt::format("internal error: {}", error.what()));
}

}  // namespace
}  // namespace wavemma

int main(int argc, char** argv) {
  std::signal(SIGPIPE, [](int /*signal*/) { wavemma::pipe_closed = 1; });
  wavemma::stop_on_interrupt();
  std::signal(SIGXFSZ, SIG_IGN);  // A write beyond `ulimit -f` then fails like one to a full disk.
  return static_cast<int>(wavemma::run_program(std::span(argv, argc).subspan(argc > 0 ? 1 : 0)));
}
