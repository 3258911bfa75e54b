#include <fmt/core.h>

#include <cstdlib>

#include "tools/cli/usage/command_line.h"
#include "tools/hip/driver/installation.h"
#include "tools/hip/driver/programs.h"
#include "wavemma/isa/targets/target.h"
#include "wavemma/support/error.h"
#include "wavemma/support/process.h"

namespace wavemma {
namespace {

struct ExecArgs {
  std::vector<std::string> command;
  std::optional<std::string> target;
  std::optional<double> time_limit;
  std::optional<int> threads;
  std::optional<int> devices;
  bool no_race_check = false;
  bool strict = false;
};

void set_variable(const char* name, const auto& value) { setenv(name, fmt::format("{}", value).c_str(), 1); }

Exit run_exec(const ExecArgs& args) {
  if (args.target) {
    std::ignore = find_target(*args.target);
    set_variable("WAVEMMA_TARGET", *args.target);
  }
  if (args.time_limit && *args.time_limit < 0) throw Error("--time-limit takes seconds, or 0 for none");
  if (args.time_limit) set_variable("WAVEMMA_TIME_LIMIT", *args.time_limit);
  if (args.threads) set_variable("WAVEMMA_THREADS", *args.threads);
  if (args.devices) set_variable("WAVEMMA_DEVICES", *args.devices);
  if (args.no_race_check) set_variable("WAVEMMA_RACE_CHECK", 0);
  if (args.strict) set_variable("WAVEMMA_STRICT", 1);

  // A preloaded library wins over the program's run path. LD_PRELOAD cannot hold a space, so the search path finds it.
  const std::filesystem::path root = hip_root();
  const std::string_view searched = environment("LD_LIBRARY_PATH");
  set_variable("LD_LIBRARY_PATH",
               fmt::format("{}{}{}", (root / "lib").string(), searched.empty() ? "" : ":", searched));
  for (const std::string_view name : {kHipLibrary, kOlderHipLibrary}) {
    std::filesystem::path library = root / name;
    if (library.native().find(' ') != std::string::npos) library = library.filename();
    const std::string_view preloaded = environment("LD_PRELOAD");
    set_variable("LD_PRELOAD", fmt::format("{}{}{}", preloaded, preloaded.empty() ? "" : ":", library.string()));
  }
  become_program(args.command);
}

}  // namespace

void declare_exec(CommandLine& line) {
  line.describe("Run a HIP program that is already built on the model",
                "wavemma's runtime takes the place of libamdhip64 of ROCm 6 or 7, in the program and in those that it "
                "starts. The exit status is the program's, or 1 if that is 0 and a kernel did something wrong.");
  line.example("Run a program that ROCm built", "exec -t gfx942 -- ./program --size 256");

  ExecArgs& args = line.runs(run_exec);
  line.add("PROGRAM", args.command, "The program and its arguments, after --.").required();
  line.add("-t,--target TARGET", args.target, "Default: one that the program has code for.");
  line.add("--devices COUNT", args.devices, "How many GPUs the program sees. Default: 1.", IntegerIn{1, 64});
  line.add("--no-race-check", args.no_race_check, "Do not look for races.");
  line.add("--strict", args.strict, "Let warnings give exit status 1 too.");
  line.add("--time-limit SECONDS", args.time_limit, "For each workgroup; 0 for none. Default: 30.");
  line.add("--threads COUNT", args.threads, "CPU threads. Default: one for each CPU.", IntegerIn{0, 1024});
}

}  // namespace wavemma
