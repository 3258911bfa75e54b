#include "tools/cli/input/kernel_request.h"

#include <tuple>

#include "tools/cli/output/progress.h"
#include "wavemma/io/kernel_file.h"
#include "wavemma/support/error.h"

namespace wavemma {

Dim3 dim3_of(const Argument& argument) {
  std::vector<std::int64_t> sizes = sizes_in(argument);
  if (sizes.empty() || sizes.size() > 3) argument.refuse("X, X,Y or X,Y,Z with positive whole numbers");
  sizes.resize(3, 1);
  return {sizes[0], sizes[1], sizes[2]};
}

void add_launch_options(CommandLine& line, KernelRequest& request) {
  line.add("--kernel NAME", request.kernel, "The kernel's name, mangled or not. Needed if there are several.");
  line.add("--grid X[,Y,Z]", request.options.grid, "The number of workgroups.", dim3_of);
  line.add("--block X[,Y,Z]", request.options.block, "The work-items in a workgroup.", dim3_of);
  line.add("--shared BYTES", request.options.shared_bytes, "Dynamic LDS. Default: 0.", IntegerIn{0, INT32_MAX});
  line.add("--arg ARG", request.arguments,
           "One for each parameter: in:FILE, out:FILE:FORMAT:SHAPE, inout:FILE:RESULT, FORMAT:VALUE (i32:64, f32:0.5), "
           "bool:1, null, struct:FIELD,FIELD or bytes:HEX.");
}

void add_compile_options(CommandLine& line, KernelRequest& request) {
  line.add("-I,--include FOLDER", request.hip.include_folders, "Search it for headers.").file(FileUse::kRead);
  line.add("-D,--define NAME[=VALUE]", request.hip.defines, "Define a macro.");
  line.add("--rocm FOLDER", request.hip.rocm, "Use this ROCm installation's headers and device libraries.")
      .file(FileUse::kRead);
  line.add("--compiler-flag FLAG", request.hip.flags,
           "Give it to clang, after all others: --compiler-flag=-ffast-math.");
}

void add_check_options(CommandLine& line, KernelRequest& request) {
  line.add_choice("--no-race-check", request.options.check_races, false,
                  "Do not report races in LDS or in global memory.");
  line.add("--time-limit SECONDS", request.options.time_limit,
           "The longest that one workgroup may run; 0 for no limit. Default: 30.");
  line.check([&request] {
    if (request.options.time_limit < 0) throw Error("--time-limit must be a number of seconds, or 0 for none");
  });
}

KernelModule load_module(const KernelRequest& request, const GemmRequest& choice) {
  HipOptions hip = request.hip;
  hip.target = choice.target.value_or("");
  hip.wave = choice.target ? requested_wave(choice) : choice.wave;
  const Target* const target = choice.target ? &find_target(hip.target) : nullptr;
  std::ignore = llvm_reader();  // Before the compiler takes its time.
  const CompiledCode code = with_temporary_files([&] { return load_kernel_file({.name = request.file}, hip); });
  return {code, request.file, target, hip.wave};
}

}  // namespace wavemma
