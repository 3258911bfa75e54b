// Whole kernels, run on the processor with the model's matrix instructions. See docs/launch.md.
//
//     const KernelModule module(ir, "gemm.ll", find_target("gfx1201"));
//     const Kernel kernel = module.kernel("gemm");
//     const LaunchReport report = kernel.launch(
//         {.grid = {4, 4}, .block = {128}}, {input_buffer(a), input_buffer(b), output_buffer(d), i32_argument(256)});
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "wavemma/isa/targets/target.h"
#include "wavemma/sim/launch/kernel_argument.h"
#include "wavemma/sim/launch/report.h"

namespace wavemma {

struct LaunchOptions {
  Dim3 grid{1, 1, 1};  ///< In workgroups.
  Dim3 block{1, 1, 1};
  std::int64_t shared_bytes = 0;  ///< Dynamic LDS.
  bool check_races = true;
  double time_limit = 30;  ///< In seconds, for each workgroup; 0 for none.
  int threads = 0;         ///< 0 for one per processor.
  /// Called on the calling thread, many times a second, with the fraction done. Returning false throws Cancelled.
  std::function<bool(double)> progress;
};

struct Program;

/// A kernel, compiled for this processor. It may be launched many times, from several threads, and outlive its module.
class Kernel {
 public:
  explicit Kernel(std::shared_ptr<const Program> program) : program_(std::move(program)) {}

  [[nodiscard]] const std::string& name() const;
  [[nodiscard]] int wave() const;

  /// What the kernel does wrong is in the report. Throws Error if the arguments or sizes do not fit the kernel.
  [[nodiscard]] LaunchReport launch(const LaunchOptions& options, const std::vector<KernelArgument>& arguments) const;

 private:
  std::shared_ptr<const Program> program_;
};

class IrModule;

/// LLVM IR for an AMD target. For one thread at a time.
class KernelModule {
 public:
  /// `ir` is text or bitcode, and `name` stands for it in messages. `wave` is for IR that does not say. Throws Error if
  /// the IR cannot be read, and MissingPart unless launch_is_available.
  KernelModule(std::string_view ir, std::string_view name, const Target& target, std::optional<int> wave = {});

  /// As they are in the IR.
  [[nodiscard]] std::vector<std::string> kernel_names() const;

  /// Compiles the kernel with this name, mangled or not; an empty name means the only one. Throws Error if it is for
  /// another target or wave size, or uses anything unsupported, all of which the message lists.
  [[nodiscard]] Kernel kernel(std::string_view name = {}) const;

 private:
  std::shared_ptr<IrModule> ir_;
  std::string name_;
  const Target* target_;
  std::optional<int> wave_;
};

/// Whether the optional module that holds LLVM's JIT was built and can be loaded.
[[nodiscard]] bool launch_is_available();

}  // namespace wavemma
