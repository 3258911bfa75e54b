// Choosing a kernel from IR, and checking that it is for the target.
#include <fmt/format.h>

#include <algorithm>

#include "wavemma/isa/targets/wave_size.h"
#include "wavemma/sim/launch/launch.h"
#include "wavemma/sim/launch/newer_ir.h"
#include "wavemma/sim/launch/runtime/jit_loader.h"
#include "wavemma/sim/launch/runtime/program.h"
#include "wavemma/sim/vector/float_environment.h"
#include "wavemma/support/error.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

/// What precedes the bracket that the name's last character closes.
std::string_view without_last_brackets(std::string_view name, char open, char close) {
  if (!name.ends_with(close)) return name;
  int depth = 0;
  for (std::size_t i = name.size(); i-- > 0;) {
    depth += name[i] == close ? 1 : name[i] == open ? -1 : 0;
    if (depth == 0) return name.substr(0, i);
  }
  return name;
}

/// `void ns::gemm<64>(float*)` also answers to `ns::gemm<64>`, `gemm<64>` and `gemm`, however they are spaced.
bool answers_to(std::string_view demangled, std::string_view wanted) {
  const std::string name = replace_all(wanted, " ", "");
  if (replace_all(demangled, " ", "") == name) return true;
  const std::string signature = replace_all(demangled.substr(demangled.starts_with("void ") ? 5 : 0), " ", "");
  const std::string_view instance = without_last_brackets(signature, '(', ')');
  return std::ranges::any_of(
      std::array{std::string_view(signature), instance, without_last_brackets(instance, '<', '>')},
      [&](std::string_view form) { return form == name || form.ends_with("::" + name); });
}

const KernelHeader& find_kernel(const std::vector<KernelHeader>& kernels, std::string_view name,
                                std::string_view source) {
  if (kernels.empty())
    throw Error(fmt::format("{}: there is no kernel in it (a __global__ or amdgpu_kernel function)", source));
  std::vector<std::string_view> all;
  std::vector<std::string_view> matching;
  const KernelHeader* match = nullptr;
  for (const KernelHeader& kernel : kernels) {
    if (kernel.name == name) return kernel;
    all.push_back(kernel.demangled);
    if (!name.empty() && !answers_to(kernel.demangled, name)) continue;
    matching.push_back(kernel.demangled);
    match = &kernel;
  }
  if (matching.size() == 1) return *match;
  if (matching.empty())
    throw Error(
        fmt::format("{}: there is no kernel '{}'. The kernels are:\n  {}", source, name, fmt::join(all, "\n  ")));
  throw Error(fmt::format("{}: name one of these kernels:\n  {}", source, fmt::join(matching, "\n  ")));
}

bool runs_on(const KernelHeader& kernel, const Target& target) try {
  return kernel.processor.empty() || find_target(kernel.processor).instruction_set == target.instruction_set;
} catch (const Error&) {
  return false;
}

}  // namespace

KernelModule::KernelModule(std::string_view ir, std::string_view name, const Target& target, std::optional<int> wave)
    : ir_(load_jit().read(is_newer_ir(ir) ? respell_newer_ir(ir) : ir, name)),
      name_(name),
      target_(&target),
      wave_(wave) {}

std::vector<std::string> KernelModule::kernel_names() const {
  std::vector<std::string> names;
  for (const KernelHeader& kernel : ir_->kernels()) names.push_back(kernel.name);
  return names;
}

Kernel KernelModule::kernel(std::string_view name) const {
  const KernelHeader& kernel = find_kernel(ir_->kernels(), name, name_);
  if (!runs_on(kernel, *target_)) {
    throw Error(fmt::format("{}: {} was compiled for {}, not for {}", name_, kernel.demangled, kernel.processor,
                            target_->name));
  }
  const int wave = kernel.wave.value_or(wave_.value_or(target_->default_wave));
  if (wave != wave_.value_or(wave)) {
    throw Error(
        fmt::format("{}: {} was compiled for waves of {} lanes, not {}", name_, kernel.demangled, wave, *wave_));
  }
  check_wave_size(*target_, wave);
  const DefaultFloatEnvironment environment;  // LLVM folds some constants with the host's arithmetic.
  return Kernel(std::make_shared<Program>(make_program(*ir_, kernel, *target_, wave)));
}

bool launch_is_available() try {
  std::ignore = load_jit();
  return true;
} catch (const MissingPart&) {
  return false;
}

}  // namespace wavemma
