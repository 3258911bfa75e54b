// Whole kernels: their machine code, run on the CPU with the model's matrix instructions. See docs/launch.md.
//
//     const KernelModule module(code_object, "gemm.co");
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
#include "wavemma/sim/launch/compiler/compiler.h"
#include "wavemma/sim/launch/kernel_argument.h"
#include "wavemma/sim/launch/object/code_object.h"
#include "wavemma/sim/launch/report.h"

namespace wavemma {

struct LaunchOptions {
  Dim3 grid{1, 1, 1};  ///< In workgroups.
  Dim3 block{1, 1, 1};
  std::int64_t shared_bytes = 0;  ///< Dynamic LDS.
  bool check_races = true;        ///< Between waves in LDS, and between workgroups in global memory.
  double time_limit = 30;         ///< In seconds, for each workgroup; 0 for none.
  int threads = 0;                ///< 0 for one per CPU.
  /// Called on the calling thread, many times a second, with the fraction done. Returning false throws Cancelled.
  std::function<bool(double)> progress;
  /// The workgroups of a cluster, on gfx125x. If absent, what the kernel asks for, or else no clusters.
  std::optional<Dim3> cluster;
  /// The report gets a line for each instruction of this wave, with its operands' values in this lane.
  std::optional<LanePosition> trace;
};

namespace engine {
class Program;
}

/// A decoded kernel. It may be launched many times, from several threads, and outlive its module.
class Kernel {
 public:
  explicit Kernel(std::shared_ptr<const engine::Program> program) : program_(std::move(program)) {}

  [[nodiscard]] const std::string& name() const { return info().name; }
  [[nodiscard]] const KernelInfo& info() const;
  [[nodiscard]] const Target& target() const;
  [[nodiscard]] int wave() const;
  [[nodiscard]] Resources resources() const;
  [[nodiscard]] const engine::Program& program() const { return *program_; }

  /// Runs it on a Device of its own, so the module's variables start afresh. What the kernel does wrong is in the
  /// report. Throws Error if the arguments or sizes do not fit it, or it reaches an instruction that is not
  /// implemented; memory is then as it was.
  [[nodiscard]] LaunchReport launch(const LaunchOptions& options, const std::vector<KernelArgument>& arguments) const;

 private:
  std::shared_ptr<const engine::Program> program_;
};

/// A code object.
class KernelModule {
 public:
  /// `code` is a code object or an offload bundle; or LLVM IR or assembly, which is compiled first. `name` stands for
  /// it in messages. `wave` is for IR that does not say. Throws Error if the code cannot be read or is for another
  /// target, and MissingPart unless launch_is_available.
  KernelModule(std::string_view code, std::string_view name, const Target& target, std::optional<int> wave = {});
  /// For code that names its target.
  KernelModule(std::string_view code, std::string_view name);
  /// A null target means the code's own.
  KernelModule(const CompiledCode& code, std::string_view name, const Target* target = nullptr,
               std::optional<int> wave = {});

  [[nodiscard]] const Target& target() const { return *target_; }
  /// Mangled.
  [[nodiscard]] std::vector<std::string> kernel_names() const;

  /// Decodes the kernel with this name, mangled or not; an empty name means the only one. Throws Error if there is
  /// none, or it is for another wave size.
  [[nodiscard]] Kernel kernel(std::string_view name = {}) const;

  /// A host program has one for each source file.
  [[nodiscard]] const std::vector<std::shared_ptr<const CodeObject>>& code_objects() const { return objects_; }
  /// The ELF file that holds the kernel, as a GPU's runtime would load it.
  [[nodiscard]] const std::string& elf_of(const Kernel& kernel) const;

 private:
  std::vector<std::shared_ptr<const CodeObject>> objects_;
  std::vector<std::string> files_;
  std::string name_;
  const Target* target_;
  std::optional<int> wave_;
};

/// Whether the optional module that reads code objects was built and can be loaded.
[[nodiscard]] bool launch_is_available();

}  // namespace wavemma
