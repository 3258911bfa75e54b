#include "tools/hip/driver/hipcc.h"

#include "tools/cli/usage/command_line.h"

namespace wavemma {
namespace {

struct HipccArgs {
  std::vector<std::string> words;
};

Exit run_hipcc(const HipccArgs& args) { return static_cast<Exit>(run_as_hipcc(args.words)); }

}  // namespace

void declare_hipcc(CommandLine& line) {
  line.describe("Build a HIP program that runs on the model",
                "It takes the flags of hipcc and clang, and needs no ROCm. Without --offload-arch it compiles for "
                "WAVEMMA_TARGET, or else for CDNA3. --print-root prints the folder that stands in for ROCm in Make and "
                "CMake.");
  line.example("Build a program that runs without a GPU", "hipcc --offload-arch=gfx950 main.hip -o program");

  HipccArgs& args = line.runs(run_hipcc);
  line.add("ARGS", args.words, "Sources, objects and flags.").required();
  line.pass_all_words();
}

}  // namespace wavemma
