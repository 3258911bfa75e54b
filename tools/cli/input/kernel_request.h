// The options that choose a kernel and say how to launch it, which `launch` and `device` share.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/cli/usage/command_line.h"
#include "wavemma/io/operands/requested.h"
#include "wavemma/sim/launch/launch.h"

namespace wavemma {

struct KernelRequest {
  std::string file;
  std::string kernel;
  LaunchOptions options;
  std::vector<std::string> arguments;
  HipOptions hip;
};

/// `X[,Y,Z]`.
[[nodiscard]] Dim3 dim3_of(const Argument& argument);

/// `--kernel`, `--grid`, `--block`, `--shared` and `--arg`.
void add_launch_options(CommandLine& line, KernelRequest& request);
void add_compile_options(CommandLine& line, KernelRequest& request);
/// `--no-race-check` and `--time-limit`.
void add_check_options(CommandLine& line, KernelRequest& request);

/// Reads the file, and compiles it unless it is machine code. `choice` gives the target and the wave size, if any.
[[nodiscard]] KernelModule load_module(const KernelRequest& request, const GemmRequest& choice);

}  // namespace wavemma
