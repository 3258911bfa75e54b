#include "launch.h"

#include <string>

#include "wavemma/sim/launch/launch.h"
#include "wavemma/support/error.h"

namespace wavemma::bench {

std::function<void()> launch_work(const GemmKernel& kernel, const Target& target, const GemmOperands& operands) {
  const std::string ir = compile_to_ir(kernel_source(kernel.file), {.target = std::string(target.name)});
  return [compiled = KernelModule(ir, kernel.file, target).kernel(kernel.name), call = make_gemm_call(kernel, operands),
          expected = gemm(kernel.operation(target), operands, {.schedule = kernel.schedule}).d]() mutable {
    const LaunchReport report =
        compiled.launch({.grid = call.grid, .block = call.block, .check_races = false, .threads = 1}, call.arguments());
    if (report.has_errors() || call.d != expected) throw Error(compiled.name() + " gives a wrong result");
  };
}

}  // namespace wavemma::bench
