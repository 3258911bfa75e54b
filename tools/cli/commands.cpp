#include "tools/cli/commands.h"

namespace wavemma {

// commands/NAME.cpp defines declare_NAME.
// clang-format off
#define WAVEMMA_COMMANDS(X)                                                                          \
  X(list) X(info) X(layout) X(explore) X(run) X(verify) X(gemm) X(quantize) X(preshuffle) X(golden) \
  X(compare) X(diagnose) X(explain) X(probe) X(launch) X(hipcc) X(exec) X(device) X(fit) X(calculator) X(completion)
// clang-format on

#define WAVEMMA_DECLARE(name) void declare_##name(CommandLine& line);
WAVEMMA_COMMANDS(WAVEMMA_DECLARE)

#define WAVEMMA_ENTRY(name) {#name, declare_##name},
std::vector<Command> all_commands() { return {WAVEMMA_COMMANDS(WAVEMMA_ENTRY)}; }

}  // namespace wavemma
